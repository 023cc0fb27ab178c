package ticket

import "slices"

// Plan is the planner's answer. Its tags tell the model what to write.
type Plan struct {
	Summary      string    `json:"summary" jsonschema:"what will be built, in one or two sentences"`
	Language     string    `json:"language" jsonschema:"the programming language"`
	Stack        []string  `json:"stack" jsonschema:"the fewest third-party libraries that do the job; empty if the standard library is enough"`
	Steps        []Step    `json:"steps" jsonschema:"the work, in order"`
	OWASP        []Concern `json:"owasp" jsonschema:"the OWASP Top 10 risks that apply"`
	TestApproach string    `json:"test_approach" jsonschema:"what the unit and integration tests will check"`
	CIApproach   string    `json:"ci_approach" jsonschema:"what CI should run"`
}

// Step is one step of a Plan.
type Step struct {
	Number      int      `json:"number" jsonschema:"1 for the first step"`
	Description string   `json:"description" jsonschema:"what the step does, naming the functions it adds"`
	Files       []string `json:"files" jsonschema:"the paths of the files that it creates or changes, relative to the project"`
}

// Concern is a risk, and what the code does about it.
type Concern struct {
	Risk       string `json:"risk" jsonschema:"the risk"`
	Mitigation string `json:"mitigation" jsonschema:"what the code does about it"`
}

// Files lists the plan's files, each once.
func (p *Plan) Files() []string {
	var files []string
	for _, step := range p.Steps {
		for _, name := range step.Files {
			if !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
}

// Tests is the latest run of the tests.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Coverage is the percentage of the touched source files' lines that ran. It is null if the runner measured none.
	Coverage *float64 `json:"coverage"`
	// Runs counts every run so far.
	Runs int `json:"runs"`
}

// Correction records a test that was changed after it had run.
type Correction struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Review is the verdict on a ticket.
type Review struct {
	Approved  bool        `json:"approved"`
	Score     int         `json:"score"`
	Summary   string      `json:"summary"`
	Checklist []Criterion `json:"checklist"`
	// Changes says what a rejected ticket needs.
	Changes     []string     `json:"required_changes"`
	Findings    []Finding    `json:"findings"`
	Unchecked   []string     `json:"unchecked"`
	Corrections []Correction `json:"corrected_tests"`
}

// Criterion is one line of the checklist.
type Criterion struct {
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Evidence string `json:"evidence"`
	// Measured is false where the evidence is the model's opinion.
	Measured bool `json:"measured"`
}

// Finding is a fault that the ticket brought in.
type Finding struct {
	// Source is audit or model. Rule is the audit's rule, or the model's category.
	Source   string `json:"source"`
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
	Change   string `json:"change"`
}

// Severe reports whether the finding rules out approval.
func (f Finding) Severe() bool { return f.Severity == "high" || f.Severity == "critical" }

// File is a file that the ticket wrote or changed.
type File struct {
	Path string `json:"path"`
	Size int    `json:"size"`
	// Digest is the key of its text in the store.
	Digest string `json:"sha256"`
}
