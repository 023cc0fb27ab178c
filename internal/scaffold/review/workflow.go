// Package review says what a repository and its workflows have, what they lack, and which generator would add it.
package review

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"belay/internal/audit"
	"belay/internal/audit/engine"
	"belay/internal/tree"
)

// The limits on a workflow.
const (
	MaxWorkflowSize = 100_000
	MaxAliases      = 100
)

// Call is a call to make next. Tool is nil for a change that no tool makes.
type Call struct {
	Tool      *string        `json:"tool"`
	Arguments map[string]any `json:"arguments"`
	Why       string         `json:"why"`
}

func call(tool, why string, arguments map[string]any) Call { return Call{&tool, arguments, why} }

// Coverage is what a workflow does, and what is wrong with it.
type Coverage struct {
	// Covers maps each capability that it has to the jobs that give it.
	Covers    map[string][]string `json:"covers"`
	Missing   []string            `json:"missing"`
	Findings  []Finding           `json:"findings"`
	Unchecked []string            `json:"unchecked"`
}

// Workflow is the result of audit_github_workflow.
type Workflow struct {
	Name string   `json:"workflow_name"`
	Jobs []string `json:"jobs"`
	Coverage
	Suggestions []Call `json:"suggestions"`
}

// AuditWorkflow reviews the text of one workflow.
func AuditWorkflow(ctx context.Context, text string) (Workflow, error) {
	const name = ".github/workflows/workflow.yml"
	doc, err := parseWorkflow(name, text)
	if err != nil {
		return Workflow{}, err
	}
	result, err := audit.RunFS(ctx, fstest.MapFS{name: {Data: []byte(text)}}, false)
	if err != nil {
		return Workflow{}, err
	}
	w := Workflow{Name: doc.Get("name").Text, Coverage: cover(doc, result.Findings, result.Unchecked)}
	for _, job := range doc.Get("jobs").Kids {
		w.Jobs = append(w.Jobs, job.Key.Text)
	}
	w.Suggestions = w.suggest()
	return w, nil
}

func parseWorkflow(name, text string) (*tree.Node, error) {
	if len(text) > MaxWorkflowSize {
		return nil, fmt.Errorf("the workflow is larger than the limit of %d bytes: give it to the audit tool, or to belay audit", MaxWorkflowSize)
	}
	file := tree.NewFile(name, []byte(text))
	var raw yaml.Node
	if yaml.Unmarshal([]byte(file.Text), &raw) == nil && aliases(&raw) > MaxAliases {
		return nil, fmt.Errorf("the workflow has more than the limit of %d aliases: give it to the audit tool, or to belay audit", MaxAliases)
	}
	stream := tree.ParseYAML(file)
	switch {
	case stream.Refused != nil:
		return nil, fmt.Errorf("the workflow was not read: %w", stream.Refused)
	case len(stream.Errors) > 0:
		return nil, fmt.Errorf("the workflow is not valid YAML: %w", stream.Errors[0])
	case len(stream.Docs) == 0 || stream.Docs[0].Get("jobs").Kind != tree.Map || stream.Docs[0].Get("jobs").Empty():
		return nil, errors.New("the workflow has no jobs: give the whole text of a file from .github/workflows")
	}
	return stream.Docs[0], nil
}

func aliases(n *yaml.Node) int {
	count := 0
	if n.Kind == yaml.AliasNode {
		count++
	}
	for _, inner := range n.Content {
		count += aliases(inner)
	}
	return count
}

// capability is something that a workflow can do, with a pattern for the commands and actions that do it.
type capability struct {
	name, pattern string
	expected      bool
	// scan is the scanner that would add it.
	scan string
}

func capabilities() []capability {
	const script, java = `(?:npm|pnpm|yarn|bun)(?:@\S+)?(?: run)? `, `(?:mvnw?|gradlew?)\b[^\n]*\s`
	return []capability{
		{"lint", `ruff|flake8|pylint|eslint|biome|golangci-lint|staticcheck|go vet|clippy|checkstyle|pmd|spotless|rubocop|super-linter|pre-commit|actionlint|tsc --noemit|check -x-test|(?:make |` + script + `)(?:lint|typecheck)`, true, ""},
		{"test", `-m pytest|(?:^|run )pytest|-m unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|nextest run|(?:go|cargo|dotnet|make|manage\.py|playwright) test|` + script + `test|` + java + `(?:test|verify)`, true, ""},
		{"build", `(?:go|cargo|dotnet|docker|buildx|make|uv|poetry|-m) build|compileall|build-push-action|goreleaser|tsc$|` + script + `build|` + java + `(?:package|install|verify|build|assemble)`, true, ""},
		{"secrets-scan", `gitleaks|trufflehog|detect-secrets|ggshield|belay audit`, true, "gitleaks"},
		{"sast", `semgrep|codeql-action/(?:init|analyze)|bandit|gosec|sonar(?:cloud|qube|-scanner)|snyk code`, true, "semgrep"},
		{"dependency-scan", `trivy|grype|scan-action|osv-scanner|pip-audit|govulncheck|dependency-review-action|dependency-check|snyk|(?:npm|pnpm|yarn|cargo) audit|cargo deny`, true, "trivy"},
		{"iac-scan", `checkov|tfsec|terrascan|kics|kubescape|trivy config|belay audit`, false, "checkov"},
		{"deploy", `kubectl (?:apply|rollout|set image)|kubectl wait kustomizations|helm (?:upgrade|install)|argocd app|flux reconcile|terraform apply|vercel|wrangler|netlify|deploy-pages|render_deploy_hook_url|(?:fly|flyctl|firebase|serverless|cdk|sam|run|app) deploy`, false, ""},
	}
}

