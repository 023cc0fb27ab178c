package team

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"belay/internal/team/store"
)

// These are stored. DBOS would take the binary's hash as the version, which strands open tickets on an upgrade.
const (
	queueName       = "tickets"
	workflowName    = "ticket"
	workflowVersion = "1"
)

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

func (d *Desk) openQueue(ctx context.Context) (*store.Store, dbos.Context, error) {
	db, err := d.open(ctx, true)
	if err != nil {
		return nil, nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue == nil {
		d.queue, err = d.connect(ctx, db, "desk")
	}
	return db, d.queue, err
}
