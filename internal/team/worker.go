package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"belay/internal/team/pause"
	"belay/internal/team/pipeline"
	"belay/internal/team/sandbox"
	"belay/internal/team/store"
	"belay/internal/team/ticket"
)

// These are stored. DBOS would take the binary's hash as the version, which strands open tickets on an upgrade.
const (
	queueName       = "tickets"
	workflowName    = "ticket"
	workflowVersion = "1"
)

const (
	beatEvery = time.Second
	// deadAfter is the silence after which a worker's tickets are taken over, and forgetAfter that after which its folder goes.
	deadAfter   = 7 * time.Second
	forgetAfter = 10 * time.Minute
	stopLimit   = 10 * time.Second
)

// worker takes tickets from the queue.
type worker struct {
	store.Worker
	*pipeline.Pipeline
	runtime dbos.Context
	log     *slog.Logger
	// quit ends the chores, which run beside the tickets.
	quit   func()
	chores sync.WaitGroup
}

// connect returns a DBOS context, which is not launched. Its executor id must be its own: a launch takes over that id's work.
func (d *Desk) connect(ctx context.Context, db *store.Store, executor string) (dbos.Context, error) {
	s, err := LoadSettings()
	if err != nil {
		return nil, err
	}
	config := dbos.Config{AppName: "belay", ApplicationVersion: workflowVersion, ExecutorID: executor, Logger: slog.New(errorsOnly{d.log().Handler()}), SQLiteSystemDB: db.DB}
	if store.IsPostgres(s.Database) {
		config.SQLiteSystemDB, config.DatabaseURL = nil, s.Database
	}
	var runtime dbos.Context
	err = db.Alone(ctx, func() (err error) { // DBOS's migrations collide on a new database
		runtime, err = dbos.NewContext(context.Background(), config)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the queue (%w): check BELAY_DATABASE_URL", err)
	}
	return runtime, nil
}

// errorsOnly keeps DBOS's account of ordinary events out of the log.
type errorsOnly struct{ slog.Handler }

func (h errorsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError || h.Handler.Enabled(ctx, slog.LevelDebug)
}

func (h errorsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return errorsOnly{h.Handler.WithAttrs(attrs)}
}

func (d *Desk) startWorker(ctx context.Context) (*worker, error) {
	s, err := LoadSettings()
	if err != nil {
		return nil, err
	}
	p, err := d.equip(ctx, s)
	if err == nil {
		err = s.makeWorkspace()
	}
	if err == nil {
		p.Store, err = d.open(ctx, true)
	}
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // it only labels the worker
	w := &worker{Pipeline: p, log: d.log(), Worker: store.Worker{
		ID: fmt.Sprintf("%s-%d-%s", cmp.Or(host, "worker"), os.Getpid(), newID(3)), About: fmt.Sprintf("model %s of %s, sandbox %s", p.Model.Model, p.Model.Provider, p.Sandbox.Kind),
	}}
	p.Scratch, p.Shared, p.Delivering = s.own("work", w.ID), s.own("installed"), s.own("delivering")
	if w.runtime, err = d.connect(ctx, p.Store, w.ID); err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(w.runtime, w.workflow, dbos.WithWorkflowName(workflowName))
	chores, quit := context.WithCancel(context.Background())
	w.quit = quit
	if err = errors.Join(p.Store.Beat(ctx, w.Worker), os.MkdirAll(p.Scratch, 0o700), os.MkdirAll(p.Shared, 0o700), os.MkdirAll(p.Delivering, 0o700)); err == nil {
		w.every(chores, beatEvery, func(ctx context.Context) error { return w.Store.Beat(ctx, w.Worker) })
		_, err = dbos.RegisterQueue(w.runtime, queueName, dbos.WithWorkerConcurrency(s.Concurrency),
			dbos.WithQueueBasePollingInterval(poll), dbos.WithQueueOnConflict(dbos.QueueConflictAlwaysUpdate))
	}
	if err == nil {
		err = dbos.Launch(w.runtime)
	}
	if err != nil {
		w.stop()
		return nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	w.every(chores, beatEvery, w.adopt)
	w.every(chores, time.Minute, w.sweep)
	w.every(chores, time.Minute, w.RemoveStrays)
	if p.Sandbox.Kind == sandbox.None {
		w.log.Warn("NO SANDBOX: the model's code runs as you, with your files and your network")
	}
	w.log.Info("working", "worker", w.ID, "with", w.About)
	return w, nil
}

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

// stop interrupts the tickets in progress. Once the worker has left, any other takes them over at once.
func (w *worker) stop() {
	err := dbos.Shutdown(w.runtime, stopLimit)
	w.quit()
	w.chores.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	if err := errors.Join(err, w.Store.Leave(ctx, w.ID, forgetAfter), sandbox.Remove(w.Scratch)); err != nil {
		w.log.Warn("the worker did not stop cleanly", "cause", err)
	}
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

// workflow runs a ticket's steps until none is left. A step saves its own result with the ticket, in one transaction,
// and DBOS records only that there is more to do. So one history suits every version of the pipeline.
func (w *worker) workflow(runtime dbos.Context, id string) (more bool, err error) {
	owner := id + "-" + newID(4)
	job := w.Open(owner)
	defer job.Close()
	for more = true; more && err == nil; {
		more, err = dbos.RunAsStep(runtime, func(ctx context.Context) (bool, error) {
			for {
				more, err := w.advance(ctx, job, id, owner)
				if err == nil || ctx.Err() != nil {
					return more, err
				}
				if w.log.Warn("a ticket's step will be tried again", "ticket", id, "cause", err); !pause.For(ctx, 3*time.Second) {
					return true, context.Cause(ctx)
				}
			}
		}, dbos.WithStepName("advance"))
	}
	return more, err
}

// advance runs and saves one step, and reports whether there may be another. If the ticket has gone to
// another worker it reports that there is: DBOS then refuses the checkpoint of whichever does not own the workflow.
func (w *worker) advance(ctx context.Context, job *pipeline.Job, id, owner string) (bool, error) {
	r, err := w.Store.Claim(ctx, id, owner)
	if errors.Is(err, store.ErrUnknown) {
		return false, nil
	}
	if err != nil || r.Status.Final() {
		return false, err
	}
	if r.Worker != w.ID && r.Status != ticket.Pending {
		if err := w.Store.Log(ctx, id, r.Status, "Resumed on worker "+w.ID); err != nil {
			return true, err
		}
	}
	r.Worker = w.ID
	step, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { // DBOS does not interrupt a step
		for pause.For(step, poll) {
			if holds, err := w.Store.Holds(ctx, id, owner); err == nil && !holds {
				stop(store.ErrLost)
			}
		}
	}()
	r, message, err := job.Step(step, r)
	if err == nil {
		err = w.Store.Save(ctx, r, owner, message)
	}
	if errors.Is(err, store.ErrLost) {
		return true, nil
	}
	if err == nil && r.Status.Final() {
		w.log.Info("ticket ended", "ticket", id, "status", r.Status)
	}
	return !r.Status.Final(), err
}
