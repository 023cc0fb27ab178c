package dockerfile

import (
	"strings"
	"testing"

	"belay/internal/scaffold/scaffoldtest"
)

func TestTheImageHoldsWhatTheProjectNeeds(t *testing.T) {
	type files = map[string]string
	const angular = `{"scripts": {"start": "ng serve", "build": "ng build"}, "dependencies": {"@angular/core": "20"}}`
	workspace := func(builder, options string) string {
		return `{"projects": {"kit": {"projectType": "library"}, "shop": {"projectType": "application", "architect": {"build": {"builder": "` + builder + `", "options": {` + options + `}}}}}}`
	}
	svelte := func(adapter string) files {
		return files{"package.json": `{"scripts": {"build": "vite build"}, "devDependencies": {"@sveltejs/kit": "2", "@sveltejs/adapter-` + adapter + `": "5"}}`, "src/lib/index.js": ""}
	}
	for name, tc := range map[string]struct {
		files      files
		has, lacks string // parts of the files and notes, with | between them
	}{
		"Angular":               {files{"package.json": angular, "angular.json": workspace("@angular/build:application", "")}, "/app/dist/shop/browser /app", "serve\""},
		"Angular, older":        {files{"package.json": angular, "angular.json": workspace("x:browser", `"outputPath": "www"`)}, "/app/www /app", ""},
		"Angular, own folders":  {files{"package.json": angular, "angular.json": workspace("x:application", `"outputPath": {"base": "www", "browser": ""}`)}, "/app/www /app", ""},
		"Angular, odd folder":   {files{"package.json": angular, "angular.json": workspace("x:browser", `"outputPath": "a\nRUN id"`)}, "angular.json names no output folder", "RUN id"},
		"Angular, on a server":  {files{"package.json": `{"scripts": {"start": "ng serve", "serve:ssr:shop": "node dist/s.mjs"}}`}, `CMD ["node", "dist/s.mjs"]`, ""},
		"SvelteKit":             {svelte("node"), `CMD ["node", "build"]`, "adapter-node"},
		"SvelteKit, static":     {svelte("static"), "/app/build /app", ""},
		"SvelteKit, no adapter": {svelte("auto"), "needs @sveltejs/adapter-node", ""},
		"Next in TypeScript":    {files{"package.json": `{"scripts": {"start": "next start"}, "dependencies": {"next": "15"}}`, "next.config.ts": ""}, "", "prune"},
		"Next":                  {files{"package.json": `{"scripts": {"start": "next start"}, "dependencies": {"next": "15"}}`, ".env.production": ""}, "prune|leaves out .env.production", ""},
		"a tool's own name":     {files{"package.json": `{"scripts": {"start": "nest start"}, "devDependencies": {"@nestjs/cli": "11"}}`}, "", "prune"},
		"a site's settings":     {files{"package.json": `{"scripts": {"build": "vite build"}, "devDependencies": {"vite": "7"}}`, "index.html": "", ".env.production": ""}, "\n!.env.production\n", "leaves out"},
		"Go":                    {files{"go.mod": "module a", "main.go": "func main() { r.LoadHTMLGlob(\"templates/*\"); r.Static(\"/s\", \"./static\"); r.GET(\"api/v1\") }", "templates/a.html": "", "static/a.css": "", "api/a.go": "", "notes/a": ""}, "/app/templates /app/templates|/app/static /app/static", "/app/api|/app/notes"},
		"a package named k8s":   {files{"go.mod": "module a", "k8s/client.go": "", "sre/rules.yaml": ""}, "\nsre\n", "\nk8s\n"},
		"psycopg2":              {files{"requirements.txt": "psycopg2==2.9\nmysqlclient\n"}, "libpq5|libmariadb3", ""},
		"psycopg, bundled":      {files{"requirements.txt": "psycopg2-binary\npsycopg[binary,pool]\n"}, "", "apt-get"},
		"a version from Git":    {files{"pyproject.toml": "[build-system]\nrequires = [\"hatch-vcs\"]\n"}, "SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0|version is 0.0.0", ""},
		"Django's static files": {files{"requirements.txt": "django\nwhitenoise\n", "manage.py": ""}, "collectstatic", ""},
		"gradle init": {files{
			"settings.gradle.kts": `include("app")`, "app/build.gradle.kts": "languageVersion = JavaLanguageVersion.of(17)\nmainClass = \"a.App\"",
			"app/src/main/java/a/App.java": "package a;\nclass App { static void main(String[] a) {} }",
		}, "mv app/build/install/*/lib|eclipse-temurin:17-jre|\napp/build\n", ""},
		"Maven modules": {files{
			"pom.xml": "<project/>", "web/pom.xml": "<groupId>org.springframework.boot</groupId>", "web/src/main/java/App.java": "void main() {}",
		}, "web/target/*.jar|SERVER_PORT", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("XDG_CONFIG_HOME", t.TempDir())
			out := scaffoldtest.Run(t, in(tc.files), `{}`)
			scaffoldtest.Clean(t, out.Files)
			text := out.Files[0].Text + out.Files[1].Text + strings.Join(out.Notes, "\n")
			for want, parts := range map[bool]string{true: tc.has, false: tc.lacks} {
				for part := range strings.SplitSeq(parts, "|") {
					if part != "" && strings.Contains(text, part) != want {
						t.Errorf("want %q: %v\n%s", part, want, text)
					}
				}
			}
		})
	}
}
