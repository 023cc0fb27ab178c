package scaffold

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Change is what writing a file does.
type Change string

// The changes.
const (
	Created   Change = "created"
	Replaced  Change = "replaced"
	Unchanged Change = "unchanged"
)

// ErrOverwrite is why Write refuses, unless it is forced.
var ErrOverwrite = errors.New("nothing was written, because it would overwrite")

// Plan returns what writing each file into a folder would do.
func Plan(dir string, files []File) ([]Change, error) {
	changes := slices.Repeat([]Change{Created}, len(files))
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return changes, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write there: %w: name another folder", err)
	}
	defer root.Close()
	for i, f := range files {
		info, err := root.Lstat(f.Path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, fmt.Errorf("cannot write %s: %w: each part of its path must be a folder inside %s", f.Path, err, dir)
		case info.IsDir():
			return nil, fmt.Errorf("cannot write %s, which is a folder: move it, or write somewhere else", f.Path)
		}
		changes[i] = Replaced
		if info.Mode().IsRegular() && info.Size() == int64(len(f.Text)) {
			if old, err := root.ReadFile(f.Path); err == nil && string(old) == f.Text {
				changes[i] = Unchanged
			}
		}
	}
	return changes, nil
}

// Write writes all of the files into a folder, or none. It follows no link out of the folder, and replaces a file only if forced.
func Write(dir string, files []File, force bool) ([]Change, error) {
	changes, err := Plan(dir, files)
	if err != nil {
		return nil, err
	}
	var existing []string
	for i, f := range files {
		if changes[i] == Replaced && !force {
			existing = append(existing, f.Path)
		}
	}
	if existing != nil {
		return nil, fmt.Errorf("%w %s: pass --force to allow that, or --dry-run to see the new text", ErrOverwrite, strings.Join(existing, ", "))
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	tx := &transaction{root: root}
	for i, f := range files {
		if changes[i] == Unchanged {
			continue
		}
		if err := tx.put(f, changes[i] == Replaced); err != nil {
			return nil, errors.Join(fmt.Errorf("nothing was written, because %s could not be: %w", f.Path, err), tx.rollBack())
		}
	}
	for _, backup := range tx.backups {
		err = errors.Join(err, root.Remove(backup))
	}
	return changes, err
}

// transaction changes files in a way that it can undo.
type transaction struct {
	root    *os.Root
	undo    []func() error
	backups []string
}

func (tx *transaction) put(f File, replace bool) error {
	if err := tx.mkdir(path.Dir(f.Path)); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if replace {
		if info, err := tx.root.Lstat(f.Path); err == nil && info.Mode().IsRegular() {
			mode = info.Mode().Perm()
		}
		backup := f.Path + ".belay-" + rand.Text()[:8]
		if err := tx.root.Rename(f.Path, backup); err != nil {
			return err
		}
		tx.backups = append(tx.backups, backup)
		tx.undo = append(tx.undo, func() error { return tx.root.Rename(backup, f.Path) })
	}
	file, err := tx.root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.root.Remove(f.Path) })
	_, err = file.WriteString(f.Text)
	return errors.Join(err, file.Close())
}

func (tx *transaction) mkdir(dir string) error {
	if _, err := tx.root.Stat(dir); dir == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := tx.mkdir(path.Dir(dir)); err != nil {
		return err
	}
	if err := tx.root.Mkdir(dir, 0o755); err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return tx.root.Remove(dir) })
	return nil
}

func (tx *transaction) rollBack() (err error) {
	for _, undo := range slices.Backward(tx.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
