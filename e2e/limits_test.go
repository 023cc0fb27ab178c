//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// capped runs Belay with 1 GiB of memory and 30 seconds of processor time, which a busy machine does not use up.
// The deadline ends only what waits for ever.
func (p *project) capped(args ...string) outcome {
	p.t.Helper()
	var stdout, stderr strings.Builder
	cmd := p.command("sh", append([]string{"-c", `ulimit -d 1048576 && ulimit -t 30 && GOMAXPROCS=2 exec "$0" "$@"`, binary}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(p.t, cmd.Start())
	defer time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the status tells
	out := outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if out.status < 0 || strings.Contains(out.stderr, "goroutine ") {
		p.t.Fatalf("%v passed a cap, or crashed: %.500s", args, out.stderr)
	}
	return out
}

func (p *project) link(name, target string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.Symlink(target, p.path(name)))
}

// numbered repeats a text, with its number for "@" and the next for "^".
func numbered(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "@", strconv.Itoa(i)), "^", strconv.Itoa(i+1)))
	}
	return b.String()
}

// padded fills a text to a size with comments.
func padded(text string, size int) string {
	line := "#" + strings.Repeat(" ", 998) + "\n"
	text += strings.Repeat(line, (size-len(text))/len(line))
	return text + strings.Repeat("\n", size-len(text))
}

func nestedIn(n int, before, inner, after string) string {
	return strings.Repeat(before, n) + inner + strings.Repeat(after, n)
}

// auditCapped audits a project beside a sound file, and returns what was left unchecked.
func (p *project) auditCapped() string {
	p.t.Helper()
	p.write("sound/main.tf", publicDatabase)
	r := decode[report](p.t, p.capped("audit", "--format=json").stdout)
	if !slices.Contains(r.places(rdsPublic), "sound/main.tf:2") {
		p.t.Error("the sound file was not audited")
	}
	var unchecked strings.Builder
	for _, u := range r.Unchecked {
		fmt.Fprintf(&unchecked, "%s: %s\n", u.File, u.Reason)
	}
	return unchecked.String()
}

const (
	limitsConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n"
	limitsWorkflow  = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: "
	limitsChart     = "apiVersion: v2\nname: a\nversion: 1.0.0\n"
)

func (p *project) writeChart(template string) {
	p.t.Helper()
	p.write("x/Chart.yaml", limitsChart)
	p.write("x/templates/a.yaml", template)
}

