// Package terraform audits Terraform and OpenTofu: it finds the root modules, evaluates each, and runs the rules on what it would deploy.
package terraform

import (
	"io/fs"
	"path"
	"slices"
	"sync"

	"belay/internal/audit/terraform/eval"
	"belay/internal/audit/terraform/general"
	"belay/internal/audit/terraform/hclfile"
	"belay/internal/audit/terraform/plan"
	"belay/internal/audit/terraform/tf"
	"belay/internal/rule"
)

// Language returns Terraform with the given sets of provider rules, after those that hold for every provider.
func Language(providers ...tf.Provider) rule.Language {
	a := auditor{stackRules: general.StackRules(), moduleRules: general.ModuleRules()}
	examples := []fs.FS{general.Examples}
	for _, p := range providers {
		a.stackRules, examples = append(a.stackRules, p.Rules...), append(examples, p.Examples)
	}
	return rule.Language{
		Name: "Terraform and OpenTofu", Rules: append(rule.Describe(a.moduleRules), rule.Describe(a.stackRules)...),
		Examples: examples, Audit: a.audit,
	}
}

type auditor struct {
	stackRules  []tf.Rule
	moduleRules []rule.Rule[*general.Module]
}

func (a auditor) audit(run *rule.Run) {
	loader := &hclfile.Loader{Workspace: run.Workspace}
	var sources, recorded []string
	for _, name := range run.Targets {
		switch base := path.Base(name); {
		case hclfile.IsConfig(base) || hclfile.IsVars(base):
			sources = append(sources, name)
		case hclfile.IsJSON(base):
			recorded = append(recorded, name)
		}
	}
	run.Each(recorded, func(name string) {
		if stack := plan.Read(run, name); stack != nil {
			rule.Apply(run, a.stackRules, stack)
		}
	})
	if len(sources) == 0 {
		return
	}
	dirs := folders(sources)
	run.Each(configsIn(run.Files, dirs), func(name string) { loader.File(name) }) // a large folder parses on all cores
	run.Each(sources, func(name string) { reportSyntax(run, loader.File(name)) })
	g := newGraph(run, loader)
	run.Each(g.near(dirs), func(dir string) { loader.Module(dir) }) // rootsOf would load them on one core
	roots := g.rootsOf(dirs)
	var written sync.WaitGroup
	defer written.Wait()
	written.Go(func() {
		run.Each(dirs, func(dir string) {
			if m := loader.Module(dir); m != nil {
				_, isRoot := slices.BinarySearch(roots, dir)
				rule.Apply(run, a.moduleRules, &general.Module{Module: m, Loader: loader, Root: isRoot})
			}
		})
	})
	varFiles := varFilesByRoot(run, loader)
	run.Each(roots, func(dir string) {
		root := eval.NewRoot(run.Context(), loader, loader.Module(dir), varFiles(dir), func(name, reason string) {
			run.Unchecked(name, "%s", reason)
		})
		reportUnread(run, loader, root.Modules(), varFiles(dir), dirs) // Modules says which are missing, whatever the rules ask for
		for _, f := range rule.Check(run, a.stackRules, tf.NewStack(run, root, loader)) {
			run.Record(place(run, loader, f))
		}
	})
	reportUnused(run, loader, sources)
}

func reportSyntax(run *rule.Run, f *hclfile.File) {
	if f.Refused != nil {
		run.Unchecked(f.Path, "%v", f.Refused)
		return
	}
	run.Checked(f.Path)
	for _, err := range f.Errors {
		run.ParseError(err.Place, err.Message)
	}
}

// reportUnread lists, on an audited folder, the files around the targets that were refused: what they set counts as unknown.
func reportUnread(run *rule.Run, loader *hclfile.Loader, modules []*eval.Module, varFiles, dirs []string) {
	inputs, audited, seen := slices.Concat(modules[0].Config.VarFiles, varFiles), "", map[*hclfile.Module]bool{}
	for _, m := range modules {
		if seen[m.Config] {
			continue
		}
		seen[m.Config] = true
		if _, ok := slices.BinarySearch(dirs, m.Config.Dir); ok {
			audited = m.Config.Dir
		}
		for _, f := range m.Config.Files {
			if f.Refused != nil {
				inputs = append(inputs, f.Path)
			}
		}
	}
	for _, name := range inputs {
		if err := loader.File(name).Refused; err != nil && audited != "" && !run.IsTarget(name) && !run.Settings.Ignores(name) {
			run.Unchecked(audited, "what %s sets was not judged, since %v", name, err)
		}
	}
}

// reportUnused lists the files that parse, but that Terraform would not load.
func reportUnused(run *rule.Run, loader *hclfile.Loader, sources []string) {
	for _, name := range sources {
		switch m := loader.Module(path.Dir(name)); {
		case m != nil && slices.Contains(m.Shadowed, name):
			run.Unchecked(name, "a .tofu file of the same name takes its place in OpenTofu: keep one of the two")
		case hclfile.IsVars(name) && (m == nil || !slices.Contains(m.VarFiles, name)) && !slices.Contains(run.Settings.VarFiles, name):
			run.Unchecked(name, "Terraform does not load it by itself, so its values were not used: list it under var_files in .belay.yaml")
		}
	}
}

// varFilesByRoot returns what gives the configured variable files that apply to a root module: those for which
// it is the nearest module at or above them, and those that have no such module.
func varFilesByRoot(run *rule.Run, loader *hclfile.Loader) func(root string) []string {
	positions := map[string][]int{}
	for i, name := range run.Settings.VarFiles {
		dir := path.Dir(name)
		for loader.Module(dir) == nil && dir != "." {
			dir = path.Dir(dir)
		}
		if loader.Module(dir) == nil {
			dir = ""
		}
		positions[dir] = append(positions[dir], i)
	}
	return func(root string) (names []string) {
		for _, i := range slices.Sorted(slices.Values(slices.Concat(positions[root], positions[""]))) {
			names = append(names, run.Settings.VarFiles[i])
		}
		return names
	}
}