func cover(doc *tree.Node, found []engine.Finding, unchecked []engine.Unchecked) Coverage {
	c := Coverage{Covers: map[string][]string{}, Missing: []string{}, Findings: findings(doc, found), Unchecked: []string{}}
	for _, u := range unchecked {
		c.Unchecked = append(c.Unchecked, u.Reason)
	}
	jobs := doc.Get("jobs").Kids
	work := make([]string, len(jobs))
	for i, job := range jobs {
		work[i] = commands(job)
		if uses := job.Get("uses"); uses.Scalar() {
			c.Unchecked = append(c.Unchecked, fmt.Sprintf("job %s calls %s, whose steps are not counted here", job.Key.Text, uses.Text))
		}
	}
	for _, able := range capabilities() {
		matcher := regexp.MustCompile(`(?m)(?:^|\W)(?:` + able.pattern + `)(?:\W|$)`)
		for i, job := range jobs {
			if matcher.MatchString(work[i]) {
				c.Covers[able.name] = append(c.Covers[able.name], job.Key.Text)
			}
		}
		if able.expected && c.Covers[able.name] == nil {
			c.Missing = append(c.Missing, able.name)
		}
	}
	return c
}

// commands returns what a job runs, in lower case. To install a tool, or to speak of it, is not to run it.
func commands(job *tree.Node) string {
	var lines []string
	for _, step := range job.Get("steps").Items() {
		for line := range strings.Lines(strings.ToLower(step.Get("uses").Text + "\n" + step.Get("run").Text)) {
			for command := range strings.SplitSeq(line, "&&") {
				command = strings.TrimSpace(command)
				installs := slices.ContainsFunc([]string{"pip install", "pipx install", "npm install", "go install", "cargo install", "component ", "setup-"}, func(s string) bool { return strings.Contains(command, s) })
				if !installs && !strings.HasPrefix(command, "#") && !strings.HasPrefix(command, "echo ") {
					lines = append(lines, strings.NewReplacer("/bin/", " run ", " -x test", " -x-test").Replace(command))
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// scansFor returns the scanners that would add the missing capabilities.
func scansFor(missing []string) string {
	var scans []string
	for _, able := range capabilities() {
		if able.scan != "" && slices.Contains(missing, able.name) {
			scans = append(scans, able.scan)
		}
	}
	return strings.Join(scans, ",")
}

func (w Workflow) suggest() []Call {
	calls := []Call{}
	if basics := slices.DeleteFunc(slices.Clone(w.Missing), func(name string) bool { return scansFor([]string{name}) != "" }); len(basics) > 0 {
		kind := "test"
		if slices.Contains(basics, "build") {
			kind = map[bool]string{true: "build", false: "complete"}[len(basics) == 1]
		}
		calls = append(calls, call(generateWorkflow, "No job does this: "+strings.Join(basics, ", ")+". Name the project's languages too.", map[string]any{"workflow_type": kind}))
	}
	if scans := scansFor(w.Missing); scans != "" {
		calls = append(calls, call(generateWorkflow, "A second workflow can run the scans that this one lacks.", map[string]any{"workflow_type": "security", "security_scans": scans}))
	}
	if slices.ContainsFunc(w.Findings, func(f Finding) bool { return f.Rule == unpinned || f.ID == outdated }) {
		calls = append(calls, call("generate_dependabot_config", "Dependabot keeps actions current, pinned ones too.", map[string]any{"ecosystems": "github-actions"}))
	}
	if slices.ContainsFunc(w.Findings, func(f Finding) bool { return f.Severity == "high" || f.Severity == "critical" }) {
		calls = append(calls, Call{nil, map[string]any{}, "Edit the workflow as each finding's fix says, the high and critical ones first. belay audit --fix makes the safe edits."})
	}
	return calls
}

const generateWorkflow = "generate_github_actions_workflow"
