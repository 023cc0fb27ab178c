package pipeline

import (
	"cmp"

	"belay/internal/scaffold/ci"
	"belay/internal/scaffold/kit"
	"belay/internal/team/language"
	"belay/internal/team/ticket"
)

// workflows lists the project's CI files.
func (j *Job) workflows() []string {
	return only(j.repo.Files(), func(name string) bool {
		return language.Matches([]string{".github/workflows/*.{yml,yaml}", ci.GitLabFile, ci.Jenkinsfile, ".circleci/config.yml", "azure-pipelines.yml"}, name)
	})
}

// addCI writes the scaffolder's CI, unless the project has its own.
func (j *Job) addCI() error {
	if len(j.workflows()) > 0 {
		return nil
	}
	files, err := kit.CI(j.repo.FS(), "")
	if err != nil {
		j.logf("The scaffolder has no CI for this project: %v", err)
	}
	for _, f := range files {
		if !j.repo.Has(f.Path) {
			j.logf("Adding %s", f.Path)
			if err := j.repo.Write(f.Path, f.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) hasCI() ticket.Criterion {
	return measured("CI is set up", len(j.workflows()) > 0, "%s", cmp.Or(some(j.workflows(), 3), "The scaffolder has no CI for this project: add a workflow that runs the test command"))
}