func TestEachLimitAcceptsWhatIsBelowAndRefusesWhatIsPast(t *testing.T) {
	t.Parallel()
	type build func(p *project, n int)
	file := func(name string, text func(n int) string) build {
		return func(p *project, n int) { p.write(name, text(n)) }
	}
	sized := func(name, text string) build { return file(name, func(n int) string { return padded(text, n) }) }
	filled := func(name, format string) build {
		return file(name, func(n int) string { return fmt.Sprintf(format, n) })
	}
	chart := func(format string) build {
		return func(p *project, n int) { p.writeChart(limitsConfigMap + fmt.Sprintf(format, n)) }
	}
	database := func(public string) string {
		return "resource \"aws_db_instance\" \"a\" {\n  publicly_accessible = " + public + "\n}\n"
	}
	patched := func(target string) build {
		return func(p *project, n int) {
			p.write("x/a.yaml", numbered(n, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a@}}\n"))
			p.write("x/p.yaml", "[{op: add, path: /data, value: {}}]\n")
			p.write("x/kustomization.yaml", "resources: [a.yaml]\npatches:\n"+numbered(n, "  - {path: p.yaml, target: "+target+"}\n"))
		}
	}
	decoded := func(function string) build {
		return func(p *project, n int) {
			p.write("x/main.tf", database("length("+function+`(file("a.txt"))) > 0`))
			p.write("x/a.txt", "["+strings.Repeat("1,", n)+"1]")
		}
	}
	const workflow = ".github/workflows/x.yml"
	for name, c := range map[string]struct {
		below, past int
		refusal     string
		build       build
	}{
		"YAML size": {20 << 20, 20<<20 + 1, "20 MiB", sized("x.yaml", limitsConfigMap)},
		"YAML nesting": {190, 201, "200", file("x.yaml", func(n int) string {
			return limitsConfigMap + "  a: " + nestedIn(n, "[", "", "]")
		})},
		"JSON nesting": {190, 100_000, "200", file("x.json", func(n int) string {
			return `{"apiVersion": "v1", "kind": "ConfigMap", "data": ` + nestedIn(n, "[", "", "]") + "}"
		})},
		"YAML aliases": {14, 60, "200000", file("x.yaml", func(n int) string {
			return limitsConfigMap + "  a0: &a0 [x]\n" + numbered(n, "  a^: &a^ [*a@, *a@]\n")
		})},
		"YAML values in a document": {990_000, 9_000_000, "1000000", file("x.yaml", func(n int) string {
			return limitsConfigMap + "  a: [" + strings.Repeat("a,", n) + "]"
		})},
		"YAML values in a file": {1, 20, "1000000", file("x.yaml", func(n int) string {
			return strings.Repeat("---\n"+limitsConfigMap+"  a: ["+strings.Repeat("a,", 500_000)+"]\n", n)
		})},
		"YAML faults": {10_000, 10_001, "10000 of its documents", file("x.yaml", func(n int) string {
			return limitsConfigMap + strings.Repeat("---\na: b: c\n", n)
		})},
		"plan values": {1_990_000, 9_000_000, "2000000", file("x.json", func(n int) string {
			return `{"format_version": "1.2", "terraform_version": "1.9.0", "a": [` + strings.Repeat("1,", n) + "1]}"
		})},
		"findings": {49_900, 900_000, "50000 findings", file("x.yaml", func(n int) string {
			return "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n    - args: [" + strings.Repeat("1,", n) + "]"
		})},

		"Terraform size":    {4 << 20, 4<<20 + 1, "4 MiB", sized("x/main.tf", publicDatabase)},
		"Terraform nesting": {990, 100_000, "1000", file("x/main.tf", func(n int) string { return database(nestedIn(n, "(", "true", ")")) })},
		"Terraform references": {450, 1001, "1000", file("x/main.tf", func(n int) string {
			return database(fmt.Sprint("local.a", n)) + "locals {\n  a0 = true\n" + numbered(n, "  a^ = local.a@\n") + "}\n"
		})},
		"Terraform tokens": {499_000, 2_000_000, "1000000 words", file("x/main.tf", func(n int) string {
			return "locals {\n  a = [" + strings.Repeat("1,", n) + "]\n}\n"
		})},
		"jsondecode": {1000, 7_000_000, "1000000", decoded("jsondecode")},
		"yamldecode": {1000, 7_000_000, "1000000", decoded("yamldecode")},
		"Terraform heredoc": {10_000, 20_001, "20000 lines", file("x/main.tf", func(n int) string {
			return database("<<E\n" + strings.Repeat("a\n", n) + "E")
		})},
		"Terraform heredoc of long lines": {1000, 1001, "1 MiB", file("x/main.tf", func(n int) string {
			return database("<<E\n" + strings.Repeat(strings.Repeat("a", 1100)+"\n", n) + "E")
		})},
		"Terraform string in JSON": {10_000, 20_002, "20000 lines", file("x/main.tf.json", func(n int) string {
			return `{"locals": {"a": "${1}` + strings.Repeat(`a\n`, n) + `"}}`
		})},
		"count": {10_000, 2_000_000_000, "10000", filled("x/main.tf", "resource \"aws_sqs_queue\" \"a\" {\n  count = %d\n}\n")},
		"for_each": {10_000, 10_001, "10000", file("x/main.tf", func(n int) string {
			return "resource \"aws_sqs_queue\" \"a\" {\n  for_each = {\n" + numbered(n, "    k@ = 1\n") + "  }\n}\n"
		})},
		"instances in all": {9, 10_000, "100000", func(p *project, n int) {
			p.write("x/main.tf", fmt.Sprintf("module \"a\" {\n  source = \"./a\"\n  count = %d\n}\n", n))
			p.write("x/a/main.tf", "resource \"aws_sqs_queue\" \"a\" {\n  count = 10000\n}\n")
		}},
		"module depth": {32, 33, "32", func(p *project, n int) {
			for i := range n {
				p.write(fmt.Sprintf("x/m%d/main.tf", i), fmt.Sprintf("module \"a\" {\n  source = \"../m%d\"\n}\n", i+1))
			}
			p.write(fmt.Sprintf("x/m%d/main.tf", n), publicDatabase)
		}},
		"Terraform value": {18, 60, "1000000", file("x/main.tf", func(n int) string {
			return database(fmt.Sprintf("length(local.a%d) > 0", n)) + "locals {\n  a0 = [1]\n" + numbered(n, "  a^ = concat(local.a@, local.a@)\n") + "}\n"
		})},
		"Terraform steps": {50, 1000, "5000000", filled("x/main.tf",
			database("length([for a in local.a : length([for b in local.a : length([for c in local.a : c if false])])]) > 0")+"locals {\n  a = range(%d)\n}\n")},

		"template output": {15, 33, "32 MiB", chart("{{ range until %d }}\n  k{{ . }}: {{ repeat 1000000 \"x\" }}\n{{ end }}")},
		"template steps":  {300, 100_000, "1000000", chart("{{ $a := until %d }}{{ range $a }}{{ range $a }}{{ end }}{{ end }}")},
		"template nesting": {95, 101, "100 levels", chart(
			`{{ define "a" }}{{ if gt (int .) 0 }}{{ include "a" (sub . 1) }}{{ end }}{{ end }}{{ include "a" %d }}`)},
		"template actions": {20_000, 20_001, "20000", func(p *project, n int) { p.writeChart(limitsConfigMap + numbered(n, "  k@: a{{ 1 }}\n")) }},
		"fromYaml": {1000, 7_000_000, "1000000 keys and values", func(p *project, n int) {
			p.writeChart(limitsConfigMap + `  a: "{{ len (.Files.Get "a.txt" | fromYaml) }}"`)
			p.write("x/a.txt", "a: ["+strings.Repeat("1,", n)+"1]")
		}},
		"chart size": {1, 2, "32 MiB", func(p *project, n int) {
			p.writeChart(limitsConfigMap + `  a: "{{ len .Files }}"`)
			for i := range n {
				p.write(fmt.Sprint("x/data", i), strings.Repeat("\x00", 31<<20))
			}
		}},
		"subcharts": {499, 500, "500", func(p *project, n int) {
			p.write("x/Chart.yaml", limitsChart+"dependencies:\n"+numbered(n, "  - {name: a, alias: a@}\n"))
			p.write("x/charts/a/Chart.yaml", limitsChart)
		}},
		"overlay": {10, 40, "20000", func(p *project, n int) {
			for i := range n {
				p.write(fmt.Sprintf("x/%d/kustomization.yaml", i), fmt.Sprintf("resources: [../%[1]da, ../%[1]db]\n", i))
				for _, side := range []string{"a", "b"} {
					p.write(fmt.Sprintf("x/%d%s/kustomization.yaml", i, side), fmt.Sprintf("namePrefix: %s\nresources: [../%d]\n", side, i+1))
				}
			}
			p.write(fmt.Sprintf("x/%d/kustomization.yaml", n), "configMapGenerator: [{name: a}]\n")
		}},
		"patches that name their target": {5000, 50_001, "50000 objects", patched("{name: a@}")},
		"patches for any target":         {990, 1001, "1000000 tries", patched("{version: v2}")},
		"patches for one object":         {1000, 1001, "1000 patches", patched("{name: a0}")},
		"patches for all objects":        {440, 450, "200000 changes", patched("{version: v1}")},

		"workflow size": {512 << 10, 512<<10 + 1, "512 KiB", sized(workflow, limitsWorkflow+"make\n")},
		"workflow value": {64 << 10, 64<<10 + 2, "64 KiB", file(workflow, func(n int) string {
			return limitsWorkflow + strings.Repeat("a;", n/2)
		})},
		"Dockerfile size":   {1 << 20, 1<<20 + 1, "1 MiB", sized("x/Dockerfile", "FROM debian:13\n")},
		"Dockerfile stages": {499, 500, "500", file("x/Dockerfile", func(n int) string { return "FROM debian:13 AS s0\n" + numbered(n, "FROM s@ AS s^\n") })},
		"Python size":       {4 << 20, 4<<20 + 1, "4 MiB", sized("x.py", "import os\n")},
		"Python nesting":    {1900, 2001, "2000", file("x.py", func(n int) string { return "a = b" + strings.Repeat(".c", n) + "\n" })},
		"Python tokens":     {499_000, 2_000_000, "1000000 words", file("x.py", func(n int) string { return "a = [" + strings.Repeat("1,", n) + "]\n" })},
		"PromQL size": {4000, 4100, "16 KiB", file("x.yaml", func(n int) string {
			return "groups:\n  - name: a\n    rules:\n      - record: a:b\n        expr: a" + strings.Repeat(" + a", n)
		})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			below, past := newProject(t, nil), newProject(t, nil)
			c.build(below, c.below)
			equal(t, "unchecked below the limit", below.auditCapped(), "")
			c.build(past, c.past)
			contains(t, past.auditCapped(), c.refusal)
		})
	}
}

