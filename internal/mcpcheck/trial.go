package mcpcheck

import (
	"context"
	"slices"
	"strings"

	"belay/internal/mcpcheck/schema"
)

// trial is the test of one tool.
type trial struct {
	*run
	*listed
	given given
	// values are the user's, for a guess.
	values arguments

	// slots are those that may be varied.
	slots []*schema.Slot
	// working holds the calls that the tool accepted on the happy path. The other calls are variations of them.
	working []answer
	// accepted holds, for each argument, the values that the tool has accepted.
	accepted map[string][]any
	// current is the check under way; once stopped, it makes no more calls.
	current *Check
	stopped bool
}

func (t *trial) test(ctx context.Context) {
	steps := []struct {
		name string
		run  func(context.Context)
	}{
		{happy, t.happyPath}, {determinism, t.repeat}, {boundaries, t.bounds}, {invalid, t.mistakes},
		{combinations, t.combine}, {awkward, t.awkwardText}, {protocol, t.liveProtocol},
	}
	excuse := t.excuse()
	if excuse == "" {
		t.findSlots()
	}
	for _, step := range steps {
		if t.current, t.stopped = t.row.check(step.name), false; excuse == "" {
			step.run(ctx)
		}
		if t.lost != nil {
			excuse = "the server was lost after a fault"
		}
		if excuse != "" {
			t.current.leave(Untested, "%s", excuse)
		}
		if step.name == happy && t.stopped && len(t.working) == 0 {
			excuse = "its first call got no answer"
		}
	}
}

// excuse says why the tool is not called, or is empty.
func (t *trial) excuse() string {
	switch {
	case slices.Contains(t.Skip, t.name): //nolint:forbidigo // it is no test
		return "--skip names it"
	case !t.says("readOnlyHint", true) && !slices.Contains(t.Call, t.name):
		return "it is not marked read-only: to have it called, name it in --call"
	case t.namesake:
		return "a call could reach the other tool of that name"
	case t.input == nil:
		return "its input schema cannot be used"
	case object(t.definition["execution"])["taskSupport"] == "required":
		return "it runs only as a task, which mcp-check does not start"
	}
	return ""
}

func (t *trial) findSlots() {
	all, complete := t.input.Slots()
	if !complete {
		t.row.check(boundaries).note("only the first %d values are varied, and none more than %d levels inside an argument", schema.MaxSlots, schema.MaxNesting)
	}
	t.accepted = map[string][]any{}
	t.slots = slices.DeleteFunc(all, func(s *schema.Slot) bool { return slices.Contains(t.given.Keep, s.Argument) })
	if len(t.given.Keep) > 0 {
		t.row.check(boundaries).note("not varied, as the examples ask: %s", strings.Join(t.given.Keep, ", "))
	}
}

// base returns the call to vary an argument in: a working one that has it, else the first, else a guess.
func (t *trial) base(argument string) answer {
	if i := slices.IndexFunc(t.working, func(a answer) bool { return a.call[argument] != nil }); len(t.working) > 0 {
		return t.working[max(i, 0)]
	}
	return answer{call: t.happyCalls()[0].Arguments}
}

func (t *trial) liveProtocol(ctx context.Context) {
	if len(t.given.Keep) == 0 {
		t.call(ctx, nil)
	}
	if t.lost != nil {
		return
	}
	if err := t.alive(ctx); err != nil {
		t.current.fail(nil, "the server stopped answering after the tool's calls: %v", err)
		defer t.restart(ctx)
	}
	t.blameNoise(t.current, nil)
}
