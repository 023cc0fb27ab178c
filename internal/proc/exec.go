package proc

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// Command is a program whose environment and streams are all the caller's to set.
type Command struct {
	Args []string
	Dir  string
	// Env is the whole environment: nothing is inherited.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Started, if set, is told the process id. It must not block.
	Started func(pid int)
}

// Exec runs a command, and returns its exit status. Its children end with it, and all end when ctx does.
func Exec(ctx context.Context, c Command) (int, error) {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, append([]string{}, c.Env...), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	stopChildrenToo(cmd)
	if err := cmd.Start(); err != nil {
		return 0, errors.Join(context.Cause(ctx), err)
	}
	if c.Started != nil {
		c.Started(cmd.Process.Pid)
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // most programs leave no child behind
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
