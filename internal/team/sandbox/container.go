package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/proc"
)

// contain wraps a command in a container. The function that it returns ends
// one that was interrupted, which killing the engine's client does not.
func (s *Sandbox) contain(cmd *proc.Command, j Job, env map[string]string) (func(context.Context), error) {
	if j.Image == "" {
		return nil, errors.New("no container image is known for this language: set BELAY_SANDBOX_IMAGE")
	}
	name, memory := "belay-"+strings.ToLower(rand.Text()), strconv.FormatInt(s.Memory, 10)
	args := []string{
		s.Kind, "run", "--rm", "--init", "--name", name, "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges",
		"--memory", memory, "--memory-swap", memory, "--pids-limit", strconv.Itoa(8 * MaxProcesses), // threads count here
		"--workdir", "/belay/work", "--entrypoint", "timeout",
	}
	if s.Kind == Podman && os.Getuid() != 0 {
		args = append(args, "--userns", "keep-id")
	} else if os.Getuid() >= 0 {
		args = append(args, "--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()))
	}
	if !j.Install {
		args = append(args, "--network", "none")
	}
	mounts := j.mounts()
	for _, file := range j.Files {
		mounts = append(mounts, mount{host: file, inside: file})
	}
	for _, m := range mounts {
		args = append(args, "--volume", m.host+":"+m.inside+map[bool]string{false: ":ro"}[m.writable])
	}
	cmd.Env = os.Environ() // the client's own, of which the container sees nothing
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if setting := variable + "=" + env[variable]; slices.Contains(j.Secret, variable) { // arguments show in ps
			args, cmd.Env = append(args, "--env", variable), append(cmd.Env, setting)
		} else {
			args = append(args, "--env", setting)
		}
	}
	// The container keeps its own time limit, in case Belay is killed.
	cmd.Args = slices.Concat(args, []string{j.Image, "-s", "KILL", strconv.Itoa(int(s.Time.Seconds()) + 5)}, cmd.Args)
	return func(ctx context.Context) {
		if ctx.Err() == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_, _ = proc.Run(ctx, os.TempDir(), s.Kind, "kill", name) // it may not have started
	}, nil
}
