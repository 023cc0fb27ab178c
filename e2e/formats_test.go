package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

var everyFormat = []string{"text", "json", "sarif", "github", "markdown", "html"}

// validSARIF checks a log, as it was printed, against the OASIS schema, and returns its run.
// The schema is the copy in go-sarif's source: that package's Validate would check only what it decoded.
func validSARIF(t *testing.T, text string) *sarif.Run {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	must(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	must(t, err)
	published := decode[map[string]any](t, string(source[bytes.IndexByte(source, '`')+1:bytes.LastIndexByte(source, '`')]))
	log := decode[map[string]any](t, text)
	equal(t, "$schema", log["$schema"], published["id"])

	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("sarif.json", published))
	schema, err := compiler.Compile("sarif.json")
	must(t, err)
	must(t, schema.Validate(log))
	if log["surplus"] = true; schema.Validate(log) == nil {
		t.Fatal("the schema accepts anything")
	}
	return decode[sarif.Report](t, text).Runs[0]
}

func TestSARIFHoldsWhatJSONDoes(t *testing.T) {
	files, _ := mendable()
	files["vpc/main.tf"] = unpinnedModule
	p := newProject(t, files)
	out, want := p.belay("audit", "--format", "sarif"), p.audit()
	equal(t, "status", out.status, 1)
	equal(t, "a second run", p.belay("audit", "--format", "sarif").stdout, out.stdout)
	run := validSARIF(t, out.stdout)
	if len(run.Results) != len(want.Findings) || len(run.Results) < 5 {
		t.Fatalf("%d results for %d findings", len(run.Results), len(want.Findings))
	}
	for i, f := range want.Findings {
		result := run.Results[i]
		at, rule := result.Locations[0].PhysicalLocation, run.Tool.Driver.Rules[result.RuleIndex]
		file, err := url.PathUnescape(*at.ArtifactLocation.URI)
		must(t, err)
		level := map[string]string{"low": "note", "medium": "warning", "high": "error", "critical": "error"}[f.Severity]
		equal(t, "result",
			[]any{*result.RuleID, *rule.ID, result.Level, file, *at.Region.StartLine, *at.Region.StartColumn, *at.Region.EndLine, *at.Region.EndColumn, result.PartialFingerprints["belay/v1"], len(result.Fixes) > 0},
			[]any{f.Rule, f.Rule, level, f.File, f.Line, f.Column, f.EndLine, f.EndColumn, f.Fingerprint, f.Fixable})
		equal(t, "the rule is explained", *rule.FullDescription.Text != "" && *rule.Help.Text != "", true)
	}
	contains(t, out.stdout, "my%20pods/caf%C3%A9.yaml")
	contains(t, *run.Invocations[0].ToolExecutionNotifications[0].Message.Text, want.Unchecked[0].Reason)
	equal(t, "results of a clean audit", validSARIF(t, newProject(t, nil).belay("audit", "--format", "sarif").stdout).Results, []*sarif.Result{})
}

func TestSARIFFixesGiveTheFixedFiles(t *testing.T) {
	before, after := mendable()
	for name, save := range savings() {
		p := newProject(t, saved(before, save))
		for range 2 { // the pod's second fault shows once the first is mended
			edits := map[string][]textEdit{}
			for _, result := range validSARIF(t, p.belay("audit", "--format", "sarif").stdout).Results {
				for _, fix := range result.Fixes {
					file, err := url.PathUnescape(*fix.ArtifactChanges[0].ArtifactLocation.URI)
					must(t, err)
					for _, r := range fix.ArtifactChanges[0].Replacements {
						at := r.DeletedRegion
						edits[file] = append(edits[file], textEdit{*at.StartLine, *at.StartColumn, *at.EndLine, *at.EndColumn, "", *r.InsertedContent.Text})
					}
				}
			}
			for file := range edits {
				p.write(file, edited(p.read(file), edits[file]))
			}
		}
		equal(t, name, p.contents(), saved(after, save))
	}
}

