package team

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/proc"
	"belay/internal/team/sandbox"
	"belay/internal/team/store"
)

// Check is the state of one thing that tickets need. A fault's detail names the remedy.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Health says whether a ticket submitted now would be run.
type Health struct {
	Ready   bool           `json:"ready"`
	Checks  []Check        `json:"checks"`
	Workers []store.Worker `json:"workers"`
}

// Health checks the database and the workers, and on SQLite also this machine's git, model and sandbox. It spends no tokens.
func (d *Desk) Health(ctx context.Context) Health {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	h := Health{Ready: true, Workers: []store.Worker{}}
	add := func(name, detail string, err error) {
		if err != nil {
			h.Ready, detail = false, err.Error()
		}
		h.Checks = append(h.Checks, Check{name, err == nil, detail})
	}
	s, err := LoadSettings()
	if add("settings", "valid", err); err != nil {
		return h
	}
	workers, err := d.workers(ctx)
	h.Workers = append(h.Workers, workers...)
	if store.IsPostgres(s.Database) {
		if add("database", "Postgres", err); len(workers) == 0 {
			err = errors.New("no worker is running: start `belay worker`")
		}
		add("workers", fmt.Sprintf("%d running", len(workers)), err)
		return h
	}
	add("database", "SQLite, in "+s.Database, err)
	git, err := proc.Find("git")
	if err != nil {
		err = errors.New("git is not on the PATH: install git")
	}
	add("git", git, err)
	model, err := s.model()
	if err != nil {
		add("model", "", err)
	} else {
		add("model", model.Model+" at "+model.Address(), model.Check(ctx))
	}
	kind, err := d.sandbox(ctx, s)
	if kind == sandbox.None {
		kind = "none: the model's code runs unconfined"
	}
	add("sandbox", kind, err)
	return h
}
