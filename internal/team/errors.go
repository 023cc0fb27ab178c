package team

import (
	"errors"
	"fmt"

	"belay/internal/team/store"
)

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