func TestGitHubAnnotations(t *testing.T) {
	p := newHistory(t, map[string]string{"infra/a/main.tf": unpinnedModule, "infra/b,100%/main.tf": openDatabase("orders")})
	lines := strings.Split(p.in("infra").belay("audit", "--format", "github", "--severity", "medium").stdout, "\n")
	starts := []string{
		"::error file=infra/b%2C100%25/main.tf,line=2,endLine=2,col=25,endColumn=29,title=tf-aws-rds-public (high)::infra/b,100%25/main.tf:2: ",
		"::warning file=infra/a/main.tf,line=2,",
		"::warning file=infra/a/main.tf,title=Not checked::",
	}
	for _, start := range starts {
		i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) })
		if i < 0 {
			t.Fatalf("want %q next in %q", start, lines)
		}
		lines = lines[i+1:]
	}
	contains(t, lines[0], " findings in 2 files")
	for _, format := range []string{"sarif", "markdown"} {
		contains(t, p.in("infra").belay("audit", "--format", format).stdout, "infra/a/main.tf")
	}
}

// markup is text that each format would act on, if it did not keep it text.
const markup = "</pre></script><img src=x onerror=document.title=1> [a](x) ![b](y) @octocat #12 www.example.com *c* ``` | {0} %0A :tada:"

// markedUp holds files that put markup and control codes in a path, a resource, a message, an excerpt and an unchecked reason.
func markedUp() map[string]string {
	quoted := markup + `\u001b[2J\u202e\n::error::forged`
	return map[string]string{
		"<b>`x`&[y](z)\x1b[31m/main.tf": "module \"m\" {\n  source = \"" + quoted + "\"\n}\n",
		"pod.yaml": fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: \"%s\"}\nspec:\n  hostPID: true # %s \u202e\n  containers: [{name: \"%[1]s\", image: a}]\n",
			quoted, markup),
		"main.tf": strings.Replace(publicDatabase, "true", "true # \x1b]0;title\a\r::error::forged "+markup, 1),
	}
}

// outline returns the names of the elements in a page, and its text outside and inside code.
func outline(t *testing.T, page string) (elements []string, prose, code string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	must(t, err)
	names := map[string]bool{}
	for n := range root.Descendants() {
		switch {
		case n.Type == html.ElementNode:
			names[n.Data] = true
		case n.Type == html.TextNode && n.Parent.Data == "code":
			code += n.Data + "\n"
		case n.Type == html.TextNode:
			prose += n.Data + "\n"
		}
	}
	return slices.Sorted(maps.Keys(names)), prose, code
}

func TestTextFromFilesStaysText(t *testing.T) {
	p := newProject(t, markedUp())
	printed := map[string]string{}
	for _, format := range everyFormat {
		printed[format] = p.belay("audit", "--format", format, "--show-unchecked").stdout
		contains(t, printed[format], "@octocat")
		for _, code := range []string{"\x1b", "\a", "\r", "\u202e", `\u001b[31m`, "\n::error::forged"} {
			if strings.Contains(printed[format], code) {
				t.Errorf("%s holds %q", format, code)
			}
		}
	}

	for _, result := range validSARIF(t, printed["sarif"]).Results {
		if text := *result.Message.Text; strings.Contains(text, "@octocat") {
			contains(t, text, `\[a\](x)`, "{{0}}")
		}
	}
	contains(t, printed["github"], "%250A")

	var rendered strings.Builder
	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	must(t, forge.Convert([]byte(printed["markdown"]), &rendered))
	elements, prose, code := outline(t, rendered.String())
	ours := strings.Fields("body code details h2 h3 head html li p pre strong summary table tbody td th thead tr ul")
	equal(t, "elements that a file made in Markdown", slices.DeleteFunc(elements, func(name string) bool { return slices.Contains(ours, name) }), []string{})
	contains(t, code, markup, "<b>`x`&[y](z)/main.tf")
	if strings.ContainsAny(prose, "@#`<") || strings.Contains(prose, ":tada:") {
		t.Errorf("a forge would act on this text:\n%s", prose)
	}

	elements, prose, code = outline(t, printed["html"])
	equal(t, "an image in HTML", slices.Contains(elements, "img"), false)
	contains(t, prose, markup)
	contains(t, code, markup, "<b>`x`&[y](z)/main.tf")
}

