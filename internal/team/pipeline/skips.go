package pipeline

import (
	"context"
	"slices"

	"belay/internal/team/language"
)

// rememberSkips records what the repository's own tests skip, from their run before the ticket.
func (j *Job) rememberSkips(t trial) {
	j.Suite.Skipped, j.Suite.Unpassed = t.Totals[language.Skipped], nil
	for _, c := range t.Cases {
		if c.Outcome != language.Passed {
			j.Suite.Unpassed = append(j.Suite.Unpassed, j.family(c.Name))
		}
	}
	slices.Sort(j.Suite.Unpassed)
	// Totals alone cannot tell a test that did not load from one that failed.
	mayLack := t.failure != "" && (len(t.Cases) > 0 || t.Totals[language.Passed] == 0)
	j.Suite.Unloaded = mayLack && slices.ContainsFunc(j.repo.Files(), j.holdsSkip)
}

func (j *Job) holdsSkip(name string) bool {
	if !j.lang.IsTest(name) && (j.lang.Inline == "" || !j.lang.IsSource(name)) {
		return false
	}
	text, _ := j.repo.Read(name) // links and binary files hold no text
	return language.Skips(text) > 0
}

// skipped counts a run's skipped tests. Those that did not load before the ticket are left out, unless it has added a skip of its own.
func (j *Job) skipped(ctx context.Context, t trial) int {
	addsSkip := func(name string) bool {
		text, _ := j.repo.Read(name) // the ticket wrote it
		return language.Skips(text) > language.Skips(j.repo.At(ctx, j.History.Base, name))
	}
	if !j.Suite.Unloaded || slices.ContainsFunc(j.touched(), addsSkip) {
		return t.Totals[language.Skipped]
	}
	n := 0
	for _, c := range t.Cases {
		if _, loaded := slices.BinarySearch(j.Suite.Unpassed, j.family(c.Name)); loaded && c.Outcome == language.Skipped {
			n++
		}
	}
	return n
}
