package store

import (
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/team/ticket"
)

func check(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func withTicket(t *testing.T) (*Store, string) {
	file := filepath.Join(t.TempDir(), "tickets.db")
	s, err := Open(t.Context(), file)
	check(t, err, nil)
	t.Cleanup(func() { s.DB.Close() })
	check(t, s.Add(t.Context(), Record{Ticket: ticket.Ticket{ID: "a", Status: ticket.Pending}}, "Queued", func(*sql.Tx) error { return nil }), nil)
	return s, file
}

func TestMigrationsApplyAllOrNone(t *testing.T) {
	s, file := withTicket(t)
	later := append(migrations(), `ALTER TABLE belay_tickets ADD COLUMN later TEXT`)
	check(t, s.migrate(t.Context(), append(later, `NOT SQL`)), ErrDatabase)
	check(t, s.migrate(t.Context(), later), nil)
	_, err := s.Get(t.Context(), "a")
	check(t, err, nil)
	if _, err := Open(t.Context(), file); err == nil || !strings.Contains(err.Error(), "upgrade Belay") {
		t.Errorf("an older Belay opened it: %v", err)
	}
}

func TestATicketIsStoredOnlyIfQueued(t *testing.T) {
	s, _ := withTicket(t)
	check(t, s.Add(t.Context(), Record{Ticket: ticket.Ticket{ID: "b"}}, "Queued", func(*sql.Tx) error { return sql.ErrConnDone }), sql.ErrConnDone)
	_, err := s.Get(t.Context(), "b")
	check(t, err, ErrUnknown)
}

func TestOnlyTheLastClaimCanSave(t *testing.T) {
	s, _ := withTicket(t)
	stale, err := s.Claim(t.Context(), "a", "first")
	check(t, err, nil)
	r, err := s.Claim(t.Context(), "a", "second")
	check(t, err, nil)
	check(t, s.Save(t.Context(), stale, "first", ""), ErrLost)
	check(t, s.Save(t.Context(), r, "second", ""), nil)
	check(t, s.Cancel(t.Context(), "a"), nil)
	r.Status = ticket.Done
	check(t, s.Save(t.Context(), r, "second", "Approved"), ErrLost)
}

func TestAVerdictCannotBeCancelled(t *testing.T) {
	s, _ := withTicket(t)
	r, _ := s.Claim(t.Context(), "a", "first")
	r.Settled = true
	check(t, s.Save(t.Context(), r, "first", ""), nil)
	check(t, s.Cancel(t.Context(), "a"), nil)
	if r, _ := s.Get(t.Context(), "a"); r.Status == ticket.Cancelled {
		t.Error("it was cancelled while it was delivered")
	}
}
