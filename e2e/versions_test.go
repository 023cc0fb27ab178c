package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func versionInUse(t *testing.T, session *mcp.ClientSession, tool string) string {
	t.Helper()
	text, _ := call(t, session, "get_version_config", `{}`)
	config := decode[struct {
		Current map[string]string `json:"current_versions"`
		Sources map[string]string
	}](t, text)
	return config.Current[tool] + " from " + config.Sources[tool]
}

func TestVersionToolsHaveTheKeysOfDevOpsOS(t *testing.T) {
	session := newProject(t, map[string]string{".python-version": "3.8.4\r\n"}).serve()
	for _, c := range []struct{ tool, arguments, keys, part string }{
		{"get_version_config", `{"tools": "Python, node"}`, "current_versions tools_info", `"status": "eol"`},
		{"check_version_updates", `{"tools": ""}`, "available_updates not_judged security_updates summary", `"tools_checked": 12`},
		{"suggest_versions", `{"prefer_lts": "true"}`, "current_versions recommendations strategy suggested_versions", `"strategy": "lts"`},
		{"check_security_issues", `{"tools": "python"}`, "current_versions not_judged scope security_assessment summary", "does not look up CVEs"},
		{"update_versions", `{"versions_json": "{\"python\": 3.13}"}`, "errors new_versions success updates", ".python-version gives 3.8.4"},
	} {
		text, result := call(t, session, c.tool, c.arguments)
		want := append(strings.Fields(c.keys), "release_data", "sources", "unchecked")
		equal(t, c.tool, slices.Sorted(maps.Keys(decode[map[string]any](t, text))), slices.Sorted(slices.Values(want)))
		equal(t, c.tool, result.StructuredContent, any(map[string]any{"result": text}))
		contains(t, text, c.part)
	}
	text, result := call(t, session, "get_version_config", `{"tools": "perl"}`)
	equal(t, "an unknown tool is an error", result.IsError, true)
	contains(t, text, "python, java, node")
}

func TestPinnedVersionsPersistAndFeedTheGenerators(t *testing.T) {
	p := newProject(t, nil)
	first := p.serve()
	call(t, first, "update_versions", `{"versions_json": "{\"python\": \"3.13.2\"}"}`)
	text, result := call(t, first, "update_versions", `{"versions_json": "{\"python\": \"3.14\", \"node\": \"$(id)\"}"}`)
	equal(t, "a bad version is an error", result.IsError, true)
	contains(t, text, "nothing was changed")
	must(t, first.Close())

	session := p.serve()
	equal(t, "after a restart", versionInUse(t, session, "python"), "3.13.2 from pin")
	for _, generator := range []string{"scaffold_devcontainer", "generate_github_actions_workflow", "generate_gitlab_ci_pipeline"} {
		text, _ := call(t, session, generator, `{}`)
		contains(t, text, "3.13.2")
	}
	p.write(".python-version", "3.11\n")
	equal(t, "with the project's own", versionInUse(t, session, "python"), "3.11 from .python-version")
	equal(t, "scaffold", p.belay("scaffold", "devcontainer", "--code-analysis", "pylint").status, 0)
	contains(t, p.read(".devcontainer/devcontainer.json"), `"version": "3.11"`, "pylint")
}

func TestOneHTTPCallerChangesEveryonesVersionsOnlyIfAllowed(t *testing.T) {
	p := newProject(t, nil)
	pin := callParams("update_versions", `{"versions_json": "{\"node\": \"24\"}"}`)
	for _, c := range []struct{ flags, want string }{
		{"", "22 from default"},
		{"--allow-tools get_version_config,update_versions", "24 from pin"},
	} {
		s := p.serveHTTP(strings.Fields(c.flags)...)
		_, err := s.client("", "").CallTool(t.Context(), pin)
		equal(t, c.flags+": refused", err != nil, c.flags == "")
		equal(t, c.flags+": another caller's version", versionInUse(t, s.client("", ""), "node"), c.want)
	}
}

func TestUpdateVersionsIsTheOneScaffoldToolThatWrites(t *testing.T) {
	var writers []string
	for _, tool := range must2(newProject(t, nil).serve("--toolsets", "scaffold").ListTools(t.Context(), nil)).Tools {
		if !tool.Annotations.ReadOnlyHint {
			writers = append(writers, tool.Name)
		}
	}
	equal(t, "tools that write", writers, []string{"update_versions"})
}

func TestDevToolsReadOnlyTheRootAndRegisteredProjects(t *testing.T) {
	files := map[string]string{".python-version": "3.11.9\n", "shop.go": "package shop\n"}
	p, registered, other := newProject(t, nil), newProject(t, files), newProject(t, files)
	home := &project{t: t, dir: p.home}
	home.write("registry.json", `{"projects": [{"name": "shop", "path": `+encode(t, registered.dir)+`}]}`)
	session := p.serve("--registry", home.path("registry.json"))
	for _, c := range []struct{ tool, more, want string }{
		{"get_version_config", "", "3.11.9"},
		{"scaffold_devcontainer", "", "3.11.9"},
		{"generate_unittest_config", `, "languages": "go"`, "package shop"},
	} {
		text, _ := call(t, session, c.tool, `{"path": `+encode(t, registered.dir)+c.more+`}`)
		contains(t, text, c.want)
		text, _ = call(t, session, c.tool, `{"path": `+encode(t, other.dir)+c.more+`}`)
		contains(t, text, "outside")
	}
}
