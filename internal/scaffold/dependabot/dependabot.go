// Package dependabot generates Dependabot's configuration.
package dependabot

import (
	"embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/scaffold"
	"belay/internal/scaffold/project"
)

//go:embed templates
var files embed.FS

var templates = scaffold.NewTemplates(files)

// Ecosystem is one of Dependabot's package ecosystems, or a language that stands for one.
type Ecosystem string

const actions Ecosystem = "github-actions"

// Choices implements tool.Choices.
func (Ecosystem) Choices() []string {
	own := []string{"pip", "uv", "npm", "gomod", "maven", "gradle", "cargo", "docker", string(actions), "terraform", "composer", "bundler", "nuget"}
	return append(own, scaffold.Strings(scaffold.Core())...)
}

func (e Ecosystem) canonical() Ecosystem {
	byLanguage := map[scaffold.Language]Ecosystem{
		scaffold.Python: "pip", scaffold.JavaScript: "npm", scaffold.TypeScript: "npm", scaffold.Go: "gomod", scaffold.Java: "maven", scaffold.Rust: "cargo",
	}
	if own, ok := byLanguage[scaffold.Language(e)]; ok {
		return own
	}
	return e
}

// For returns the ecosystem that updates a package manager's files.
func For(m project.Manager) Ecosystem {
	switch m {
	case project.Poetry:
		return "pip"
	case project.PNPM, project.Yarn:
		return "npm"
	}
	return Ecosystem(m)
}

// Schedule is how often Dependabot looks for updates.
type Schedule string

// Choices implements tool.Choices.
func (Schedule) Choices() []string { return []string{"daily", "weekly", "monthly"} }

// Directory is a folder of the repository, written from its root.
type Directory string

// Check implements tool.Checker.
func (Directory) Check(text string) (string, error) {
	rest, rooted := strings.CutPrefix(text, "/")
	if _, err := scaffold.RelPath("").Check("./" + rest); !rooted || err != nil {
		return "", errors.New("want a folder that starts with /, such as /services/api, in letters, digits and . _ - /, with no .. in it")
	}
	return path.Clean(text), nil
}

// Options are the arguments of generate_dependabot_config.
type Options struct {
	Ecosystems []Ecosystem `json:"ecosystems" help:"package ecosystems or languages to keep up to date; github-actions is always added" default:"github-actions"`
	Schedule   Schedule    `json:"schedule" help:"how often to look for updates" default:"weekly"`
	Directory  Directory   `json:"directory" help:"folder of the package manifests, from the repository's root" default:"/"`
	scaffold.Context
}

// Update is one ecosystem in one folder.
type Update struct {
	Ecosystem Ecosystem
	Directory Directory
}

// Generate returns .github/dependabot.yml.
func Generate(o Options) (scaffold.Output, error) {
	var updates []Update
	for _, e := range o.Ecosystems {
		if e != actions {
			updates = append(updates, Update{e, o.Directory})
		}
	}
	if len(updates) == 0 && o.Directory != "/" {
		return scaffold.Output{}, fmt.Errorf(`argument "directory" would have no effect, since workflows are always at the root: add the ecosystem that %s holds to "ecosystems"`, o.Directory)
	}
	out := Config(updates, o.Schedule)
	for _, word := range Ecosystem("").Choices() {
		e := Ecosystem(word).canonical()
		if e != actions && word != "go" && !slices.ContainsFunc(updates, func(u Update) bool { return u.Ecosystem.canonical() == e }) {
			out.Suggest(scaffold.Suggestion{
				Argument: "ecosystems", Value: strings.Join(scaffold.Strings(append(slices.Clip(o.Ecosystems), e)), ","),
				Why: fmt.Sprintf("%s is not kept up to date", e), Cues: []string{word},
			})
		}
	}
	if len(updates) == 0 {
		out.Suggest(scaffold.Suggestion{
			Argument: "ecosystems", Value: "pip,docker", Why: "only the workflows' actions are kept up to date",
			Category: scaffold.Completeness, Confidence: scaffold.Medium,
		})
	}
	return out, nil
}

// Config returns the configuration for some updates, and for the workflows' actions.
func Config(updates []Update, schedule Schedule) scaffold.Output {
	var all []Update
	for _, u := range updates {
		all = append(all, Update{u.Ecosystem.canonical(), u.Directory})
	}
	all = scaffold.Unique(append(all, Update{actions, "/"}))
	return scaffold.Single(".github/dependabot.yml", templates.Render("dependabot", map[string]any{"Updates": all, "Schedule": schedule}))
}
