//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"belay/internal/team"
	"belay/internal/team/teamtest"
	"belay/internal/team/ticket"
)

const plainTests = "sh tests/add.sh"

// office is a database, a scripted model, and workers that share no folder.
type office struct {
	dir      string
	model    *teamtest.Model
	desk     team.Desk
	workers  []*exec.Cmd
	database func()
}

// open returns an office that must be closed, even with an error.
func open() (o *office, err error) {
	o = &office{model: teamtest.Serve(teamtest.Load("shell"))}
	if o.dir, err = os.MkdirTemp("", "belay-tickets"); err != nil {
		return o, err
	}
	var url string
	if url, o.database, err = teamtest.Postgres(context.Background()); err != nil {
		return o, err
	}
	return o, os.Setenv("BELAY_DATABASE_URL", url)
}

func (o *office) close() {
	for _, w := range o.workers {
		_ = w.Process.Kill() // it may be dead already
		_ = w.Wait()
	}
	o.desk.Close()
	if o.database != nil {
		o.database()
	}
	o.model.Close()
	os.RemoveAll(o.dir)
}

// hire starts a worker that runs one ticket at a time.
func (o *office) hire() error {
	w := exec.Command("belay", "worker")
	w.Env = append(o.model.Env("ollama"), "PATH="+os.Getenv("PATH"), "BELAY_DATABASE_URL="+os.Getenv("BELAY_DATABASE_URL"),
		"BELAY_CONCURRENCY=1", "BELAY_SANDBOX=bubblewrap", "WORKSPACE_DIR="+filepath.Join(o.dir, fmt.Sprint(len(o.workers))))
	err := w.Start()
	if err == nil {
		o.workers = append(o.workers, w)
	}
	return err
}

// processorTime adds up the seconds of the workers, and of the programs that they have waited for.
func (o *office) processorTime() (seconds float64, err error) {
	const ticksPerSecond = 100
	for _, w := range o.workers {
		p, err := procfs.NewProc(w.Process.Pid)
		if err != nil {
			return 0, err
		}
		stat, err := p.Stat()
		if err != nil {
			return 0, err
		}
		seconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	}
	return seconds, nil
}

func (o *office) submit(title, tests string) (string, error) {
	request := ticket.Request{Title: title, Description: "add A B prints the sum.", Priority: "medium", TestCommand: tests}
	receipt, err := o.desk.Submit(context.Background(), request, team.Origin{}, false)
	return receipt.ID, err
}

func (o *office) await(id string) (ticket.Ticket, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), 2*time.Minute, fmt.Errorf("ticket %s is lost, or `belay worker` does not start", id))
	defer cancel()
	return o.desk.Follow(ctx, id, func(ticket.Line) {})
}

func (o *office) killWorkerOf(id string) error {
	t, err := o.desk.Get(context.Background(), id)
	if err != nil {
		return err
	}
	for _, w := range o.workers {
		if strings.Contains(t.Worker, fmt.Sprintf("-%d-", w.Process.Pid)) {
			return w.Process.Kill()
		}
	}
	return fmt.Errorf("no worker of ours is called %q", t.Worker)
}