func TestMarkdownFoldsALongResult(t *testing.T) {
	p := newProject(t, nil)
	equal(t, "a clean audit", p.belay("audit", "--format", "markdown").stdout, "## Belay\n\nNo findings in 0 files.\n")
	for i := 1; i <= 11; i++ {
		p.write(fmt.Sprint(i, ".tf"), openDatabase(fmt.Sprint("db", i)))
		if i >= 10 {
			out := p.belay("audit", "--format", "markdown", "--severity", "high").stdout
			equal(t, "findings", strings.Count(out, "publicly_accessible = true"), i)
			contains(t, out, "Set `publicly_accessible = false`, and")
			equal(t, "folded", strings.Contains(out, "| `tf-aws-rds-public` | 11 |\n\n<details>"), i > 10)
		}
	}
}

func TestNoOutputHoldsASecret(t *testing.T) {
	// They are put together here, so that this file holds none.
	password, token, key := "Vq7"+"mZp2xKw9Lr4t", "ghp_"+"R8kT2mWq9ZxV4bN7cJ5hL3dF6sA1pY0uE2gK", "MIIEowIBAAKCAQEA"+"x7Qm2Zr9Lw4Kp8Vt3Nc6Hb1Jd5Fs0GyUeTaXiOqWzRlMnBvC"
	files := map[string]string{
		"near.tf":   "resource \"aws_db_instance\" \"a\" {\n  password = \"" + password + "\"\n  publicly_accessible = true\n  engine = \"mysql\"\n}\n",
		"before.tf": "resource \"aws_db_instance\" \"b\" {\n  publicly_accessible = true\n  password = \"" + password + "\" # belay:ignore secret-hardcoded it is a test\n}\n",
		"key.tf": "resource \"aws_db_instance\" \"c\" {\n  name = <<-EOT\n    -----BEGIN RSA PRIVATE" + " KEY-----\n    " + key +
			"\n    -----END RSA PRIVATE KEY-----\n  EOT\n  publicly_accessible = true\n}\n",
		"module.tf":  "module \"m\" {\n  source = \"git::https://ci:" + password + "@git.example.com/m.git\"\n}\n",
		"Dockerfile": "FROM debian:12\nMAINTAINER " + token + "\nRUN curl -k -u ci:" + token + " https://example.com/a\nUSER 1\n",
		"pod.yaml":   "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    env:\n    - name: DB_PASSWORD\n      value: " + password + "\n    image: a\n",
	}
	p := newProject(t, files)
	patch := p.belay("audit", "--diff", "--unsafe-fixes")
	tool, _ := call(t, p.serve(), "audit", `{}`)
	p.belay("audit", "--write-baseline", filepath.Join(p.home, "base.json"))
	baseline, err := os.ReadFile(filepath.Join(p.home, "base.json"))
	must(t, err)
	printed := map[string]string{"patch": patch.stdout + patch.stderr, "tool": tool, "baseline": string(baseline)}
	for _, format := range everyFormat {
		out := p.belay("audit", "--format", format, "--show-unchecked")
		printed[format] = out.stdout + out.stderr
	}
	for name, text := range printed {
		contains(t, text, "near.tf")
		for _, secret := range []string{password, token, key} {
			if strings.Contains(text, secret[4:12]) || strings.Contains(text, secret[len(secret)-8:]) {
				t.Errorf("%s shows %s", name, secret)
			}
		}
	}
	for _, f := range p.audit().Findings {
		if f.Rule == "docker-maintainer" && f.Fixable {
			t.Error("a fix that quotes a secret is offered")
		}
	}

	contains(t, patch.stderr, "Not fixed: before.tf: the patch for tf-aws-rds-public in aws_db_instance.b would show a secret")
	p.apply(patch.stdout)
	equal(t, "after the patch", p.audit().places(rdsPublic), []string{"before.tf:2"})
	equal(t, "after --fix", p.audit("--fix", "--unsafe-fixes").places(rdsPublic), nil)
	contains(t, p.read("before.tf"), password)
}
