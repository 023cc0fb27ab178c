package unittest

import (
	"cmp"
	"encoding/json"
	"strings"

	"belay/internal/scaffold"
)

// Framework runs the tests of JavaScript and TypeScript.
type Framework string

// The frameworks.
const (
	Jest   Framework = "jest"
	Mocha  Framework = "mocha"
	Vitest Framework = "vitest"
)

// Choices implements tool.Choices.
func (Framework) Choices() []string { return scaffold.Strings([]Framework{Jest, Mocha, Vitest}) }

// nodeView is what the templates see.
type nodeView struct {
	Options
	// Modules says that Node reads a .js file as an ES module.
	Modules bool
	// Typed says that the sample being written is TypeScript.
	Typed bool
}

// readPackage fits the view to package.json.
func (s *setup) readPackage() nodeView {
	var manifest struct {
		Type            string
		DevDependencies map[Framework]string
	}
	if text := s.root.Text("package.json"); text != "" {
		if err := json.Unmarshal([]byte(text), &manifest); err != nil {
			s.note("package.json was not read, so the files are for CommonJS: %.200v.", err)
		}
	}
	v := nodeView{Options: s.Options, Modules: manifest.Type == "module"}
	for _, f := range []Framework{Vitest, Jest, Mocha} {
		if manifest.DevDependencies[f] != "" {
			v.Framework = cmp.Or(v.Framework, f)
		}
	}
	v.Framework = cmp.Or(v.Framework, Jest)
	return v
}

func (s *setup) node() {
	v, typed := s.readPackage(), s.Has(scaffold.TypeScript)
	packages, command := []string{string(v.Framework)}, string(v.Framework)
	need := func(when bool, more ...string) {
		if when {
			packages = append(packages, more...)
		}
	}
	switch v.Framework {
	case Jest:
		s.add("jest.config.js", "jest", v)
		need(typed || v.Modules, "@jest/globals", "@swc/core", "@swc/jest")
	case Vitest:
		s.add("vitest.config.js", "vitest", v)
		need(s.Coverage, "@vitest/coverage-v8")
		command += " run"
	case Mocha:
		s.add(map[bool]string{false: ".mocharc.js", true: ".mocharc.cjs"}[v.Modules], "mocha", v)
		need(typed, "tsx", "@types/mocha", "@types/node")
		if need(s.Coverage, "c8"); s.Coverage {
			s.add(".c8rc.json", "c8", v)
			command = "c8 " + command
		}
	}
	if s.Has(scaffold.JavaScript) {
		s.add("tests/sample.test.js", "sample-node", v)
	}
	if v.Typed = true; typed {
		s.add("tests/sample.test.ts", "sample-node", v)
	}
	s.note("Run the %s tests with: %s %s && npx %s", v.Framework, s.nodeInstaller(), strings.Join(packages, " "), command)
	s.note("For npm test and the pipelines to run them: npm pkg set scripts.test=%s", scaffold.Shell(command))
}

func (s *setup) nodeInstaller() string {
	switch {
	case s.root.Has("pnpm-lock.yaml"):
		return "pnpm add --save-dev"
	case s.root.Has("yarn.lock"):
		return "yarn add --dev"
	}
	return "npm install --save-dev"
}
