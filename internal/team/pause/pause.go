// Package pause waits in a way that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits, and reports whether ctx is still live.
func For(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
