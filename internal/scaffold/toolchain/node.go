package toolchain

import (
	"cmp"
	"strings"

	"belay/internal/scaffold"
	"belay/internal/scaffold/project"
)

// Berry reports whether the manager is Yarn 2 or later.
func (t Toolchain) Berry() bool {
	return t.Manager == project.Yarn && t.ManagerVersion != "" && !strings.HasPrefix(t.ManagerVersion, "1.")
}

// NodeManager returns the command that runs the package manager. Corepack is not used, since Node no longer ships it.
func (t Toolchain) NodeManager() string {
	switch {
	case t.Manager == project.NPM:
		return "npm"
	case t.Berry():
		return "npx --yes --package @yarnpkg/cli-dist@" + t.ManagerVersion + " yarn"
	}
	return "npx --yes " + string(t.Manager) + "@" + cmp.Or(t.ManagerVersion, scaffold.Pinned(string(t.Manager)).Version)
}

func (t Toolchain) nodeInstall() string {
	switch {
	case t.Berry():
		return t.NodeManager() + " install" + cmp.Or(t.Flag("--immutable"), " --no-immutable")
	case t.Manager != project.NPM:
		return t.NodeManager() + " install" + t.Flag("--frozen-lockfile")
	case t.Locked:
		return "npm ci"
	case t.Found:
		return "npm install"
	}
	return "if [ -f package-lock.json ]; then npm ci; else npm install; fi"
}

// script returns the command for one of package.json's scripts, if the project has it or may have.
func (t Toolchain) script(name string) []string {
	switch {
	case t.Scripts[name] != "" || !t.Found && name == "test":
		return []string{t.NodeManager() + " run " + name}
	case !t.Found:
		return []string{"npm run " + name + " --if-present"}
	}
	return nil
}

func (t *Toolchain) node() {
	t.Title, t.Image = "JavaScript", "node:"+t.Version
	t.Cache, t.CacheKeys = Cache{Home: []string{".npm"}, Variable: "npm_config_cache"}, []string{"package-lock.json", "package.json"}
	tsc := "npx --no-install tsc"
	switch {
	case t.Manager == project.PNPM:
		t.Cache, t.CacheKeys[0] = Cache{Home: []string{".local/share/pnpm"}, Variable: "XDG_DATA_HOME"}, "pnpm-lock.yaml"
	case t.Berry():
		t.Cache, t.CacheKeys[0], tsc = Cache{Home: []string{".yarn/berry"}, Variable: "YARN_GLOBAL_FOLDER"}, "yarn.lock", t.NodeManager()+" run tsc"
	case t.Manager == project.Yarn:
		t.Cache, t.CacheKeys[0] = Cache{Home: []string{".cache/yarn"}, Variable: "YARN_CACHE_FOLDER"}, "yarn.lock"
	}
	t.Install, t.Lint, t.Test, t.Build = []string{t.nodeInstall()}, t.script("lint"), t.script("test"), t.script("build")
	if t.Language == scaffold.TypeScript {
		t.Title = "TypeScript"
		switch {
		case t.Scripts["typecheck"] != "":
			t.Lint = append(t.Lint, t.script("typecheck")...)
		case t.Uses("next", "nuxt", "astro", "vue", "svelte", "sveltekit"): // their own build makes the types, and checks them
		case !t.Found || t.Mentions(`"typescript"`):
			t.Lint = append(t.Lint, tsc+" --noEmit")
			if t.Build == nil {
				t.Build = []string{tsc}
			}
		}
	}
	for _, step := range []struct {
		name     string
		commands []string
	}{{"lint", t.Lint}, {"test", t.Test}} {
		if step.commands == nil {
			t.Notes = append(t.Notes, "package.json has no "+step.name+" script, so the pipeline has no such step for "+t.Title+". Add one, and generate again.")
		}
	}
}