func TestALongChainOfAttributesStaysUnderTheCap(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"x/main.tf": strings.Replace(publicDatabase, "true", "var"+strings.Repeat(".a", 200_000), 1)})
	equal(t, "unchecked", p.auditCapped(), "")
}

func TestLoopsEnd(t *testing.T) {
	t.Parallel()
	chart := func(template string) func(*project) { return func(p *project) { p.writeChart(template) } }
	for name, c := range map[string]struct {
		refusal string
		build   func(*project)
	}{
		"links to each other": {"links", func(p *project) { p.link("a.tf", "b.tf"); p.link("b.tf", "a.tf"); p.link("up", ".") }},
		"links in a chart": {"links", func(p *project) {
			p.writeChart(limitsConfigMap)
			for i := range 10 {
				p.link(fmt.Sprint("x/templates/", i), "..")
			}
		}},
		"links between modules": {"250 modules", func(p *project) {
			p.write("x/main.tf", numbered(10, "module \"m@\" {\n  source = \"./l@\"\n}\n"))
			for i := range 10 {
				p.link(fmt.Sprint("x/l", i), ".")
			}
		}},
		"links between overlays": {"1000 kustomizations", func(p *project) {
			p.write("x/kustomization.yaml", "resources:\n"+numbered(10, "  - l@\n"))
			for i := range 10 {
				p.link(fmt.Sprint("x/l", i), ".")
			}
		}},
		"a module that calls itself": {"calls itself", func(p *project) { p.write("x/main.tf", numbered(10, "module \"m@\" {\n  source = \"./\"\n}\n")) }},
		"modules that call each other": {"calls itself", func(p *project) {
			p.write("x/a/main.tf", numbered(10, "module \"m@\" {\n  source = \"../b\"\n}\n"))
			p.write("x/b/main.tf", numbered(10, "module \"m@\" {\n  source = \"../a\"\n}\n"))
		}},
		"a file that renders itself": {"limit", func(p *project) {
			p.write("x/main.tf", strings.Replace(publicDatabase, "true", `templatefile("a.tftpl", {})`, 1))
			p.write("x/a.tftpl", strings.Repeat(`${templatefile("a.tftpl", {})}`, 2))
		}},
		"an overlay that includes itself": {"end the loop", func(p *project) { p.write("x/kustomization.yaml", "resources: [., ../x]\n") }},
		"a chart that depends on itself": {"500", func(p *project) {
			p.write("x/Chart.yaml", limitsChart+"dependencies: [{name: a, repository: 'file://.'}]\n")
		}},
		"an include of itself":     {"100 levels", chart(`{{ define "a" }}{{ include "a" . }}{{ include "a" . }}{{ end }}{{ include "a" . }}`)},
		"a template of itself":     {"100 levels", chart(`{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" . }}`)},
		"a tpl of itself":          {"100 levels", chart(`{{ $_ := set . "t" "{{ tpl .t . }}" }}{{ tpl .t . }}`)},
		"a map that holds itself":  {"100 levels", chart(`{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ toYaml $a }}`)},
		"a range without end":      {"1000000", chart(`{{ range 9000000000000000000 }}{{ end }}`)},
		"a list without end":       {"32 MiB", chart(`{{ until 9000000000 }}`)},
		"a text that doubles":      {"32 MiB", chart(`{{ $a := "x" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}`)},
		"a step that wraps around": {"32 MiB", chart(`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			c.build(p)
			contains(t, p.auditCapped(), c.refusal)
		})
	}
}
