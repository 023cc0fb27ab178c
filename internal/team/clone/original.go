package clone

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/proc"
)

// MaxPack is the size in bytes of the largest history that a ticket can start from.
const MaxPack = 256 << 20

// Original is a user's repository, as of its HEAD.
type Original struct {
	Commit, Shallow string
	Pack            []byte
}

// Copy reads the repository whose top folder is dir. It writes nothing there.
func Copy(ctx context.Context, dir string, limit int) (*Original, error) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil, fmt.Errorf("%s is not the top folder of a git repository: name that folder, or run git init and commit", dir)
	}
	out, err := proc.GitRepo{Dir: dir, Nested: true}.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "shallow", "--verify", "HEAD^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%s has no commit to start from (%w): commit its files first", dir, err)
	}
	shallowFile, commit, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	shallow, _ := os.ReadFile(shallowFile) // only a shallow clone has one

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	pack := &limited{left: limit, full: func() {
		stop(fmt.Errorf("the history of %s is larger than the limit of %d MiB: submit a clone made with --depth 1", dir, limit>>20))
	}}
	var complaint strings.Builder
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GIT_") && !strings.HasPrefix(setting, "GIT_CONFIG")
	})
	status, err := proc.Exec(ctx, proc.Command{
		Args: []string{"git", "-c", "protocol.allow=never", "-c", "core.fsmonitor=false", "pack-objects", "--quiet", "--revs", "--stdout"}, Dir: dir,
		Env: append(env, "GIT_NO_LAZY_FETCH=1"), Stdin: strings.NewReader(commit + "\n"), Stdout: pack, Stderr: &complaint,
	})
	if err == nil && status != 0 {
		err = fmt.Errorf("cannot read the history of %s (%s): submit a full clone, or one made with --depth 1", dir, strings.TrimSpace(complaint.String()))
	}
	return &Original{commit, string(shallow), pack.data.Bytes()}, err
}

type limited struct {
	data bytes.Buffer
	left int
	full func()
}

func (l *limited) Write(p []byte) (int, error) {
	if l.left -= len(p); l.left < 0 {
		l.full()
		return len(p), nil
	}
	return l.data.Write(p)
}
