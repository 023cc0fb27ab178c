// Package devcontainer generates a dev container from a published image and Features, so that it needs no other file.
package devcontainer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/scaffold"
	"belay/internal/scaffold/versions"
)

// Dir is the folder of the files.
const Dir = ".devcontainer"

// Options are the arguments of scaffold_devcontainer. A caller in Go may leave out any.
type Options struct {
	Languages  []Language       `json:"languages" help:"languages to install" default:"python"`
	CICD       []CICDTool       `json:"cicd_tools" help:"CI/CD tools to install" default:"docker,github_actions"`
	Kubernetes []KubernetesTool `json:"kubernetes_tools" help:"Kubernetes tools to install" default:"k9s,kustomize"`
	Build      []BuildTool      `json:"build_tools" help:"build tools to install"`
	Analysis   []AnalysisTool   `json:"code_analysis_tools" flag:"code-analysis" help:"linters to install"`
	Servers    []Server         `json:"devops_tools" help:"servers to start with the container"`
	Python     string           `json:"python_version" help:"version of Python; without one, what get_version_config gives" max:"40"`
	Node       string           `json:"node_version" help:"version of Node.js; without one, what get_version_config gives" max:"40"`
	Java       string           `json:"java_version" help:"version of Java; without one, what get_version_config gives" max:"40"`
	Go         string           `json:"go_version" help:"version of Go; without one, what get_version_config gives" max:"40"`
	Ruby       string           `json:"ruby_version" help:"version of Ruby; without one, what get_version_config gives" max:"40"`
	Rust       string           `json:"rust_version" help:"version of Rust; without one, what get_version_config gives" max:"40"`
	scaffold.Context
}

// asked returns the arguments that hold versions.
func (o *Options) asked() map[versions.Tool]*string {
	return map[versions.Tool]*string{
		versions.Python: &o.Python, versions.Node: &o.Node, versions.Java: &o.Java, versions.Go: &o.Go, versions.Ruby: &o.Ruby, versions.Rust: &o.Rust,
	}
}

// Add asks for one of scaffold.Core, with a version of its toolchain.
func (o *Options) Add(l scaffold.Language, version string) {
	o.Languages = append(o.Languages, Language(l))
	*o.asked()[languages()[Language(l)].toolchain] = version
}

// Generate returns the files in .devcontainer/. The artifact is a JSON object of their texts.
// A version that the options leave out comes from current, whose zero value holds the defaults.
func Generate(o Options, current versions.Set) (scaffold.Output, error) {
	c := newContainer(current)
	for _, t := range versions.Tools() {
		if text := o.asked()[t]; text != nil && *text != "" {
			version, err := t.Parse(*text)
			if err != nil {
				return scaffold.Output{}, fmt.Errorf("argument %q: %w", t+"_version", err)
			}
			c.given[t] = version
		}
	}
	env := environment{
		Languages: install(c, languages(), o.Languages), CICD: install(c, cicdTools(), o.CICD), Kubernetes: install(c, kubernetesTools(), o.Kubernetes),
		Build: install(c, buildTools(), o.Build), Analysis: install(c, analysisTools(), o.Analysis), Servers: install(c, servers(), o.Servers),
		Versions: map[versions.Tool]string{},
	}
	for _, t := range versions.Tools() {
		if version, given := c.given[t]; given && !slices.Contains(c.used, t) && !isDefault(t, version, current) {
			return scaffold.Output{}, fmt.Errorf(`argument "%s_version" would have no effect, since nothing installs %[1]s: leave it out, or add %[1]s to argument "languages"`, t)
		}
		if o.asked()[t] != nil || slices.Contains(c.used, t) {
			env.Versions[t] = c.version(t)
		}
	}
	out := scaffold.Bundle(
		scaffold.File{Key: "devcontainer_json", Path: Dir + "/devcontainer.json", Text: scaffold.JSON(c.config) + "\n"},
		scaffold.File{Key: "devcontainer_env_json", Path: Dir + "/devcontainer.env.json", Text: scaffold.JSON(env) + "\n"},
	)
	out.Notes = c.notes()
	o.suggest(&out, c, time.Now())
	return out, nil
}

// isDefault reports whether a version is what a client sends when it fills in every argument: DevOps-OS's default, Belay's, or the one in use.
func isDefault(t versions.Tool, version string, current versions.Set) bool {
	upstream := map[versions.Tool]string{versions.Python: "3.12", versions.Node: "22", versions.Java: "21", versions.Go: "1.25.0", versions.Ruby: "3.3", versions.Rust: "latest"}
	parsed, _ := t.Parse(upstream[t]) // each is valid
	return slices.Contains([]string{parsed, t.Default(), current.Of(t)}, version)
}

// environment records what was asked for. The container does not read it.
type environment struct {
	Languages  map[Language]bool        `json:"languages"`
	CICD       map[CICDTool]bool        `json:"cicd"`
	Kubernetes map[KubernetesTool]bool  `json:"kubernetes"`
	Build      map[BuildTool]bool       `json:"build_tools"`
	Analysis   map[AnalysisTool]bool    `json:"code_analysis"`
	Servers    map[Server]bool          `json:"devops_tools"`
	Versions   map[versions.Tool]string `json:"versions"`
}

// install adds the chosen recipes in a fixed order, and returns whether each was chosen.
func install[T ~string](c *container, recipes map[T]recipe, chosen []T) map[T]bool {
	installed := map[T]bool{}
	for _, name := range names(recipes) {
		if installed[T(name)] = slices.Contains(chosen, T(name)); installed[T(name)] {
			c.add(recipes[T(name)])
		}
	}
	return installed
}

func (o Options) suggest(out *scaffold.Output, c *container, today time.Time) {
	for _, t := range versions.Tools() {
		if support := t.Support(c.version(t), today); support.Status == versions.EOL && o.asked()[t] != nil && slices.Contains(c.used, t) {
			out.Suggest(scaffold.Suggestion{Argument: string(t) + "_version", Value: support.Recommended, Why: support.Reason, Confidence: scaffold.High})
		}
	}
	offer(out, "languages", languages(), o.Languages)
	offer(out, "cicd_tools", cicdTools(), o.CICD)
	offer(out, "kubernetes_tools", kubernetesTools(), o.Kubernetes)
	offer(out, "build_tools", buildTools(), o.Build)
	offer(out, "code_analysis_tools", analysisTools(), o.Analysis)
	offer(out, "devops_tools", servers(), o.Servers)
}

// offer suggests what the user's words name, and the arguments do not.
func offer[T ~string](out *scaffold.Output, argument string, recipes map[T]recipe, chosen []T) {
	for _, name := range names(recipes) {
		cues := recipes[T(name)].cues
		if cues == nil {
			cues = []string{name}
		}
		if !slices.Contains(chosen, T(name)) {
			out.Suggest(scaffold.Suggestion{Argument: argument, Value: strings.Join(scaffold.Strings(append(scaffold.Unique(chosen), T(name))), ","), Why: "the list lacks " + name, Cues: cues})
		}
	}
}
