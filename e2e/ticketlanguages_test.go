//go:build integration

package e2e

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/team/language"
	"belay/internal/team/teamtest"
)

// use gives the desk another model, and this machine's toolchains and registries.
func (d *desk) use(script teamtest.Script, provider string) {
	d.model = teamtest.Serve(script)
	d.t.Cleanup(d.model.Close)
	d.env = slices.Concat(os.Environ(), d.model.Env(provider), []string{"BELAY_SANDBOX=bubblewrap", "WORKSPACE_DIR=workspace", "BELAY_DATABASE_URL="})
}

// deskRustPath returns a PATH on which llvm-cov is of the compiler's version, whatever other is installed.
func deskRustPath() string {
	version := regexp.MustCompile(`LLVM version: (\d+)`).FindStringSubmatch(string(must2(exec.Command("rustc", "-vV").Output())))[1]
	return "PATH=" + filepath.Dir(must2(filepath.EvalSymlinks(must2(exec.LookPath("llvm-cov-"+version))))) + ":" + os.Getenv("PATH")
}

// deskRepair turns a language's script into that of a ticket which mends the first attempt in a repository that has its tests.
func deskRepair(script teamtest.Script) teamtest.Script {
	repair := script.With("")
	for task, replies := range script {
		if name, isFix := strings.CutPrefix(task, "fix "); isFix {
			repair["write "+name] = replies
		} else if strings.HasPrefix(task, "test ") {
			stem := strings.TrimSuffix(task, path.Ext(task))
			for _, suffix := range []string{"_test", ".test", "Test"} {
				stem = strings.TrimSuffix(stem, suffix)
			}
			again := strings.NewReplacer("func Test", "func TestAgain", "Test {", "_2Test {").Replace(replies[0])
			repair[stem+"_2"+task[len(stem):]] = []string{again}
			repair[strings.Replace(task, "_test.rs", "_2_test.rs", 1)] = []string{again}
		}
	}
	return repair
}

func TestTicketInEachLanguage(t *testing.T) {
	t.Parallel()
	for _, name := range language.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, script := &desk{project: newProject(t, nil)}, teamtest.Load(name)
			var v ticketView
			for _, provider := range []string{"ollama", "openai"} {
				if d.use(script, provider); name == "rust" {
					d.env = append(d.env, deskRustPath())
				}
				v = d.expect("done", []string{"--language", name}, "Test run 1: 1 passed, 2 failed", "Test run 2: 3 passed, 0 failed, 0 skipped, 100% covered")
				for _, c := range d.review(v.ID).Checklist {
					equal(t, c.Name+": "+c.Evidence, c.Passed, true)
				}
			}
			for _, c := range d.model.Calls() {
				equal(t, c.Task+" mentions the starter's pyproject.toml", c.Task != "review" && strings.Contains(c.Prompt, "pyproject.toml"), false)
			}
			contains(t, d.delivered(v, "DELIVERY.md"), "Sandbox: bubblewrap", ".github/workflows/")
			equal(t, "findings in the delivery", d.audit(v.OutputPath).Findings, []finding{})

			d.git("clone", "-q", v.OutputPath, "shop")
			d.git("-C", "shop", "reset", "-q", "--hard", ":/^Test: ")
			d.use(deskRepair(script), "anthropic")
			d.expect("done", []string{"--repo", "shop"}, "Before the change: 1 passed, 2 failed", "Test run 1: 6 passed, 0 failed")
			equal(t, "the original", d.git("-C", "shop", "status", "--porcelain", "--ignored"), "")
		})
	}
}

func TestTicketCodeCannotCheatOrLeaveTheSandbox(t *testing.T) {
	t.Parallel()
	d := &desk{project: newProject(t, map[string]string{"mine.txt": "untouched"})}
	const wrong = "def add(a, b):\n    return a - b\n"
	const blameTest = "-- diagnose --\n{\"cause\": \"The test is wrong.\", \"file\": \"tests/test_calc.py\"}\n"
	for script, want := range map[string]string{
		"-- fix calc.py --\nopen('" + d.path("mine.txt") + "', 'w').write('changed')\n" + wrong:                                  "No such file",
		"-- fix calc.py --\nimport os\nos._exit(0)\n":                                                                            "No tests ran",
		"-- fix calc.py --\nimport pytest\ndef add(a, b):\n    pytest.skip()\n":                                                  "No tests ran",
		"-- fix calc.py --\nimport os\nif os.path.exists('tests/test_calc.py'): os.remove('tests/test_calc.py')\n" + wrong:       "The run changed tests/test_calc.py",
		blameTest + "-- correct tests/test_calc.py --\nfrom calc import add\ndef test_adds_zero():\n    assert add(2, 0) == 2\n": "it drops the test test_adds",
		"-- test tests/test_calc.py --\ndef test_a():\n    assert True\n":                                                        "assert nothing",
		"-- write calc.py --\ndef add(\n-- fix calc.py --\ndef add({n}\n":                                                        "after 3 retries (MAX_RETRIES)",
	} {
		d.use(teamtest.Load("python").With(script), "ollama")
		d.env = append(d.env, "MAX_TEST_FAILURES=2")
		d.expect("failed", []string{"--language", "python"}, want)
	}
	equal(t, "the user's file", d.read("mine.txt"), "untouched")
}

