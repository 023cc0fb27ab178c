package terraform

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"belay/internal/audit/terraform/hclfile"
	"belay/internal/rule"
	"belay/internal/tree"
)

// graph knows which of the project's folders call which as modules.
type graph struct {
	loader *hclfile.Loader
	// mentions holds, for a folder, those whose text seems to name it. Only these need parsing to find its callers.
	mentions map[string][]string
	// calls holds the folders that a folder calls, once it is parsed.
	calls tree.Memo[string, map[string]bool]
}

func newGraph(run *rule.Run, loader *hclfile.Loader) *graph {
	g := &graph{loader: loader, mentions: map[string][]string{}}
	var mu sync.Mutex
	run.Each(configsIn(run.Files, nil), func(name string) {
		f, err := run.Read(name)
		if err != nil {
			return // reported if it is a target
		}
		named := tree.Derive(f, "folders", foldersNamedIn)
		mu.Lock()
		defer mu.Unlock()
		for _, dir := range named {
			g.mentions[dir] = append(g.mentions[dir], path.Dir(name))
		}
	})
	return g
}

func foldersNamedIn(f *tree.File) (dirs []string) {
	for rest := f.Text; ; {
		var found bool
		if _, rest, found = strings.Cut(rest, `".`); !found {
			return dirs
		}
		source, _, _ := strings.Cut(rest[:min(len(rest), 4096)], `"`)
		if dir, local := hclfile.LocalDir(path.Dir(f.Path), "."+source); local {
			dirs = append(dirs, dir)
		}
	}
}

// near returns the folders, and those that seem to call them.
func (g *graph) near(dirs []string) []string {
	all := slices.Clone(dirs)
	for _, dir := range dirs {
		all = append(all, g.mentions[dir]...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (g *graph) callers(dir string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(g.mentions[dir]))), func(caller string) bool {
		return !g.calls.Get(caller, func() map[string]bool { return g.calledBy(caller) })[dir]
	})
}

func (g *graph) calledBy(caller string) map[string]bool {
	dirs := map[string]bool{}
	if m := g.loader.Module(caller); m != nil {
		for _, call := range m.ByType["module"] {
			if dir, local := hclfile.LocalDir(caller, call.Constant("source")); local {
				dirs[dir] = true
			}
		}
	}
	return dirs
}

// rootsOf returns the root modules through which the folders are deployed. A
// folder is one if nothing calls it, or if it has a backend or variable files of its own.
func (g *graph) rootsOf(dirs []string) []string {
	roots, rooted := map[string]bool{}, map[string]bool{}
	var climb func(dir string) bool
	climb = func(dir string) bool {
		if reached, seen := rooted[dir]; seen {
			return reached
		}
		rooted[dir] = false
		reached := false
		for _, caller := range g.callers(dir) {
			reached = climb(caller) || reached
		}
		if !reached || standsAlone(g.loader.Module(dir)) { // in a loop of calls, one must serve as the root
			roots[dir] = true
		}
		rooted[dir] = true
		return true
	}
	for _, dir := range dirs {
		if g.loader.Module(dir) != nil {
			climb(dir)
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

func standsAlone(m *hclfile.Module) bool {
	return len(m.VarFiles) > 0 || slices.ContainsFunc(m.ByType["terraform"], func(b *hclfile.Block) bool {
		return b.Nested("backend") != nil || b.Nested("cloud") != nil
	})
}

// folders returns, sorted, the folders that hold the files.
func folders(files []string) []string {
	dirs := make([]string, len(files))
	for i, name := range files {
		dirs[i] = path.Dir(name)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// configsIn returns the configuration files that lie directly in the sorted folders, or anywhere if those are nil.
func configsIn(files, dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		if !hclfile.IsConfig(path.Base(name)) {
			return true
		}
		_, in := slices.BinarySearch(dirs, path.Dir(name))
		return dirs != nil && !in
	})
}
