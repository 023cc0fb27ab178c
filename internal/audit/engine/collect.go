package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"belay/internal/guard"
	"belay/internal/rule"
	"belay/internal/tree"
	"belay/internal/workspace"
)

// collector turns what languages recorded into the findings that are reported.
type collector struct {
	policy   *policy
	display  func(string) string
	comments tree.Memo[*tree.File, *comments]
	secrets  tree.Memo[*tree.File, []tree.Span]
}

func collect(run *rule.Run, p *policy, opts Options) *Result {
	c := &collector{policy: p, display: opts.Display}
	c.checkComments(run)
	conceal(run.Outcome().Findings)
	run.Trim()
	byFile := map[string][]*rule.Finding{}
	for _, f := range run.Outcome().Findings {
		caused := opts.Effects && f.Origin != nil && f.Origin.Place.File != nil && run.IsTarget(f.Origin.Place.File.Path)
		if path := f.Place.File.Path; run.IsTarget(path) || caused && !p.ignores(path) {
			byFile[path] = append(byFile[path], f)
		}
	}
	result := NewResult()
	var mu sync.Mutex
	run.Each(slices.Collect(maps.Keys(byFile)), func(path string) {
		kept, ignored := c.sift(byFile[path])
		findings := c.present(kept)
		mu.Lock()
		defer mu.Unlock()
		result.Findings = append(result.Findings, findings...)
		result.Summary.Ignored += ignored
	})
	for path := range run.Outcome().Checked {
		if run.IsTarget(path) {
			result.Summary.Files++
		}
	}
	unchecked := slices.DeleteFunc(run.Outcome().Unchecked, func(s workspace.Skip) bool {
		return !run.IsTarget(s.Path) && len(workspace.Under(run.Targets, s.Path)) == 0
	})
	for _, skip := range slices.Concat(unchecked, run.Skipped) {
		if !p.ignores(skip.Path) {
			result.Unchecked = append(result.Unchecked, Unchecked{cleanPath(c.display(skip.Path)), guard.Line(skip.Reason)})
		}
	}
	result.settle()
	return result
}

// checkComments reports the ignore comments that can have no effect.
func (c *collector) checkComments(run *rule.Run) {
	rules := []rule.Rule[commentView]{*ignoreInvalid()}
	for path, understood := range run.Outcome().Checked {
		if !understood || !run.IsTarget(path) {
			continue
		}
		if f, err := run.Open(path); err == nil && strings.Contains(f.Text, ownMarker) {
			rule.Apply(run, rules, commentView{c.commentsOf(f), c.policy.ids})
		}
	}
}

func (c *collector) commentsOf(f *tree.File) *comments {
	return c.comments.Get(f, func() *comments { return readComments(f) })
}

// sift applies the settings and ignore comments to one file's findings, and
// merges those that instances or overlays repeat. One is ignored only if all its repeats are.
func (c *collector) sift(findings []*rule.Finding) (kept []*rule.Finding, ignored int) {
	type key struct {
		rule, message string
		span          tree.Span
	}
	for _, f := range findings {
		f.Message += c.origin(f)
	}
	slices.SortFunc(findings, func(a, b *rule.Finding) int {
		return cmp.Or(cmp.Compare(a.Place.Span.Start, b.Place.Span.Start), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Place.Span.End, b.Place.Span.End), cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Help, b.Help))
	})
	shown, accepted := map[key]*rule.Finding{}, map[key]bool{}
	for _, f := range findings {
		setting := c.policy.setting(f.Rule, f.Place.File.Path)
		if !setting.On {
			continue
		}
		f.Severity = cmp.Or(setting.Severity, f.Severity)
		k := key{f.Rule, f.Message, f.Place.Span}
		switch first := shown[k]; {
		case !c.policy.strict && c.ignored(f):
			shown[k], accepted[key{rule: f.Rule, span: f.Place.Span}] = first, true
		case first == nil:
			shown[k] = f
			kept = append(kept, f)
		case f.Fix == nil: // a fix must suit every use of the text
			first.Fix = nil
		}
	}
	for _, f := range kept {
		if accepted[key{rule: f.Rule, span: f.Place.Span}] { // the edit would also change the use that was accepted
			f.Fix = nil
		}
	}
	return kept, len(shown) - len(kept)
}

// origin names where a finding's value came from, if not from its own place.
func (c *collector) origin(f *rule.Finding) string {
	switch o := f.Origin; {
	case o == nil:
		return ""
	case o.Place.File == nil:
		return fmt.Sprintf(" (from %s)", o.Name)
	case o.Place.File.Path == f.Place.File.Path:
		return fmt.Sprintf(" (from %s, set on line %d)", o.Name, o.Place.Line())
	default:
		return fmt.Sprintf(" (from %s, set at %s:%d)", o.Name, c.display(o.Place.File.Path), o.Place.Line())
	}
}
