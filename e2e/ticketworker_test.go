package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"belay/internal/team/teamtest"
)

// worker starts `belay worker`, which is killed when the test ends.
func (d *desk) worker(args ...string) *exec.Cmd {
	d.t.Helper()
	var log bytes.Buffer
	cmd := d.command(binary, append([]string{"worker"}, args...)...)
	cmd.Stderr = &log
	must(d.t, cmd.Start())
	d.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); d.t.Failed() {
			d.t.Logf("worker %d:\n%s", cmd.Process.Pid, &log)
		}
	})
	return cmd
}

// holdOnce holds up the first call of each ticket whose title is that call's task, until its caller has gone.
// The function that it returns waits until so many are held.
func (d *desk) holdOnce() func(int) {
	held := make(chan string, 100)
	var seen sync.Map
	d.model.Before(func(c teamtest.Call) {
		if _, again := seen.LoadOrStore([2]string{c.Title, c.Task}, true); c.Title == c.Task && !again {
			held <- c.Title
			<-c.Left
		}
	})
	return func(n int) { deskAwait(d.t, "the model to be asked", func() bool { return len(held) >= n }) }
}

// deskStages names a task in each stage, in order. A stage's first task is asked again if a later one is interrupted.
var deskStages = []string{"plan", "write add.sh", "test tests/add.sh", "diagnose", "review"}

// resumedOnce checks that a ticket is done, and that only the task at which it was held was asked for twice.
func (d *desk) resumedOnce(s *httpServer, id string) ticketView {
	d.t.Helper()
	v := s.settled(id)
	equal(d.t, v.Title+": "+v.Error, v.Status, "done")
	for _, task := range deskStages {
		equal(d.t, "held at "+v.Title+", calls for "+task, len(d.asked(v.Title, task)), map[bool]int{true: 2, false: 1}[task == v.Title])
	}
	equal(d.t, "commits", len(d.subjects(v)), 6)
	contains(d.t, s.send("GET", "/ticket/"+id+"/logs", "").body, "Resumed on worker")
	return v
}

func TestTicketsSurviveAKillAtEveryStage(t *testing.T) {
	t.Parallel()
	d := newDesk(t, teamtest.Load("shell", "shell-red"), "BELAY_CONCURRENCY=5")
	held, s := d.holdOnce(), d.serveHTTP("--toolsets", "team", "--no-sandbox")
	var ids []string
	for _, task := range deskStages {
		ids = append(ids, s.submit(shellBody(task, "")))
	}
	held(len(deskStages))
	queued := s.submit(shellBody("queued", ""))
	must(t, s.cmd.Process.Kill())
	s.wait()
	must(t, os.RemoveAll(d.path("workspace/.belay/work")))
	s = d.serveHTTP("--toolsets", "team", "--no-sandbox")
	for _, id := range ids {
		d.resumedOnce(s, id)
	}
	equal(t, "the ticket that was only accepted", s.settled(queued).Status, "done")
}

func TestTicketGoesOnAfterItsWorkerStops(t *testing.T) {
	t.Parallel()
	d := newDesk(t, teamtest.Load("shell", "shell-red"))
	held, first := d.holdOnce(), d.worker("--no-sandbox")
	id := strings.TrimSpace(d.belay(append([]string{"ticket", "submit", "review", "Add."}, shellTicket...)...).stdout)
	held(1)
	must(t, first.Process.Signal(os.Interrupt))
	must(t, first.Wait())
	equal(t, "folders that it left", len(must2(os.ReadDir(d.path("workspace/.belay/work")))), 0)
	d.resumedOnce(d.serveHTTP("--toolsets", "team", "--no-sandbox"), id)
}

func TestTicketProcessesShareANewSQLiteFile(t *testing.T) {
	t.Parallel()
	d := newDesk(t, teamtest.Load("shell"), "WORKSPACE_DIR=my #1 work?")
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if out := d.belay(append([]string{"ticket", "submit", "--wait", "Add", "Add."}, shellTicket...)...); out.status != 0 {
				t.Error(out.stderr)
			}
		})
	}
	all.Wait()
}
