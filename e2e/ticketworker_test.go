package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/team/store"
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

// database opens the desk's SQLite file, and returns a function that runs a statement in it.
func (d *desk) database() (*store.Store, func(statement string)) {
	db := must2(store.Open(d.t.Context(), d.path("workspace/.belay/tickets.db")))
	d.t.Cleanup(func() { db.DB.Close() })
	return db, func(statement string) { must2(db.DB.Exec(statement)) }
}

func TestTicketKilledBeforeItsDeliveryIsSavedLeavesOneCopy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		successor    string
		edited, kept bool
	}{
		"same disk": {"workspace", false, true}, "other disk": {"other", false, false}, "other disk, and the copy is in use": {"other", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, teamtest.Load("shell"))
			id := strings.TrimSpace(d.belay(append([]string{"ticket", "submit", "Add", "Add."}, shellTicket...)...).stdout)
			db, execute := d.database()
			execute(`CREATE TRIGGER unsaved BEFORE UPDATE ON belay_tickets WHEN NEW.status = 'done' BEGIN SELECT RAISE(ABORT, 'held'); END`)
			first, folder := d.worker("--no-sandbox"), "workspace/add-"+id
			exists := func(name string) bool { _, err := os.Stat(d.path(name)); return err == nil }
			deskAwait(t, "the first copy", func() bool { return exists(folder) })
			must(t, first.Process.Kill())
			_ = first.Wait()
			execute(`DROP TRIGGER unsaved; DELETE FROM belay_workers`)
			if c.edited {
				d.write(folder+"/mine.txt", "mine")
				must(t, os.Chtimes(d.path(folder+"/mine.txt"), time.Time{}, time.Now().Add(time.Second))) // a file's clock is coarse
			}

			env := d.env
			d.env = slices.Concat(env, []string{"WORKSPACE_DIR=" + c.successor, "BELAY_DATABASE_URL=sqlite:workspace/.belay/tickets.db"})
			d.worker("--no-sandbox")
			deskAwait(t, "the end", func() bool { return must2(db.Get(t.Context(), id)).Status.Final() })
			equal(t, "the delivery", must2(db.Get(t.Context(), id)).OutputPath, d.path(c.successor+"/add-"+id))
			d.env = env
			d.worker("--no-sandbox")
			deskAwait(t, "the sweep", func() bool { return !exists("workspace/.belay/delivering/" + id) })
			equal(t, "the first copy is kept", exists(folder), c.kept)
		})
	}
}

func TestTicketOfALaterBelayKeepsItsState(t *testing.T) {
	t.Parallel()
	d := newDesk(t, teamtest.Load("shell"))
	id := strings.TrimSpace(d.belay(append([]string{"ticket", "submit", "Add", "Add."}, shellTicket...)...).stdout)
	db, execute := d.database()
	const later = `{"version": 99, "history": "its work"}`
	execute(`UPDATE belay_tickets SET state = '` + later + `'`)
	d.worker("--no-sandbox")
	deskAwait(t, "the end", func() bool { return must2(db.Get(t.Context(), id)).Status.Final() })
	r := must2(db.Get(t.Context(), id))
	contains(t, r.Error, "upgrade Belay")
	equal(t, "the state", string(r.State), later)
}
