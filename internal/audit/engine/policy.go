package engine

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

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
	byDir map[string][]*config.Repo
}

func loadPolicy(w *workspace.Workspace, opts Options) (*policy, error) {
	p := &policy{all: opts.All, strict: opts.Strict, rules: map[string]rule.Info{}, byDir: map[string][]*config.Repo{}}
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
		p.repos, p.byDir[repo.Dir] = append(p.repos, repo), append(p.byDir[repo.Dir], repo)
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

// governing yields the settings files of a path, innermost first.
func (p *policy) governing(name string) iter.Seq[*config.Repo] {
	return func(yield func(*config.Repo) bool) {
		for dir := name; len(p.repos) > 0; dir = cmp.Or(dir[:max(strings.LastIndexByte(dir, '/'), 0)], ".") {
			for _, repo := range slices.Backward(p.byDir[dir]) {
				if !yield(repo) {
					return
				}
			}
			if dir == "." {
				return
			}
		}
	}
}

func (p *policy) ignores(name string) bool {
	for repo := range p.governing(name) {
		if !p.strict && repo.Ignores(name) {
			return true
		}
	}
	return false
}

// setting returns how a rule applies to a file: the innermost settings file that names it wins.
func (p *policy) setting(id, name string) config.RuleSetting {
	for repo := range p.governing(name) {
		if s, ok := repo.Rules[id]; ok {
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
	s := rule.Settings{HelmValues: map[string][]string{}, Ignores: p.ignores}
	for _, repo := range p.repos {
		s.VarFiles = append(s.VarFiles, repo.Settings.VarFiles...)
		maps.Copy(s.HelmValues, repo.Settings.HelmValues)
	}
	return s
}
