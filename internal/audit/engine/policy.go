package engine

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"belay/internal/config"
	"belay/internal/rule"
	"belay/internal/workspace"
)

// policy decides which rules apply to which files.
type policy struct {
	all, strict bool
	rules       map[string]rule.Info
	ids         []string
	// repos holds the settings files that govern a target, outermost first.
	repos []*config.Repo
}

func loadPolicy(w *workspace.Workspace, opts Options) (*policy, error) {
	p := &policy{all: opts.All, strict: opts.Strict, rules: map[string]rule.Info{}}
	for _, language := range opts.Languages {
		for _, info := range language.Rules {
			p.rules[info.ID] = info
		}
	}
	p.ids = slices.Sorted(maps.Keys(p.rules))
	for _, name := range settingsFiles(w) {
		if len(workspace.Under(w.Targets, path.Dir(name))) == 0 || p.ignores(name) {
			continue
		}
		f, err := w.Open(name)
		var repo *config.Repo
		if err == nil {
			repo, err = config.ParseRepo(w.FS, f, p.ids)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", opts.Display(name), err)
		}
		p.repos = append(p.repos, repo)
	}
	return p, nil
}

func settingsFiles(w *workspace.Workspace) []string {
	var names []string
	for _, name := range config.RepoFileNames() { // the root's counts even when git ignores it
		if _, err := fs.Stat(w.FS, name); err == nil && !w.Has(name) {
			names = append(names, name)
		}
	}
	for _, name := range w.Files {
		if config.IsRepoFile(name) {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return names
}

func (p *policy) ignores(name string) bool {
	return !p.strict && slices.ContainsFunc(p.repos, func(r *config.Repo) bool { return r.Ignores(name) })
}

// setting returns how a rule applies to a file: the innermost settings file that names it wins.
func (p *policy) setting(id, name string) config.RuleSetting {
	for _, repo := range slices.Backward(p.repos) {
		if s, ok := repo.Rules[id]; ok && workspace.Within(name, repo.Dir) {
			return s
		}
	}
	return config.RuleSetting{On: p.all || !p.rules[id].OptIn}
}

func (p *policy) enabledAnywhere() map[string]bool {
	enabled := make(map[string]bool, len(p.ids))
	for _, id := range p.ids {
		enabled[id] = p.setting(id, ".").On || slices.ContainsFunc(p.repos, func(r *config.Repo) bool { return r.Rules[id].On })
	}
	return enabled
}

func (p *policy) settings() rule.Settings {
	s := rule.Settings{HelmValues: map[string][]string{}}
	for _, repo := range p.repos {
		s.VarFiles = append(s.VarFiles, repo.Settings.VarFiles...)
		maps.Copy(s.HelmValues, repo.Settings.HelmValues)
	}
	return s
}
