package ci

import (
	"errors"

	"belay/internal/scaffold"
	"belay/internal/scaffold/project"
)

// BothOptions are the options of `belay scaffold cicd`.
type BothOptions struct {
	Common
	Type       Type `json:"pipeline_type" flag:"type" help:"the jobs to run" default:"complete"`
	Matrix     bool `json:"matrix" help:"in the workflow, test and build on both amd64 and arm64"`
	Parameters bool `json:"parameters" help:"in Jenkins, let whoever starts a build skip stages and drop the caches"`
	GitHub     bool `json:"github" help:"write the workflow"`
	Jenkins    bool `json:"jenkins" help:"write the Jenkinsfile"`
	All        bool `json:"all" help:"write both, as happens when neither is named"`
}

// Both returns a workflow, a Jenkinsfile, or the two.
func Both(o BothOptions, repo *project.Repo) (scaffold.Output, error) {
	if o.All || !o.GitHub && !o.Jenkins {
		o.GitHub, o.Jenkins = true, true
	}
	err := errors.Join(
		scaffold.Refuse(o.Matrix && !o.GitHub, "matrix", "would have no effect on a Jenkinsfile: leave it out"),
		scaffold.Refuse(o.Parameters && !o.Jenkins, "parameters", "would have no effect on a workflow: leave it out"))
	var workflow, jenkinsfile scaffold.Output
	if err == nil && o.GitHub {
		workflow, err = GitHub(GitHubOptions{Common: o.Common, Type: WorkflowType(o.Type), Matrix: o.Matrix, Pin: true}, repo)
	}
	if err == nil && o.Jenkins {
		jenkinsfile, err = Jenkins(JenkinsOptions{Common: o.Common, Type: PipelineType(o.Type), Parameters: o.Parameters, SCM: Git}, repo)
	}
	return scaffold.Join(workflow, jenkinsfile), err
}

// LanguagesOf lists the languages of some parts.
func LanguagesOf(parts []project.Part) []Language {
	var languages []Language
	for _, l := range project.Languages(parts) {
		languages = append(languages, Language(l))
	}
	return languages
}
