package pipeline

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"belay/internal/team/clone"
	"belay/internal/team/store"
)

// RemoveStrays removes each delivery whose worker died before it could save it, once another disk has got the real one.
// A copy in which someone has worked stays.
func (p *Pipeline) RemoveStrays(ctx context.Context) error {
	notes, failed := os.ReadDir(p.Delivering)
	for _, note := range notes {
		failed = errors.Join(failed, p.removeStray(ctx, note.Name()))
	}
	return failed
}

func (p *Pipeline) removeStray(ctx context.Context, id string) error {
	r, err := p.Store.Get(ctx, id)
	if errors.Is(err, store.ErrUnknown) { // it is another database's
		return nil
	}
	if err != nil || !r.Status.Final() {
		return err
	}
	dir := p.folder(r.Ticket)
	if state, _ := Load(r); state.Delivery != "" && clone.ExportID(dir) != state.Delivery && clone.Untouched(dir) {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(p.Delivering, id))
}
