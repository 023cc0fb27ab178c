package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"belay/internal/guard"
)

// MaxOutput is the most bytes that Run keeps of each of a program's outputs.
const MaxOutput = 64 << 20

// ErrNotInstalled is returned for a program that is not on the PATH.
var ErrNotInstalled = exec.ErrNotFound

// Output is what a program printed, cleaned and masked, and its exit status.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a program in a folder, without Belay's own tokens in its environment.
// When ctx ends, so do the program and its children. An exit status other than 0 is no error.
func Run(ctx context.Context, dir, program string, args ...string) (Output, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout, stderr := &bounded{stop: cancel}, &bounded{stop: cancel}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, stdout, stderr, time.Second
	cmd.Env = withoutTokens()
	stopChildrenToo(cmd)
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	} else if err != nil && !exited {
		return Output{}, err
	}
	return Output{guard.Text(stdout.text.String()), guard.Text(stderr.text.String()), cmd.ProcessState.ExitCode()}, nil
}

func withoutTokens() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"BELAY_TOKEN", "GRAFANA_TOKEN", "PROMETHEUS_TOKEN"}, name)
	})
}

// bounded stops the program that writes more than MaxOutput to it.
type bounded struct {
	text bytes.Buffer
	stop context.CancelCauseFunc
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > MaxOutput {
		err := fmt.Errorf("it printed more than the limit of %d MiB", MaxOutput>>20)
		b.stop(err)
		return 0, err
	}
	return b.text.Write(p)
}
