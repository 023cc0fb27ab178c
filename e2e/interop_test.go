//go:build integration

package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// installedWith returns a path in the folder where a program of .ci/needs/mcp.sh was installed.
func installedWith(t *testing.T, program, path string) string {
	t.Helper()
	found, err := exec.LookPath(program)
	must(t, err)
	return filepath.Join(filepath.Dir(found), "..", path)
}

func TestTheTypeScriptAndPythonSDKsCallTools(t *testing.T) {
	p := newProject(t, map[string]string{"main.tf": publicDatabase})
	p.env = []string{"BELAY_TOKEN=" + sharedToken, "NODE_PATH=" + installedWith(t, "conformance", "lib/node_modules")}
	python, scripts := installedWith(t, "mcp", "bin/python"), must2(filepath.Abs("testdata/sdk"))
	tools := len(decode[[]any](t, p.belay("tools", "--format", "json").stdout))
	for _, target := range []string{binary, p.serveHTTP().url + "/mcp"} {
		for _, c := range []struct{ program, script, mode, revision string }{
			{"node", "call.cjs", "1", ""}, // it does not tell the revision
			{"node", "call.cjs", "2", currentRevision},
			{python, "call.py", "auto", currentRevision},
			{python, "call.py", "legacy", previousRevision},
		} {
			name, out := c.script+" "+c.mode+" "+target, p.exec("", c.program, filepath.Join(scripts, c.script), c.mode, target)
			if out.status != 0 {
				t.Fatalf("%s: %s", name, out.stderr)
			}
			got := decode[struct {
				Revision, Generated string
				Tools               int
				Audit               report
				Refused             bool
			}](t, out.stdout)
			equal(t, name, []any{got.Revision, got.Audit.places(rdsPublic), got.Refused}, []any{c.revision, []string{"main.tf:2"}, true})
			contains(t, got.Generated, "package-ecosystem")
			if target == binary { // over HTTP, the tools that change what other callers get are off
				equal(t, name+": tools", got.Tools, tools)
			}
		}
	}
}

// The whole suite runs. A check may fail only for want of the suite's own fixtures, or of a feature that Belay does not declare.
func TestTheOfficialConformanceSuite(t *testing.T) {
	needsFixture := regexp.MustCompile(`unknown (tool|prompt) "test_|^Not testable: |^Tool 'json_schema_2020_12_tool' not found|^Failed: Resource not found$|` +
		`method not found: "(completion/complete|resources/subscribe)"|^Expected InputRequiredResult with|could not get initial InputRequiredResult`)
	const common = " tools-list prompts-list dns-rebinding-protection"
	for revision, applicable := range map[string]string{
		currentRevision:  "server-stateless caching http-header-validation server-sse-multiple-streams" + common,
		previousRevision: "server-initialize ping logging-set-level" + common,
	} {
		p := newProject(t, nil)
		out := p.exec("", "conformance", "server", "--url", p.serveHTTP("--rate-limit", "0").url+"/mcp", "--suite", "all", "--spec-version", revision, "--output-dir", p.dir)
		passed := map[string]int{}
		for _, file := range must2(filepath.Glob(p.path("*/checks.json"))) {
			scenario := regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
			for _, c := range decode[[]struct{ ID, Status, ErrorMessage string }](t, string(must2(os.ReadFile(file)))) {
				switch {
				case c.Status == "SUCCESS":
					passed[scenario]++
				case c.Status == "FAILURE" && !needsFixture.MatchString(c.ErrorMessage), c.Status == "WARNING" && strings.Contains(applicable, scenario):
					t.Errorf("%s: %s: %s: %s", revision, scenario, c.ID, c.ErrorMessage)
				}
			}
		}
		for _, scenario := range strings.Fields(applicable) {
			if passed[scenario] < 2 { // one check of each scenario only validates the messages
				t.Errorf("%s: %s did not pass:\n%.2000s", revision, scenario, cmp.Or(out.stderr, out.stdout))
			}
		}
	}
}
