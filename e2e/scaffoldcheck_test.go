//go:build integration

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/scaffold/scaffoldtest"
)

// generated calls a tool with every combination of some matrices, and returns the texts of those calls that it accepts.
func generated(p *project, tool string, matrices ...map[string][]any) map[string]string {
	session, texts := p.serve(), map[string]string{}
	for _, matrix := range matrices {
		for _, arguments := range scaffoldtest.Matrix(matrix) {
			if text, result := call(p.t, session, tool, arguments); !result.IsError {
				texts[text] = arguments
			}
		}
	}
	if len(texts) < 30 {
		p.t.Fatalf("%s gave only %d texts", tool, len(texts))
	}
	return texts
}

// pipelineMatrices crosses the types with the deployments, and with each other option.
func pipelineMatrices(typeArgument string, types []any, own map[string][]any) []map[string][]any {
	matrices := []map[string][]any{{typeArgument: types, "kubernetes": {false, true}, "k8s_method": {"kubectl", "kustomize", "argocd", "flux"}, "branches": {nil, "main,release/*"}}}
	own["languages"] = []any{"javascript", "python,typescript,go,java,rust"}
	own["registry"] = []any{"docker.io", "registry.example.com:5000/team"}
	own["container_image"] = []any{"ghcr.io/acme/tools@sha256:" + strings.Repeat("a", 64)}
	for name, values := range own {
		matrices = append(matrices, map[string][]any{typeArgument: types, name: values})
	}
	return append(matrices, map[string][]any{"languages": {"python,typescript,java"}, "package_manager": {"uv,pnpm,gradle", "poetry,yarn"}})
}

// saveAll writes each text to a numbered file, and returns the files' names.
func saveAll(p *project, format string, texts map[string]string) []string {
	var names []string
	for i, text := range slices.Sorted(maps.Keys(texts)) {
		names = append(names, fmt.Sprintf(format, i))
		p.write(names[i], text)
	}
	return names
}

func (p *project) mustPass(program string, args ...string) string {
	p.t.Helper()
	out := p.exec("", program, args...)
	if out.status != 0 {
		p.t.Fatalf("%s: status %d\n%.6000s%.3000s", program, out.status, out.stdout, out.stderr)
	}
	return out.stdout
}

func TestWorkflowsPassActionlintAndZizmor(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	texts := generated(p, "generate_github_actions_workflow", pipelineMatrices("workflow_type", []any{"build", "test", "deploy", "complete", "reusable", "security"}, map[string][]any{
		"matrix": {true}, "security_scans": {"gitleaks,semgrep,trivy,checkov,codeql"},
		"deploy_target": {"vercel", "cloudflare-workers", "cloudflare-pages", "netlify", "render", "github-pages"},
	})...)
	names := saveAll(p, ".github/workflows/%d.yml", texts)
	p.mustPass("shellcheck", "--version") // actionlint is silent without it
	p.mustPass("actionlint", names...)
	p.mustPass("zizmor", "--offline", "--no-progress", ".github/workflows")
	equal(t, "audit", p.audit("--fail-on-unchecked").Findings, []finding{})
}

func TestAKitPassesTheCheckovJobThatGatesIt(t *testing.T) {
	t.Parallel()
	p := helloProject(t, "go")
	p.scaffold("all")
	_, flags, _ := strings.Cut(p.scaffold("gha", "--security-scans", "checkov", "--dry-run").stdout, " --directory ")
	flags, _, _ = strings.Cut(flags, "\n")
	contains(t, p.mustPass("checkov", strings.Fields("--skip-download --directory "+flags)...), "kubernetes scan results", "Failed checks: 0")
}

func TestGitLabAcceptsItsPipelines(t *testing.T) {
	t.Parallel()
	p := helloProject(t, "go")
	texts := generated(p, "generate_gitlab_ci_pipeline", pipelineMatrices("pipeline_type", []any{"build", "test", "deploy", "complete"}, map[string][]any{})...)
	p.mustPass("check-jsonschema", append([]string{"--builtin-schema", "vendor.gitlab-ci"}, saveAll(p, "pipelines/%d.yml", texts)...)...)

	p.scaffold("all", "--ci", "gitlab")
	p.git("init", "-q", "-b", "main")
	p.git("add", ".")
	p.git("commit", "-qm", "hello")
	r := newRunner(p, false)
	contains(t, r.mustRun(p.dir, "gitlab-ci-local --list"), "test:go", "build:go", "deploy:kubernetes")
	// Its shell executor would name a folder that exists only in a container.
	contains(t, r.mustRun(p.dir, `gitlab-ci-local --force-shell-executor --shell-isolation --variable CI_PROJECT_DIR="$DIR" test:go build:go`, "DIR="+t.TempDir()+"/hello"), "ok  \texample.com/acme/hello")
	if jobs := r.mustRun(p.dir, "git switch -qc topic && gitlab-ci-local --list --variable CI_PIPELINE_SOURCE=merge_request_event"); strings.Contains(jobs, "deploy:") {
		t.Errorf("a merge request deploys:\n%s", jobs)
	}
}

// jenkinsReader runs each Jenkinsfile with steps that do nothing, and saves its shell scripts as Groovy has read them.
const jenkinsReader = `
abstract class Steps extends Script {
    def env = [WORKSPACE_TMP: '/w@tmp'], params = [:], currentBuild = [:], any = null, scripts = []
    def sh(String script) { scripts << script }
    def methodMissing(String name, arguments) { arguments.findAll { it instanceof Closure }.each { it() } }
}
def config = new org.codehaus.groovy.control.CompilerConfiguration(scriptBaseClass: 'Steps')
def shell = new GroovyShell(Steps.classLoader, new Binding(), config)
args.each { name ->
    def pipeline = shell.parse(new File(name))
    pipeline.run()
    new File(name + '.sh').text = '#!/bin/sh\n' + pipeline.scripts*.stripIndent().join('\n') + '\n'
}
`

func TestGroovyRunsTheJenkinsfiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"read.groovy": jenkinsReader})
	texts := generated(p, "generate_jenkins_pipeline", pipelineMatrices("pipeline_type", []any{"build", "test", "deploy", "complete", "parameterized"}, map[string][]any{
		"parameters": {true}, "scm": {"svn", "none"},
	})...)
	p.scaffold("gha", "--name", "my-app", "--languages", "python,typescript", "--kubernetes")
	p.scaffold("jenkins", "--name", "my-app", "--languages", "python,typescript", "--kubernetes")
	p.mustPass("groovy", slices.Concat([]string{"read.groovy", "Jenkinsfile"}, saveAll(p, "j%d", texts))...)
	scripts, err := filepath.Glob(p.path("*.sh"))
	must(t, err)
	p.mustPass("shellcheck", append([]string{"--severity", "warning"}, scripts...)...)

	// What Groovy hands to the shell is what the workflow runs, which other tests execute.
	unindented := func(script string) string { return strings.Join(strings.Fields(script), " ") }
	for _, job := range workflowJobs(t, p.read(".github/workflows/my-app-complete.yml")) {
		for _, step := range job.Steps {
			if script := step.Run[max(0, strings.Index(step.Run, `PATH="`)):]; !strings.Contains(script, "docker") {
				contains(t, unindented(p.read("Jenkinsfile.sh")), unindented(script))
			}
		}
	}
}