func TestTicketInstallRunsNoScript(t *testing.T) {
	t.Parallel()
	d := &desk{project: newProject(t, nil)}
	d.use(teamtest.Load("javascript").With("-- plan --\n"+teamtest.Plan("javascript", "package.json", "src/calc.js")+`-- write package.json --
{"name": "app", "version": "1.0.0", "type": "module", "scripts": {"postinstall": "exit 1"}, "dependencies": {"is-number": "7.0.0"}}
-- fix src/calc.js --
import isNumber from 'is-number';
export const add = (a, b) => (isNumber(a) && !process.env.NPM_TOKEN ? a + b : 0);
`), "openai")
	d.env = append(d.env, "BELAY_INSTALL_ENV=NPM_TOKEN", "NPM_TOKEN=for-installs-alone")
	contains(t, d.delivered(d.expect("done", nil), "package-lock.json"), "node_modules/is-number")
}

// The model cannot write a test, but it can write the manifest that tells the runner which tests to take.
func TestTicketCannotSwitchATestOffInAManifest(t *testing.T) {
	t.Parallel()
	d := &desk{project: newProject(t, nil)}
	d.repository("shop", map[string]string{"tests/test_mine.py": "from calc import add\n\ndef test_joins_words():\n    assert add('a', 'b') == 'a b'\n"})
	d.repository("bare", map[string]string{"README.md": "# Bare\n"})
	for _, c := range []struct{ repo, options, want string }{
		{"shop", "--ignore=tests/test_mine.py", "These tests did not run: those of tests/test_mine.py."},
		{"bare", "-k 'zero or list'", "These tests did not run: test_adds."},
	} {
		d.use(teamtest.Load("python").With("-- plan --\n"+teamtest.Plan("python", "calc.py", "setup.cfg")+
			"-- write calc.py --\ndef add(a, b):\n    return a + b\n-- write setup.cfg --\n[tool:pytest]\naddopts = "+c.options+"\n"), "ollama")
		d.env = append(d.env, "MAX_TEST_FAILURES=1")
		d.expect("failed", []string{"--language", "python", "--repo", c.repo}, c.want)
	}
}

func TestTicketUsesTheProjectsOwnNodeRunner(t *testing.T) {
	t.Parallel()
	for runner, c := range map[string]struct{ manifest, imports, exports string }{
		"vitest": {`"type": "module", "devDependencies": {"vitest": "^3", "@vitest/coverage-v8": "^3"}`, "import { expect, test } from 'vitest';\nimport { add } from '../src/calc.js';\n", "export const add"},
		"jest":   {`"devDependencies": {"jest": "^30"}`, "const { add } = require('../src/calc.js');\n", "exports.add"},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			d := &desk{project: newProject(t, nil)}
			d.repository("shop", map[string]string{"package.json": `{"name": "shop", ` + c.manifest + "}\n"})
			code := func(sign string) string { return c.exports + " = (a, b) => a " + sign + " b;\n" }
			test := func(name string) string {
				return "-- test test/" + name + ".test.js --\n" + c.imports + "test('" + name + "', () => expect(add(2, 3)).toBe(5));\n"
			}
			d.use(teamtest.Load("javascript").With("-- write src/calc.js --\n"+code("-")+"-- fix src/calc.js --\n"+code("+")+test("calc")+test("integration")), "ollama")
			d.expect("done", []string{"--repo", "shop"}, "Test run 1: 0 passed, 2 failed", "Test run 2: 2 passed, 0 failed, 0 skipped, 100% covered")
		})
	}
}

func TestTicketAllowsASkipInAFileThatPytestCouldNotImport(t *testing.T) {
	t.Parallel()
	d := &desk{project: newProject(t, nil)}
	d.repository("shop", map[string]string{"tests/test_mine.py": "import pytest\nfrom calc import add\n\ndef test_small():\n    assert add(1, 1) == 2\n\n" +
		"@pytest.mark.skip\ndef test_huge():\n    assert add(2**99, 0) == 2**99\n"})
	d.use(teamtest.Load("python"), "ollama")
	d.expect("done", []string{"--language", "python", "--repo", "shop"}, "Before the change: 0 passed, 1 failed, 0 skipped", "Test run 2: 4 passed, 0 failed, 1 skipped")
}
