// Package ci generates pipelines for GitHub Actions, GitLab CI and Jenkins. All three run
// the commands of package toolchain, and deploy an image tagged by commit with the same scripts.
package ci

import (
	"embed"
	"errors"
	"slices"
	"strings"

	"belay/internal/scaffold"
	"belay/internal/scaffold/project"
	"belay/internal/scaffold/toolchain"
	"belay/internal/scaffold/versions"
)

//go:embed templates
var files embed.FS

var templates = scaffold.NewTemplates(files)

// Type says what a pipeline does.
type Type string

// The types. Every platform has the first four.
const (
	Build         Type = "build"
	Test          Type = "test"
	Deploy        Type = "deploy"
	Complete      Type = "complete"
	Reusable      Type = "reusable"
	Security      Type = "security"
	Parameterized Type = "parameterized"
)

// Choices implements tool.Choices.
func (Type) Choices() []string { return scaffold.Strings([]Type{Build, Test, Deploy, Complete}) }

// Language is a language that the pipelines serve.
type Language = scaffold.CoreLanguage

// Branch is the name of a branch, or the start of several with a final *.
type Branch string

// Check implements tool.Checker.
func (Branch) Check(text string) (string, error) {
	stem := strings.TrimSuffix(strings.TrimSuffix(text, "*"), "*")
	if len(text) > 128 || !scaffold.Only(stem, scaffold.Alphanumeric+"._/-") || strings.ContainsAny(text[:1], "-/.") || strings.Contains(text, "..") {
		return "", errors.New("want a branch such as main or release/*, in at most 128 letters, digits and . _ / -, with * only at the end")
	}
	return text, nil
}

// stem returns the branch without its stars, and whether it had any.
func (b Branch) stem() (string, bool) {
	stem := strings.TrimRight(string(b), "*")
	return stem, stem != string(b)
}

// Registry is the host of an image registry, perhaps with a path.
type Registry string

// Check implements tool.Checker.
func (Registry) Check(text string) (string, error) {
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	host := Registry(text).Host()
	if _, err := scaffold.Image("").Check(text + "/app"); err != nil || !strings.ContainsAny(host, ".:") || strings.Contains(text, "@") {
		return "", errors.New("want a registry's host, perhaps with a path, such as ghcr.io or registry.example.com/team")
	}
	return text, nil
}

// Host returns the registry without its path.
func (r Registry) Host() string {
	host, _, _ := strings.Cut(string(r), "/")
	return host
}

// Folder returns the registry's path for images. A bare host gets the owner's.
func (r Registry) Folder(owner string) string {
	if r.Host() == string(r) {
		return string(r) + "/" + owner
	}
	return string(r)
}

// Common are the arguments of every pipeline.
type Common struct {
	Name       scaffold.Label    `json:"name" help:"name of the application, its image and its Deployment" default:"my-app"`
	Languages  []Language        `json:"languages" help:"languages to lint, test and build" default:"python"`
	Kubernetes bool              `json:"kubernetes" help:"deploy the manifests in k8s/ with the new image; a pipeline that deploys nothing checks them" default:"false"`
	Method     scaffold.Method   `json:"k8s_method" help:"how to deploy to Kubernetes" default:"kubectl"`
	Branches   []Branch          `json:"branches" help:"branches that deploy; one may end in *" default:"main"`
	Image      scaffold.Image    `json:"container_image" flag:"image" help:"image that holds every toolchain, to lint, test and build in"`
	Registry   Registry          `json:"registry" help:"where to push the image, such as registry.example.com/team; without one, ghcr.io for GitHub, the project's own for GitLab, and docker.io for Jenkins"`
	Managers   []project.Manager `json:"package_manager" help:"package managers to use in place of those that the project's files show"`
	scaffold.Context

	withApp bool
}

// WithApp returns the options for a pipeline that is generated beside its Dockerfile and manifests.
func (c Common) WithApp() Common {
	c.withApp = true
	return c
}

// plan is what a pipeline does, whatever runs it.
type plan struct {
	Common
	Toolchains []toolchain.Toolchain
	// Tests and Builds run the toolchains' commands. Deploys pushes the image, and releases it if Kubernetes is set.
	Tests, Builds, Deploys bool

	versions versions.Set
	repo     *project.Repo
}

func newPlan(c Common, kind Type, repo *project.Repo) (plan, error) {
	whole := kind == Complete || kind == Reusable || kind == Parameterized
	c.Branches = scaffold.Unique(c.Branches)
	p := plan{Common: c, Tests: whole || kind == Test, Builds: whole || kind == Build, Deploys: whole || kind == Deploy, repo: repo}
	languages, err := scaffold.Served(c.Languages)
	err = errors.Join(err, project.Unused(c.Managers, languages),
		scaffold.Refuse(len(c.Branches) == 0, "branches", "is empty: name one or more, such as main"),
		scaffold.Refuse(c.Method != scaffold.Kubectl && !c.Kubernetes, "k8s_method", `would have no effect: set argument "kubernetes" to true, or leave it out`),
		scaffold.Refuse(c.Registry != "" && !p.Deploys, "registry", "would have no effect, since a pipeline of type "+string(kind)+" pushes no image: leave it out"))
	if err != nil {
		return p, err
	}
	if p.versions, err = repo.Versions(); err != nil {
		return p, err
	}
	for _, l := range languages {
		if l == scaffold.JavaScript && slices.Contains(languages, scaffold.TypeScript) { // TypeScript's steps include JavaScript's
			continue
		}
		part, err := repo.Part(l, c.Managers, p.versions)
		if err != nil {
			return p, err
		}
		p.Toolchains = append(p.Toolchains, toolchain.For(part))
	}
	return p, nil
}

// OneBranch reports whether just one branch deploys.
func (p plan) OneBranch() bool {
	_, many := p.Branches[0].stem()
	return len(p.Branches) == 1 && !many
}

// ChecksManifests reports whether the manifests are read without being deployed.
func (p plan) ChecksManifests() bool { return p.Kubernetes && !p.Deploys }

// script renders one of the shell scripts, without its final newline.
func (p plan) script(name string, method scaffold.Method) string {
	data := map[string]any{"Name": p.Name, "Method": method, "Kubectl": versions.Kubectl.Release(p.versions.Of(versions.Kubectl))}
	return strings.TrimSpace(templates.Render(name, data))
}

// InstallScript downloads kubectl into .deploy/bin.
func (p plan) InstallScript() string { return p.script("sh-install", p.Method) }

// CheckScript fails unless the manifests build, and hold the application's Deployment.
func (p plan) CheckScript() string { return p.script("sh-read", p.Method) }

// DeployScript releases $IMAGE, and waits until it is healthy.
func (p plan) DeployScript() string { return p.script("sh-deploy", p.Method) }
