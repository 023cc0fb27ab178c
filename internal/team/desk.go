// Package team turns tickets into tested and audited code. A Desk takes tickets and answers for them,
// and workers run them as DBOS workflows, on SQLite or Postgres.
package team

import (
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

	"belay/internal/team/clone"
	"belay/internal/team/pause"
	"belay/internal/team/pipeline"
	"belay/internal/team/store"
	"belay/internal/team/ticket"
)

// poll is how often a ticket is looked at by whoever waits for it or works on it.
const poll = 200 * time.Millisecond

// Kinds of error, for a caller that answers each differently.
var (
	ErrInvalid  = errors.New("invalid")
	ErrNotFound = store.ErrUnknown
	// ErrTooLate is for a ticket that is past the point at which something could be done.
	ErrTooLate = errors.New("too late")
)

// refusal is an error of one of those kinds.
type refusal struct {
	error
	kind error
}

func (r refusal) Is(kind error) bool { return kind == r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), kind}
}

// Desk is one process's way to the tickets. The zero value is ready, and opens nothing until it is used.
type Desk struct {
	// NoSandbox runs the model's code unconfined.
	NoSandbox bool
	Log       *slog.Logger

	mu    sync.Mutex
	store *store.Store
	queue dbos.Context

	// staff guards the worker that runs in this process, and the count of those that need it.
	staff   sync.Mutex
	worker  *worker
	needing int
	// resident says that this process works on the tickets for as long as it runs.
	resident bool
}

func (d *Desk) log() *slog.Logger {
	if d.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return d.Log
}

// open returns the store. Unless create is set, it returns none where there is no SQLite file yet.
func (d *Desk) open(ctx context.Context, create bool) (*store.Store, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store != nil {
		return d.store, nil
	}
	s, err := LoadSettings()
	if err != nil {
		return nil, err
	}
	if !store.IsPostgres(s.Database) {
		if _, err := os.Stat(s.Database); errors.Is(err, os.ErrNotExist) && !create {
			return nil, nil
		}
		if err := s.makeWorkspace(); err != nil {
			return nil, err
		}
	}
	if d.store, err = store.Open(ctx, s.Database); errors.Is(err, store.ErrDatabase) {
		err = fmt.Errorf("%w: check BELAY_DATABASE_URL and WORKSPACE_DIR", err)
	}
	return d.store, err
}

// Close frees the database.
func (d *Desk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue != nil {
		_ = dbos.Shutdown(d.queue, stopLimit) // it runs no workflow
	}
	if d.store != nil {
		d.store.DB.Close()
	}
}

func (d *Desk) record(ctx context.Context, id string) (*store.Store, store.Record, error) {
	db, err := d.open(ctx, false)
	if err != nil {
		return nil, store.Record{}, err
	}
	if db == nil {
		return nil, store.Record{}, store.Unknown(id)
	}
	r, err := db.Get(ctx, id)
	return db, r, err
}

func (d *Desk) state(ctx context.Context, id string) (*store.Store, ticket.Ticket, pipeline.State, error) {
	db, r, err := d.record(ctx, id)
	if err != nil {
		return nil, r.Ticket, pipeline.State{}, err
	}
	state, err := pipeline.Load(r)
	return db, r.Ticket, state, err
}

// Get returns a ticket.
func (d *Desk) Get(ctx context.Context, id string) (ticket.Ticket, error) {
	_, r, err := d.record(ctx, id)
	return r.Ticket, err
}

// Filter chooses tickets.
type Filter = store.Filter

// List returns some of the tickets that match, newest first, and how many match.
func (d *Desk) List(ctx context.Context, f Filter) ([]ticket.Ticket, int, error) {
	db, err := d.open(ctx, false)
	if db == nil {
		return []ticket.Ticket{}, 0, err
	}
	return db.List(ctx, f)
}

