package mcpcheck

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"belay/internal/guard"
	"belay/internal/mcpcheck/schema"
)

// repeats is how many answers are compared for determinism.
const repeats = 5

// examples returns the user's calls that must work, or those that must fail.
func (t *trial) examples(failing bool) []example {
	var chosen []example
	for _, e := range t.given.Calls {
		if e.Arguments == nil {
			e.Arguments = arguments{}
		}
		if e.Error == failing {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// happyCalls returns the user's examples, or else a guess.
func (t *trial) happyCalls() []example {
	calls := t.examples(false)
	if calls == nil {
		calls = []example{{Arguments: t.input.Sample()}}
	}
	return calls
}

func (t *trial) happyPath(ctx context.Context) {
	guessed := t.examples(false) == nil
	for _, e := range t.happyCalls() {
		if err := t.input.Validate(schema.Arguments(e.Arguments)); err != nil {
			if guessed {
				t.current.leave(Untested, "no call that fits its schema could be guessed (%v): give one in --examples", err)
			} else {
				t.current.fail(e.Arguments, "the example does not fit the input schema: %v", err)
			}
			continue
		}
		switch a := t.call(ctx, e.Arguments); {
		case a.verdict == refused && guessed:
			t.current.leave(Untested, "give a call in --examples, since it refused the guess %s: %s", quote(a.call), a.text())
		case a.verdict == refused:
			t.current.fail(a.call, "it refused the example: %s", a.text())
		case a.verdict == accepted:
			t.expect(e, a)
			t.working = append(t.working, a)
			for _, name := range slices.Sorted(maps.Keys(a.call)) {
				t.accepted[name] = append(t.accepted[name], a.call[name])
			}
		}
	}
}

func (t *trial) expect(e example, a answer) {
	if e.Contains != "" && !a.holds(e.Contains) {
		t.current.fail(a.call, "the result does not contain %s: %s", quote(e.Contains), a.text())
	}
}

// conclude settles a check that rests on a working call. Without one, the tool may refuse everything.
func (t *trial) conclude(nothingToTry string) {
	switch {
	case t.current.Calls == 0 && nothingToTry != "":
		t.current.leave(Inapplicable, "%s", nothingToTry)
	case len(t.working) == 0:
		t.current.leave(Untested, "no call of it worked, so a refusal proves nothing")
	}
}

// repeat checks determinism. MCP has no hint for it: a tool claims it by being idempotent in a closed world.
func (t *trial) repeat(ctx context.Context) {
	claimed, written := t.says("idempotentHint", true) && t.says("openWorldHint", false), withoutClock
	if t.given.Deterministic != nil {
		claimed, written = *t.given.Deterministic, canonical
	}
	if !claimed {
		t.current.leave(Inapplicable, "it does not claim to give the same answer each time")
		return
	}
	defer t.conclude("")
	for _, example := range t.working {
		// The first call of a tool that writes may differ, so the happy path's answer is not compared.
		first := t.call(ctx, example.call)
		for range repeats - 1 {
			next := t.call(ctx, example.call)
			if first.verdict == unanswered || next.verdict == unanswered {
				break
			}
			a, b := written([]any{first.verdict, first.content, first.structured}), written([]any{next.verdict, next.content, next.structured})
			if a != b {
				t.current.fail(example.call, "the same call gave different answers: %s", difference(a, b))
				break
			}
		}
	}
}

// withoutClock is canonical, less the times of day, which even a deterministic tool may stamp on its answer.
func withoutClock(value any) string {
	return regexp.MustCompile(`(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?`).ReplaceAllString(canonical(value), "(time)")
}

// difference quotes two texts around the first place where they differ.
func difference(a, b string) string {
	const around = 30
	x, y := []rune(guard.Text(a)), []rune(guard.Text(b))
	at := 0
	for at < min(len(x), len(y)) && x[at] == y[at] {
		at++
	}
	from := max(at-around, 0)
	return "first " + string(x[from:min(at+around, len(x))]) + " then " + string(y[from:min(at+around, len(y))])
}
