package engine

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/rule"
	"belay/internal/tree"
)

// ignored reports whether a comment, or the resource itself, switches a finding off.
func (c *collector) ignored(f *rule.Finding) bool {
	aliases := c.policy.rules[f.Rule].Aliases
	if namesAlias(f.Waived, aliases) {
		return true
	}
	covered := func(depth int, place tree.Place) bool {
		if place.File == nil {
			return false
		}
		comments := c.commentsOf(place.File)
		if len(comments.all) == 0 {
			return false
		}
		naming := comments.byRule.Get(f.Rule, func() *byReach { return comments.naming(f.Rule, aliases) })
		return naming.cover(depth, place) || depth == 0 && len(naming[wholeFile]) > 0 && strings.Contains(aliases, "_DOCKER_")
	}
	for i, place := range f.Places {
		if covered(i+1, place) {
			return true
		}
	}
	return covered(0, f.Place)
}

// byReach holds directives by their reach, each list in source order.
type byReach [wholeFile + 1][]*directive

// naming returns the directives that name a rule.
func (c *comments) naming(id, aliases string) *byReach {
	var found byReach
	peers := map[string]bool{} // a file repeats the same few ids
	for i, d := range c.all {
		var names bool
		if d.own {
			names = d.reason != "" && slices.ContainsFunc(d.ids, func(own string) bool { return strings.EqualFold(own, id) })
		} else {
			ids, known := strings.Join(d.ids, " "), false
			if names, known = peers[ids]; !known {
				names = namesAlias(d.ids, aliases)
				peers[ids] = names
			}
		}
		if names {
			found[d.reach] = append(found[d.reach], &c.all[i])
		}
	}
	for _, list := range found {
		slices.SortFunc(list, func(a, b *directive) int { return cmp.Compare(a.at.Span.Start, b.at.Span.Start) })
	}
	return &found
}

// cover reports whether one of the directives reaches a place. Depth 0 is the finding's own place.
func (b *byReach) cover(depth int, place tree.Place) bool {
	first, last := place.Line(), place.File.LineOf(place.Span.End)
	if _, above := slices.BinarySearchFunc(b[nextLine], first, func(d *directive, line int) int { return cmp.Compare(d.code, line) }); above {
		return true
	}
	inside := func(r reach) bool {
		i, _ := slices.BinarySearchFunc(b[r], first, func(d *directive, line int) int { return cmp.Compare(d.at.Line(), line) })
		return i < len(b[r]) && b[r][i].code <= last
	}
	return depth <= 1 && inside(ownLines) || depth <= 2 && inside(innerScope) || inside(anyScope) || inside(wholeFile)
}

type commentView struct {
	*comments
	ruleIDs []string
}

func ignoreInvalid() *rule.Rule[commentView] {
	return &rule.Rule[commentView]{
		ID: "ignore-invalid", Title: "Ignore comment has no effect", Severity: rule.Medium,
		Help: "Write it as `# belay:ignore RULE[,RULE] REASON`, with ids from `belay rules`.",
		Check: func(p *rule.Pass, v commentView) {
			var hints tree.Memo[string, string]
			for _, d := range v.all {
				if !d.own {
					continue
				}
				for _, id := range d.ids {
					if !slices.Contains(v.ruleIDs, strings.ToLower(id)) {
						hint := hints.Get(id, func() string { return rule.DidYouMean(id, v.ruleIDs) })
						p.Report(rule.Scope{}, d.at, "ignore comment names an unknown rule, %q%s", id, hint)
					}
				}
				if len(d.ids) == 0 {
					p.Report(rule.Scope{}, d.at, "ignore comment names no rule")
				} else if d.reason == "" {
					p.Report(rule.Scope{}, d.at, "ignore comment gives no reason, so it ignores nothing")
				}
			}
		},
	}
}
