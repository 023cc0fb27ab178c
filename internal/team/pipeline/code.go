package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/live"
	"belay/internal/team/language"
	"belay/internal/team/llm"
)

const secureCoding = "Apply the plan's mitigations: validate input, use parameterised queries, and keep secrets out of the code. Leave no placeholder or TODO."

func (j *Job) code(ctx context.Context) (string, error) {
	if j.existing() {
		if err := j.measureBase(ctx); err != nil {
			return "", err
		}
	}
	notes, err := j.explore(ctx, "write the planned files", j.Helpers)
	if err != nil {
		return "", err
	}
	j.Notes = strings.Trim(notes+noteBreak+j.Notes, noteBreak)
	planned := only(j.Plan.Files(), func(name string) bool { return !j.lang.IsTest(name) })
	changed := len(planned) == 0
	for _, name := range planned {
		j.logf("Writing %s", name)
		instructions := "Write " + name + " as the plan says. "
		if j.repo.Has(name) {
			instructions += "Keep all of its present text that the ticket does not concern. "
		}
		if j.lang.IsSource(name) {
			instructions += "Put no tests in it. " + secureCoding + " " + j.layout()
		}
		wrote, err := j.rewrite(ctx, j.ask().must("Plan", j.planText()).files(j.relevant(), name).notes(j.Notes), "write", name, instructions, j.keepInline)
		if err != nil {
			return "", err
		}
		changed = changed || wrote
	}
	if !changed {
		return "", errors.New("the model changed nothing in the planned files: say in the ticket what must change")
	}
	_, err = j.lockAndCommit(ctx, "Code: "+j.Request.Title, j.Plan.Summary)
	return stepBuild, err
}

// layout is the language's advice, which an existing repository overrules.
func (j *Job) layout() string {
	if j.existing() {
		return "Follow the project's style."
	}
	return j.lang.Advice
}

// relevant lists the planned files, then the project's manifests.
func (j *Job) relevant() []string {
	return slices.Concat(only(j.Plan.Files(), func(name string) bool { return name != readme }), j.markers())
}

// markers lists the manifests that concern the model.
func (j *Job) markers() []string {
	return only(j.lang.Markers, func(name string) bool { return j.existing() || !slices.Contains(j.lang.Unseen, name) })
}

// build compiles the code. While it fails, each run of this step makes one more attempt to mend it.
func (j *Job) build(ctx context.Context) (string, error) {
	failure, err := j.compile(ctx)
	if err != nil || failure == "" {
		j.Tried = nil
		return stepTests, err
	}
	j.logf("The code does not build:\n%s", ends(failure, 1800))
	if j.Builds++; j.Builds > j.Retries {
		return "", fmt.Errorf("the code still does not build after %d retries (MAX_RETRIES):\n%s", j.Retries, ends(failure, 1500))
	}
	d, err := j.diagnose(ctx, failure, nil)
	if err == nil {
		_, err = j.mend(ctx, failure, d)
	}
	return stepBuild, err
}

// diagnosis is the model's reading of a failure.
type diagnosis struct {
	Cause string `json:"cause" jsonschema:"why it fails, in one or two sentences"`
	File  string `json:"file" jsonschema:"the one file to change"`
}

// diagnose asks which file is at fault: one of the code's, or of the given tests.
func (j *Job) diagnose(ctx context.Context, failure string, tests []string) (diagnosis, error) {
	candidates := map[string]bool{}
	for _, name := range j.repo.Files() {
		if strings.Contains(failure, name) && j.lang.IsSource(name) && len(candidates) < MaxFiles {
			candidates[name] = true
		}
	}
	for _, name := range slices.Concat(j.Plan.Files(), only(j.markers(), func(name string) bool { return j.repo.Has(name) || name == "requirements.txt" })) {
		if !j.lang.IsTest(name) && !strings.HasSuffix(name, ".md") {
			candidates[name] = true
		}
	}
	choices := slices.Concat(slices.Sorted(maps.Keys(candidates)), tests)
	instructions := "Find the cause of the failure, and name the one file to change."
	if tests != nil {
		instructions += " Name a test file only if the test itself is broken or contradicts the ticket; if the test is right, the code must change."
	}
	if len(choices) == 0 {
		return diagnosis{}, fmt.Errorf("no file that the ticket may change can mend this:\n%s", ends(failure, 1500))
	}
	question, err := j.troubled(failure, "").files(choices, "").task("diagnose", instructions)
	if err != nil {
		return diagnosis{}, err
	}
	question.Choices = map[string][]string{"file": choices}
	return llm.JSON(ctx, j.model, question, func(d *diagnosis) error {
		if d.Cause = live.Line(d.Cause, 600); d.Cause == "" {
			return errors.New("the cause is empty")
		}
		return nil
	})
}

// troubled starts a prompt about a failure, with the files that its text names, but for one.
func (j *Job) troubled(failure, except string) *prompt {
	p := j.ask().must("The failure", fenced(ends(failure, min(maxOutput, j.Model.Room()/4))))
	p.must("Earlier attempts, which did not work: take another approach", bullets(j.Tried))
	named := only(j.repo.Files(), func(name string) bool {
		return (j.lang.IsTest(name) || j.lang.IsSource(name)) && strings.Contains(failure, name[strings.LastIndex(name, "/")+1:])
	})
	return p.files(slices.Concat(j.sources(), named[:min(len(named), 5)]), except)
}

// mend rewrites the code that a diagnosis names, and returns the tree's id, or nothing if the file stayed the same.
func (j *Job) mend(ctx context.Context, failure string, d diagnosis) (string, error) {
	j.logf("Fixing %s: %s", d.File, d.Cause)
	instructions := "Change " + d.File + " to mend this cause: " + d.Cause + "\nThe tests will not change. Do not special-case them. "
	if !language.Matches(j.lang.Markers, d.File) {
		instructions += j.layout()
	}
	changed, err := j.rewrite(ctx, j.troubled(failure, d.File).files(j.relevant(), d.File), "fix", d.File, instructions, j.keepInline)
	if j.Tried = append(j.Tried, d.File+": "+d.Cause); err != nil || !changed {
		return "", err
	}
	return j.lockAndCommit(ctx, "Fix "+d.File, d.Cause)
}
