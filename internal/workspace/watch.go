package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"belay/internal/proc"
)

// MaxWatched is the most folders of a project whose listing is kept.
const MaxWatched = 10_000

// maxWatchTime ends a git that does not answer.
const maxWatchTime = time.Minute

// watch is what git listed, with the state of all that this depends on. That state is read first, so no change is missed.
type watch struct {
	files   []string
	root    string
	folders []*folder
	// settings holds the ignore files and indexes by absolute path. The value is nil for one that does not exist.
	settings map[string]fs.FileInfo
	since    time.Time
}

type folder struct {
	name, abs, entries string
	// info is nil unless it proves the entries unchanged.
	info atomic.Pointer[fs.FileInfo]
}

// newWatch lists a git work tree. known is an earlier listing, which only saves questions.
func newWatch(ctx context.Context, root string, known []string) (*watch, error) {
	ctx, cancel := context.WithTimeout(ctx, maxWatchTime)
	defer cancel()
	opened, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	w, listing := &watch{root: root, settings: map[string]fs.FileInfo{}, since: time.Now()}, &Workspace{FS: opened.FS()}
	for dir, top := root, FindRoot(root); top != "" && dir != top; {
		dir = filepath.Dir(dir)
		w.setting(dir, ".gitignore")
	}
	if err := w.repository(ctx, listing.FS, ".", known); err != nil {
		return nil, err
	}
	if !listing.listGit(ctx, root, ".") || len(listing.Skipped) > 0 || ctx.Err() != nil {
		return nil, errors.New("git cannot list all of it")
	}
	w.files = sorted(listing.Files)
	return w, nil
}

// repository watches the settings of the repository in top, and its folders but for the ignored ones.
func (w *watch) repository(ctx context.Context, fsys fs.FS, top string, known []string) error {
	git := gitIn(w.root, top)
	own, err := git.Run(ctx, "rev-parse", "--git-path", "index", "--git-path", "info/exclude", "--git-path", "config")
	if err != nil {
		return err
	}
	users, err := git.Run(ctx, "config", "--type=path", "--default", cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")+"/git/ignore", "core.excludesFile")
	if err != nil {
		return err
	}
	for name := range strings.Lines(string(own)) {
		w.setting(git.Dir, strings.TrimSuffix(name, "\n"))
	}
	w.setting(git.Top, strings.TrimSuffix(string(users), "\n"))
	oracle, err := git.Start(ctx, "check-ignore", "--stdin", "-z", "--verbose", "--non-matching")
	if err != nil {
		return err
	}
	defer oracle.Close()
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if dir != top && len(Under(known, dir)) == 0 {
			if skip, err := ignored(oracle, strings.TrimPrefix(dir, top+"/")); err != nil {
				return err
			} else if skip {
				continue
			}
		}
		below, err := w.visit(ctx, fsys, dir, dir != top, known)
		if err != nil {
			return err
		}
		queue = append(queue, below...)
	}
	return nil
}

// visit watches one folder, and returns those in it that belong to the same repository.
func (w *watch) visit(ctx context.Context, fsys fs.FS, dir string, inner bool, known []string) (below []string, err error) {
	if len(w.folders) == MaxWatched {
		return nil, errors.New("too many folders")
	}
	f := &folder{name: dir, abs: filepath.Join(w.root, dir)}
	entries, info, err := f.read(fsys)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		switch {
		case e.Name() == ".git" && inner:
			return nil, w.repository(ctx, fsys, dir, known)
		case strings.EqualFold(e.Name(), ".gitignore"):
			w.setting(f.abs, e.Name())
		case e.IsDir() && !slices.Contains(SkippedFolders(), e.Name()):
			below = append(below, path.Join(dir, e.Name()))
		}
	}
	f.entries, w.folders = describe(entries), append(w.folders, f)
	f.info.Store(info)
	return below, nil
}

// ignored asks a running git check-ignore, which answers with a source, a line, a pattern and the path.
func ignored(oracle *proc.Pipe, dir string) (bool, error) {
	_, err := fmt.Fprintf(oracle.In, "./%s\x00", dir)
	var fields [4]string
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = oracle.Out.ReadString(0)
	}
	return len(fields[2]) > 1 && fields[2][0] != '!', err
}

func (w *watch) setting(dir, name string) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	w.settings[name], _ = os.Stat(name) // git passes over what it cannot read
}

// holds reports whether git would list the same files now.
func (w *watch) holds(fsys fs.FS) bool {
	for name, then := range w.settings {
		if now, err := os.Stat(name); then == nil && err == nil || then != nil && (err != nil || !same(now, then) || !settled(then, w.since)) {
			return false
		}
	}
	if o, ok := fsys.(overlay); ok {
		fsys = o.base
	}
	return !slices.ContainsFunc(w.folders, func(f *folder) bool { return f.changed(fsys) })
}

// changed compares the entries if the folder's time differs, since saving a file by renaming changes only that.
func (f *folder) changed(fsys fs.FS) bool {
	if then := f.info.Load(); then != nil {
		if now, err := os.Lstat(f.abs); err == nil && same(now, *then) {
			return false
		}
	}
	entries, info, err := f.read(fsys)
	if err != nil || describe(entries) != f.entries {
		return true
	}
	f.info.Store(info)
	return false
}

// read returns the entries, and the folder's state if that is old enough to vouch for them.
func (f *folder) read(fsys fs.FS) ([]fs.DirEntry, *fs.FileInfo, error) {
	start := time.Now()
	info, err := fs.Lstat(fsys, f.name)
	if err != nil {
		return nil, nil, err
	}
	entries, err := fs.ReadDir(fsys, f.name)
	if !settled(info, start) {
		return entries, nil, err
	}
	return entries, &info, err
}

func describe(entries []fs.DirEntry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.Type().String() + e.Name() + "/")
	}
	return text.String()
}
