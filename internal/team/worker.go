package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"belay/internal/team/pipeline"
	"belay/internal/team/sandbox"
	"belay/internal/team/store"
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
