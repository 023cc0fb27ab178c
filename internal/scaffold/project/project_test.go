package project

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"belay/internal/scaffold"
)

type files = map[string]string

func open(texts files, save func(string) string) *Repo {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(save(text))}
	}
	return Open(fsys)
}

func asIs(text string) string { return text }

// describe says what the first part is, and how it starts.
func describe(t *testing.T, r *Repo) string {
	t.Helper()
	parts := r.Parts()
	if len(parts) == 0 {
		return "nothing"
	}
	p, s := parts[0], parts[0].Service()
	return strings.Join(strings.Fields(fmt.Sprintln(r.Name(), p.Language, p.Manager, p.Foreign, s.Port, s.Main, s.Site, strings.Join(s.Command, " "))), " ")
}

func TestReadsProjectsHoweverTheyAreSaved(t *testing.T) {
	for want, texts := range map[string]files{
		"nothing": {"README.md": "hello", "clone/.git/HEAD": "", "clone/go.mod": "module other\n"},
		"shop go gomod 9000 cmd/shop": {
			"go.mod": "module example.com/acme/shop/v2\n", "cmd/migrate/main.go": "package main\nfunc main() {}\n",
			"cmd/shop/main.go": "package main\nfunc main() {\n\thttp.ListenAndServe(\":9000\", nil)\n}\n",
		},
		"my-app go gomod 7000 .": {"go.mod": "module 123\n", "main.go": "package main\nfunc main() { Listen(\":1\") }\n", "Dockerfile": "FROM scratch\nexpose 7000\n"},
		"my-app rust cargo 3000 api": {
			"Cargo.toml": "[workspace]\nmembers = [\"api\"]\n", "api/Cargo.toml": "[package]\nname = \"api\"\n",
			"api/src/main.rs": `fn main() { TcpListener::bind("0.0.0.0:3000"); }`,
		},
		"orders java maven 8443 acme.App": {
			"pom.xml":                       "<project><parent><artifactId>boot</artifactId></parent>\n<artifactId>orders</artifactId></project>",
			"src/main/java/acme/App.java":   "package acme;\nclass App { public static void main(String[] a) {} }",
			"src/main/resources/config.yml": "server:\n  address: any\n  port: 8443\n",
		},
		"my-app python pip 0 gunicorn site_.wsgi:application": {"requirements.txt": "Django==5.2\n", "site_/wsgi.py": "application = get_wsgi_application()\n"},
		`my-api python uv 0 sh -c exec uvicorn app.main:app --host 0.0.0.0 --port "$PORT"`: {
			"pyproject.toml": "[project]\nname = \"My_API\"\n", "uv.lock": "", "app/main.py": "app = FastAPI()\n",
		},
		"my-app python pip 5000 python app.py":    {"app.py": "serve(int(os.getenv('PORT', 5000)))\n"},
		"my-app python pip Pipenv 0 gunicorn a:b": {"Pipfile": "", "Procfile": "release: x\nweb: gunicorn a:b\n"},
		"web typescript pnpm 4000 node out/server.js": {
			"package.json": `{"name": "@acme/web"}`, "pnpm-lock.yaml": "", "tsconfig.json": "{\n// output\n\"outDir\": \"out\"}", "src/server.ts": "app.listen(4000)\n",
		},
		"my-app javascript yarn 0 dist": {"package.json": `{"scripts": {"build": "vite build"}, "devDependencies": {"vite": "7"}}`, "yarn.lock": "", "index.html": ""},
		"my-app javascript npm Bun 0":   {"package.json": `{}`, "bun.lock": ""},
	} {
		for how, save := range map[string]func(string) string{
			"plain": asIs, "BOM": func(s string) string { return "\uFEFF" + s },
			"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }, "CR": func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"blank lines": func(s string) string { return "\n\n" + s + "\n\n" },
		} {
			r := open(texts, save)
			if got := describe(t, r); got != want || strings.Contains(fmt.Sprint(r.Notes), "not read") {
				t.Errorf("%s: got %q, want %q; notes %q", how, got, want, r.Notes)
			}
		}
	}
}

func TestWhatIsNotReadIsNoted(t *testing.T) {
	many := func(n int, format, text string) files {
		texts := files{"go.mod": "module shop\n"}
		for i := range n {
			texts[fmt.Sprintf(format, i)] = text
		}
		return texts
	}
	for want, texts := range map[string]files{
		"package.json was not read: invalid character":        {"package.json": "{name}"},
		"pyproject.toml was not read":                         {"pyproject.toml": "[project\n"},
		"go.mod was not read: it is larger than the limit":    {"go.mod": strings.Repeat(" ", MaxFileSize+1)},
		"Only the first 30 folders":                           many(MaxFolders+1, "f%d/a", ""),
		"Only the first 300 source files":                     many(maxSources+1, "f%d.go", ""),
		"in the first 500 folders":                            many(maxListed, "a/f%d/a", ""),
		`The folder "$(id)" was not searched`:                 {"$(id)/go.mod": "module shop\n"},
		"The project has 2 programs, and the image starts f0": many(2, "f%d/main.go", "func main() {}"),
	} {
		r := open(texts, asIs)
		if describe(t, r); !strings.Contains(strings.Join(r.Notes, "\n"), want) {
			t.Errorf("notes %q lack %q", r.Notes, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	for address, want := range map[string]Origin{
		"git@github.com:Acme/shop.git":              {"git@github.com:Acme/shop.git", "github.com", "Acme/shop", "develop"},
		"https://ci:hunter2@GitLab.com/acme/a/shop": {"https://GitLab.com/acme/a/shop", "gitlab.com", "acme/a/shop", "develop"},
		"../shop": {Branch: "develop"},
	} {
		r := open(files{
			".git/config":                   "[remote \"fork\"]\r\n\turl = https://example.com/fork\r\n[remote \"origin\"]\r\n\tfetch = x\r\n\turl = " + address + "\r\n",
			".git/refs/remotes/origin/HEAD": "ref: refs/remotes/origin/develop\n",
		}, asIs)
		if got := r.Origin(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestPartTakesTheVersionOfItsOwnFolder(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	r := open(files{".nvmrc": "22\n", "web/package.json": "{}", "web/.nvmrc": "24\n"}, asIs)
	root, _ := r.Versions()
	if p, err := r.Part(scaffold.JavaScript, nil, root); err != nil || p.Dir != "web" || p.Version != "24" {
		t.Errorf("got %s in %s, %v", p.Version, p.Dir, err)
	}
}

func TestFindsThePortThatIsListenedOn(t *testing.T) {
	for code, want := range map[string]int{
		"const port = 3000\n\napp.listen(port)":                           3000,
		"const PORT = 3001;":                                              3001,
		"const port = Number(process.env.PORT ?? 3002)":                   3002,
		"const { PORT = 3003 } = process.env":                             3003,
		`addr := flag.String("addr", ":4000", "where to listen")`:         4000,
		`flag.IntVar(&cfg.port, "port", 4001, "")`:                        4001,
		"p := os.Getenv(\"PORT\")\nif port == \"\" {\n\tport = \"4002\"}": 4002,
		`server.port=${PORT:4003}`:                                        4003,
		"const smtp = {PORT: 587}":                                        0,
		`DATABASES = {"default": {"PORT": "5432"}}`:                       0,
		"const port = 5432\nconnect(port)":                                0,
	} {
		if got := open(files{"package.json": "{}", "a.js": code}, asIs).Parts()[0].Service().Port; got != want {
			t.Errorf("%s: got %d, want %d", code, got, want)
		}
	}
}
