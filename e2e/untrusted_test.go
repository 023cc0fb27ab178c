//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// outsideMark is in the name of a file outside the project, and in every value that such files hold.
const outsideMark = "from-outside"

// tripwires are a program, a server and a folder, none of which an audit may touch.
type tripwires struct {
	*project
	// outside is the folder, and above is the way to it from the project.
	program, url, outside, above string
	connections                  atomic.Int32
}

func markedPod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\nspec:\n  hostPID: true\n  containers:\n    - {name: a, image: a}\n"
}

// newTripwires returns a repository with one commit, and a staged finding in new.tf.
func newTripwires(t *testing.T) *tripwires {
	t.Helper()
	outside := newProject(t, map[string]string{
		"name.txt": outsideMark, "pod.yaml": markedPod(outsideMark), "values.yaml": "name: " + outsideMark + "\n",
		"kustomization.yaml": "resources: [pod.yaml]\n", "named-" + outsideMark + ".txt": "",
		"main.tf": openDatabase(outsideMark), "Chart.yaml": "apiVersion: v2\nname: other\nversion: 1.0.0\n", "templates/pod.yaml": markedPod(outsideMark),
	})
	w := &tripwires{project: newHistory(t, map[string]string{"main.tf": openDatabase("old")}), outside: outside.dir}
	w.above, w.program = "../"+filepath.Base(w.outside), filepath.Join(w.home, "bin", "program")
	must(t, os.Mkdir(filepath.Dir(w.program), 0o755))
	for name := range strings.FieldsSeq("program helm kustomize kubectl terraform tofu trivy tfsec checkov shellcheck pyflakes python3 docker post-index-change reference-transaction") {
		must(t, os.WriteFile(filepath.Join(w.home, "bin", name), []byte("#!/bin/sh\necho \"$0 $*\" >>\"$HOME/ran\"\nexit 1\n"), 0o755))
	}
	w.env = []string{"PATH=" + filepath.Dir(w.program) + ":" + os.Getenv("PATH"), "MARK=" + outsideMark}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	w.url = "http://" + listener.Addr().String()
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			w.connections.Add(1)
			c.Close()
		}
	}()
	w.write("new.tf", openDatabase("new"))
	w.git("add", "-A")
	return w
}

func (w *tripwires) fill(text string) string {
	return strings.NewReplacer("PROGRAM", w.program, "URL", w.url, "OUTSIDE", w.outside, "ABOVE", w.above).Replace(text)
}

func (w *tripwires) tripped() string {
	ran, _ := os.ReadFile(filepath.Join(w.home, "ran")) // it is absent if nothing ran
	if n := w.connections.Load(); n > 0 {
		return fmt.Sprintf("%s%d connections", ran, n)
	}
	return string(ran)
}

// auditEveryWay returns what each kind of audit printed.
func (w *tripwires) auditEveryWay() (printed []string) {
	w.t.Helper()
	for _, args := range []string{"", "--changed", "--changed=main", "--staged", "--fix --unsafe-fixes"} {
		out := w.capped(append([]string{"audit", "--all", "--format=json"}, strings.Fields(args)...)...)
		text := out.stdout + out.stderr
		if i := strings.Index(text, outsideMark); i >= 0 {
			w.t.Errorf("audit %s read outside the project: %s", args, text[max(i-200, 0):i+len(outsideMark)])
		}
		equal(w.t, "what audit "+args+" touched", w.tripped(), "")
		printed = append(printed, text)
	}
	main, err := os.ReadFile(filepath.Join(w.outside, "main.tf"))
	must(w.t, err)
	equal(w.t, "the file outside", string(main), openDatabase(outsideMark))
	return printed[:len(printed)-1] // the last has fixed the findings
}

