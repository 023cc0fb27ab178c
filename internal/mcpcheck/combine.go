package mcpcheck

import (
	"context"
	"maps"
	"slices"

	"belay/internal/mcpcheck/schema"
)

// Limits on the combinations of one tool.
const (
	// maxLevels is the most values of one argument, its absence included.
	maxLevels = 4
	// maxLonePairs is the most pairs of arguments that the tool refused one by one.
	maxLonePairs = 20
)

// combine makes calls in which each value of each argument meets each value of every other. It uses values
// that were accepted one by one, so that the calls get past validation. A tool may refuse a combination, but cleanly.
func (t *trial) combine(ctx context.Context) {
	base := t.base("").call
	var varied, lone []*schema.Slot
	var levels [][]any
	everything := base
	for _, s := range t.slots {
		if s.Depth() != 1 {
			continue
		}
		everything = s.Put(everything, s.Get(t.base(s.Argument).call))
		values := schema.Distinct(t.accepted[s.Argument])
		if values = slices.DeleteFunc(values, func(v any) bool { return len(canonical(v)) > maxCall }); len(values) == 0 {
			lone = append(lone, s)
			continue
		}
		if !s.Required {
			values = append([]any{schema.Absent{}}, values...)
		}
		varied, levels = append(varied, s), append(levels, values[:min(len(values), maxLevels)])
	}
	if len(varied)+len(lone) < 2 {
		t.current.leave(Inapplicable, "it has fewer than two arguments to vary")
		return
	}
	calls := []schema.Arguments{everything}
	for _, row := range pairwise(levels) {
		call := base
		for i, s := range varied {
			call = s.Put(call, levels[i][row[i]])
		}
		calls = append(calls, call)
	}
	var pairs []schema.Arguments
	for i, a := range lone { // each may need the other
		for _, b := range lone[:i] {
			pairs = append(pairs, a.Put(b.Put(base, b.Get(base)), a.Get(base)))
		}
	}
	if len(pairs) > maxLonePairs && len(t.working) > 0 {
		t.current.note("of the arguments that it refused one by one, only %d pairs were tried", maxLonePairs)
	}
	for _, call := range schema.Distinct(append(calls, pairs[:min(len(pairs), maxLonePairs)]...)) {
		if a, err := t.call(ctx, call), t.input.Validate(call); a.verdict == accepted && err != nil {
			t.current.fail(call, "it accepted a combination that its schema forbids: %v", err)
		}
	}
	t.conclude("")
}

// pairwise returns few rows, of an index into each list, in which every two values of different lists meet.
func pairwise(levels [][]any) (rows [][]int) {
	type pair = [4]int // a list and an index, then a later list and an index
	open := map[pair]bool{}
	for j := range levels {
		for i := range j {
			for x := range levels[i] {
				for y := range levels[j] {
					open[pair{i, x, j, y}] = true
				}
			}
		}
	}
	for _, seed := range slices.SortedFunc(maps.Keys(open), func(a, b pair) int { return slices.Compare(a[:], b[:]) }) {
		if !open[seed] {
			continue
		}
		row := make([]int, len(levels))
		for j := range row {
			best := -1
			for y := range levels[j] {
				met := 0
				for i := range j {
					if open[pair{i, row[i], j, y}] {
						met++
					}
				}
				if j == seed[0] && y == seed[1] || j == seed[2] && y == seed[3] {
					met = len(levels)
				}
				// Ties go round, or the last lists would keep their first value.
				if score := met*maxLevels + (y+len(rows))%len(levels[j]); score > best {
					best, row[j] = score, y
				}
			}
			for i := range j {
				delete(open, pair{i, row[i], j, row[j]})
			}
		}
		rows = append(rows, row)
	}
	return rows
}