// Logs returns a ticket, and its log from an offset on. If the ticket has ended, the log is complete.
func (d *Desk) Logs(ctx context.Context, id string, offset int) (ticket.Ticket, []ticket.Line, error) {
	db, r, err := d.record(ctx, id)
	if err != nil {
		return r.Ticket, nil, err
	}
	lines, err := db.Logs(ctx, id, offset)
	return r.Ticket, lines, err
}

// Follow passes on each line of a ticket's log until the ticket ends, and returns it as it was last seen.
func (d *Desk) Follow(ctx context.Context, id string, line func(ticket.Line)) (ticket.Ticket, error) {
	return d.follow(ctx, id, line, func() error { return nil })
}

func (d *Desk) follow(ctx context.Context, id string, line func(ticket.Line), meanwhile func() error) (last ticket.Ticket, err error) {
	for offset := 0; ; {
		t, lines, err := d.Logs(ctx, id, offset)
		if err != nil {
			return last, err
		}
		for _, l := range lines {
			line(l)
		}
		if last, offset = t, offset+len(lines); t.Status.Final() {
			return t, nil
		}
		if err := meanwhile(); err != nil {
			return t, err
		}
		if !pause.For(ctx, poll) {
			return t, context.Cause(ctx)
		}
	}
}

// Files lists what a ticket has written or changed so far.
func (d *Desk) Files(ctx context.Context, id string) ([]ticket.File, error) {
	_, _, state, err := d.state(ctx, id)
	return append([]ticket.File{}, state.Files...), err
}

// File returns the text of one of those.
func (d *Desk) File(ctx context.Context, id, name string) (string, error) {
	db, _, state, err := d.state(ctx, id)
	if err != nil {
		return "", err
	}
	if name, err = clone.Clean(name); err != nil {
		return "", refusal{err, ErrInvalid}
	}
	i := slices.IndexFunc(state.Files, func(f ticket.File) bool { return f.Path == name })
	if i < 0 {
		return "", refuse(ErrNotFound, "ticket %s has written no file %q: list its artifacts", id, name)
	}
	data, err := db.Blob(ctx, state.Files[i].Digest)
	return string(data), err
}

// Report is a ticket's review.
type Report struct {
	ID     string        `json:"ticket_id"`
	Status ticket.Status `json:"status"`
	ticket.Review
}

// Review returns the verdict on a ticket.
func (d *Desk) Review(ctx context.Context, id string) (Report, error) {
	_, t, state, err := d.state(ctx, id)
	if err != nil {
		return Report{}, err
	}
	if state.Review == nil {
		return Report{}, refuse(ErrNotFound, "ticket %s has not been reviewed, and is %s: read its status and logs", id, t.Status)
	}
	state.Review.Approved = t.Status == ticket.Done
	state.Review.Changes = append([]string{}, state.Review.Changes...)
	return Report{id, t.Status, *state.Review}, nil
}

// Cancel stops a ticket. Cancelling it again changes nothing.
func (d *Desk) Cancel(ctx context.Context, id string) (ticket.Ticket, error) {
	db, _, err := d.record(ctx, id)
	if err == nil {
		err = db.Cancel(ctx, id)
	}
	if err != nil {
		return ticket.Ticket{}, err
	}
	t, err := d.Get(ctx, id)
	if err == nil && t.Status != ticket.Cancelled {
		err = refuse(ErrTooLate, "ticket %s can no longer be cancelled: its work is over, and it is %s", id, t.Status)
	}
	return t, err
}

// Export writes a ticket's repository, as far as it has come, from the database to a new folder.
func (d *Desk) Export(ctx context.Context, id, dir string) error {
	db, t, state, err := d.state(ctx, id)
	switch _, absent := os.Lstat(dir); {
	case err != nil:
		return err
	case state.History.Head == "":
		return fmt.Errorf("ticket %s has no commit, and is %s: read its status and logs", id, t.Status)
	case absent == nil:
		return fmt.Errorf("%s exists: name a new folder", dir)
	}
	return clone.Export(ctx, dir, filepath.Dir(dir), state.History, t.Tag, db.Blob)
}