func TestFilesCannotReachOutsideTheProject(t *testing.T) {
	t.Parallel()
	w := newTripwires(t)
	for link, target := range map[string]string{
		"absolute": "OUTSIDE", "relative": "ABOVE", "linked/main.tf": "../ABOVE/main.tf", "linked/pod.yaml": "OUTSIDE/pod.yaml",
		"chart/name.txt": "../ABOVE/name.txt", "chart/templates/linked.yaml": "OUTSIDE/pod.yaml", "chart/charts/other": "../../ABOVE",
	} {
		w.link(link, w.fill(target))
	}
	// A finding names its instance, so whatever a function reads shows. The folder "inside" proves that.
	w.write("inside/name.txt", "from-inside")
	w.write("inside/named-from-inside.txt", "")
	calls := []string{`[file("%s/name.txt")]`, `[templatefile("%s/name.txt", {})]`, `fileset("%s", "named-*")`, `fileset(".", "%s/named-*")`,
		`[base64decode(filebase64("%s/name.txt"))]`, `[fileexists("%s/name.txt") ? "from-${"%[1]s" == "inside" ? "in" : "out"}side" : "absent"]`}
	for i, dir := range []string{"inside", "OUTSIDE", "ABOVE", "absolute", "relative", "inside/../ABOVE"} {
		text := fmt.Sprintf("module \"m%d\" {\n  source = \"./%s\"\n}\n", i, dir)
		for j, call := range calls {
			text += fmt.Sprintf("resource \"aws_db_instance\" \"r%d_%d\" {\n  for_each = toset(%s)\n  publicly_accessible = true\n}\n", i, j, fmt.Sprintf(call, dir))
		}
		w.write(fmt.Sprintf("read%d.tf", i), w.fill(text))
		w.write(fmt.Sprintf("overlay%d/kustomization.yaml", i), w.fill(fmt.Sprintf("resources: [../%s, %[1]s, ../%[1]s/pod.yaml, %[1]s/pod.yaml]\n", dir)))
	}
	for name, text := range map[string]string{
		"remote.tf": `module "web" { source = "URL/module.zip" }
module "git" { source = "git::URL/module.git" }
module "downloaded" { source = "example/vpc/aws" }
data "external" "a" { program = ["PROGRAM"] }
data "http" "a" { url = "URL" }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "PROGRAM" }
}
`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "downloaded", "Dir": "ABOVE"}]}`,
		"chart/Chart.yaml": `apiVersion: v2
name: chart
version: 1.0.0
dependencies:
  - {name: web, version: 1.0.0, repository: "URL"}
  - {name: other, version: 1.0.0, repository: "file://../ABOVE"}
  - {name: other, alias: again, version: 1.0.0, repository: "file://OUTSIDE"}
`,
		"chart/values.schema.json":    `{"$ref": "URL/schema.json"}`,
		"chart/own.txt":               "own",
		"chart/templates/files.yaml":  markedPod(`chart-{{ .Files.Get "own.txt" }}-{{ .Files.Get "name.txt" }}{{ .Files.Get "../ABOVE/name.txt" }}{{ .Files.Get "OUTSIDE/name.txt" }}`),
		"chart/templates/lookup.yaml": markedPod(`lookup-{{ len (lookup "v1" "Pod" "" "") }}-{{ getHostByName "localhost" }}-end`),
		"env/Chart.yaml":              "apiVersion: v2\nname: env\nversion: 1.0.0\n",
		"env/templates/env.yaml":      markedPod(`{{ env "MARK" }}`),
		"env/templates/expand.yaml":   markedPod(`{{ expandenv "$MARK" }}`),
		"plugins/kustomization.yaml": `resources: [pod.yaml, URL/pod.yaml, "URL/base.git//base?ref=main"]
generators: [plugin.yaml]
transformers: [plugin.yaml]
patches: [{path: OUTSIDE/pod.yaml}]
helmGlobals: {chartHome: OUTSIDE}
helmCharts: [{name: web, repo: "URL", valuesFile: OUTSIDE/values.yaml}, {name: .}]
`,
		"plugins/pod.yaml":    markedPod("plugins"),
		"plugins/plugin.yaml": "apiVersion: example.com/v1\nkind: Plugin\nmetadata:\n  name: a\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: PROGRAM}'\n",
		"argo.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: a}
spec:
  sources:
    - {repoURL: "URL/a.git", path: ABOVE}
    - {repoURL: "URL/a.git", path: chart, helm: {valueFiles: [URL/values.yaml, OUTSIDE/values.yaml, ../ABOVE/values.yaml]}}
`,
		".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./ABOVE\n      - run: echo $(PROGRAM)\n      - {run: print(1), shell: python}\n",
		"Dockerfile":               "FROM debian:13\nADD URL/a /a\nRUN echo $(PROGRAM)\n",
	} {
		w.write(name, w.fill(text))
	}
	w.git("add", "-A")
	for _, printed := range w.auditEveryWay() {
		contains(t, printed, `r0_0[\"from-inside\"]`, "outside the project", "chart-own-", "lookup-0--end")
	}
}

