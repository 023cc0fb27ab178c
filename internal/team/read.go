package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/team/clone"
	"belay/internal/team/pause"
	"belay/internal/team/store"
	"belay/internal/team/ticket"
)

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
