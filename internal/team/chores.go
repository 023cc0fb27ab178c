package team

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"belay/internal/team/pause"
	"belay/internal/team/sandbox"
	"belay/internal/team/store"
)

// every runs a chore now and then again and again.
func (w *worker) every(ctx context.Context, period time.Duration, chore func(context.Context) error) {
	w.chores.Go(func() {
		for wait := time.Duration(0); pause.For(ctx, wait); wait = period {
			if err := chore(ctx); err != nil && !errors.Is(err, context.Canceled) { // a stopping worker cancels its chores
				w.log.Warn("a worker's chore failed", "cause", err)
			}
		}
	})
}

// adopt resumes the tickets of dead workers, which DBOS leaves alone. They skip the queue, having waited their turn once.
// Only the first of the live workers does it, so that no ticket is resumed twice.
func (w *worker) adopt(ctx context.Context) error {
	// The tickets are listed first: a worker beats before it takes one.
	running, err := dbos.ListWorkflows(w.runtime, dbos.WithFilterStatus(dbos.WorkflowStatusPending), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil || len(running) == 0 {
		return err
	}
	live, err := w.Store.Workers(ctx, deadAfter)
	if err != nil || len(live) == 0 || live[0].ID != w.ID {
		return err
	}
	var orphans []string
	for _, workflow := range running {
		if !slices.ContainsFunc(live, func(other store.Worker) bool { return other.ID == workflow.ExecutorID }) {
			orphans = append(orphans, workflow.ID)
		}
	}
	if orphans != nil {
		_, err = dbos.ResumeWorkflows[bool](w.runtime, orphans)
	}
	return err
}

// sweep removes the folders of workers that are long dead, and installs that no ticket uses any more.
func (w *worker) sweep(ctx context.Context) error {
	const installLife = 72 * time.Hour
	work := filepath.Dir(w.Scratch)
	folders, _ := os.ReadDir(work) // one that is gone needs no sweeping
	known, err := w.Store.Workers(ctx, forgetAfter)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		if !slices.ContainsFunc(known, func(other store.Worker) bool { return other.ID == folder.Name() }) && olderThan(folder, forgetAfter) {
			err = errors.Join(err, sandbox.Remove(filepath.Join(work, folder.Name())))
		}
	}
	installs, _ := os.ReadDir(w.Shared)
	for _, folder := range installs {
		if olderThan(folder, installLife) {
			err = errors.Join(err, sandbox.Remove(filepath.Join(w.Shared, folder.Name())))
		}
	}
	return err
}

func olderThan(entry os.DirEntry, age time.Duration) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > age
}