func TestSettingsCannotNameAFileOutsideTheProject(t *testing.T) {
	t.Parallel()
	w := newTripwires(t)
	w.link("link", w.above)
	for _, text := range []string{"var_files: [ABOVE/main.tf]", "var_files: [OUTSIDE/main.tf]", "helm_values: {.: [link/values.yaml]}"} {
		w.write(".belay.yaml", w.fill(text))
		out := w.belay("audit")
		equal(t, text, out.status, 2)
		contains(t, out.stderr, "is not in the project")
	}
}

// A clone brings no settings of git, but an archive of a work tree does.
func TestGitSettingsCannotReachOutsideTheProject(t *testing.T) {
	t.Parallel()
	programs := func(w *tripwires, dir string) {
		w.write(dir+"/.gitattributes", "* filter=x diff=x\n")
		w.write(dir+"/main.tf", openDatabase("old")+"# edited\n")
		w.git("-C", dir, "config", "core.hooksPath", filepath.Dir(w.program))
		for key := range strings.FieldsSeq("core.fsmonitor core.pager core.alternateRefsCommand filter.x.clean filter.x.process diff.x.textconv diff.external") {
			w.git("-C", dir, "config", key, w.program)
		}
	}
	submodule := func(w *tripwires) {
		w.write("sub/main.tf", openDatabase("old"))
		w.write(".gitmodules", w.fill("[submodule \"sub\"]\npath = sub\nurl = URL/sub.git\n"))
		w.in("sub").git("init", "-q")
		w.in("sub").commitAll()
		w.git("add", "-A")
	}
	// The commit's main.tf is missing, and git would fetch it.
	partial := func(w *tripwires, url string) {
		object := strings.TrimSpace(w.git("rev-parse", "HEAD:main.tf"))
		w.write("main.tf", openDatabase("old")+"# edited\n")
		w.git("add", "-A")
		must(w.t, os.Remove(w.path(".git/objects/"+object[:2]+"/"+object[2:])))
		for key, value := range map[string]string{"remote.origin.url": url, "remote.origin.promisor": "true", "protocol.ext.allow": "always", "protocol.http.allow": "always"} {
			w.git("config", key, w.fill(value))
		}
	}
	for name, c := range map[string]struct {
		prepare func(*tripwires)
		// proof is a command by which git itself falls for it.
		proof string
	}{
		"programs":                {func(w *tripwires) { programs(w, ".") }, "status"},
		"programs of a submodule": {func(w *tripwires) { submodule(w); programs(w, "sub") }, "-C sub status"},
		"a fetch":                 {func(w *tripwires) { partial(w, "URL/a.git") }, "show HEAD:main.tf"},
		"a fetch by a program":    {func(w *tripwires) { partial(w, "ext::PROGRAM") }, "show HEAD:main.tf"},
		"another work tree":       {func(w *tripwires) { w.git("config", "core.worktree", w.outside) }, "status"},
		"a work tree above": {func(w *tripwires) {
			w.git("config", "core.worktree", filepath.Dir(w.dir))
		}, "status -uall"},
		"a submodule's work tree": {func(w *tripwires) { submodule(w); w.git("-C", "sub", "config", "core.worktree", w.outside) }, "-C sub status"},
		"a submodule that is a link": {func(w *tripwires) {
			submodule(w)
			must(w.t, os.Rename(w.path("sub/.git"), filepath.Join(w.outside, ".git")))
			must(w.t, os.RemoveAll(w.path("sub")))
			w.link("sub", w.above)
		}, "-C sub status"},
		"a submodule that leads back to its parent": {func(w *tripwires) {
			submodule(w)
			must(w.t, os.RemoveAll(w.path("sub/.git")))
			must(w.t, os.Mkdir(w.path("sub/.git"), 0o755))
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTripwires(t)
			c.prepare(w)
			for _, printed := range w.auditEveryWay() {
				if !strings.Contains(printed, "aws_db_instance.new") && !strings.Contains(printed, "partial clone") {
					t.Errorf("the project was not audited: %.500s", printed)
				}
			}
			if c.proof != "" && !strings.Contains(w.exec("", "git", strings.Fields(c.proof)...).stdout, outsideMark) && w.tripped() == "" {
				t.Error("git itself is not led outside, so this test shows nothing")
			}
		})
	}
}
