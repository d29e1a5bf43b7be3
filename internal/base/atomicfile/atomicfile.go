// Package atomicfile writes a file under a hidden name and then renames it, so
// that an earlier file is only ever replaced by a whole one.
//
// Its errors leave out the path, which may be the hidden one.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// A File is on its way to its path. It remembers a failed write until Close.
type File struct {
	*bufio.Writer
	path string
	file *os.File
}

// Create begins a file that will replace whatever is at path.
func Create(path string) (*File, error) {
	f, err := create(path, 0o666)
	if err == nil {
		f.CopyMode(path)
	}
	return f, err
}

// CreatePrivate is Create for a file that only its owner can ever read.
func CreatePrivate(path string) (*File, error) { return create(path, 0o600) }

func create(path string, mode fs.FileMode) (*File, error) {
	hidden := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()+".tmp")
	// os.CreateTemp takes no mode.
	file, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, WithoutPath(err)
	}
	return &File{bufio.NewWriter(file), path, file}, nil
}

var hiddenName = regexp.MustCompile(`^\.(.+)\.[A-Z2-7]{26}\.tmp$`)

// FinalName gives the name that a file will have once it is committed. For any other file, that is its own.
func FinalName(name string) string { return hiddenName.ReplaceAllString(name, "$1") }

// RemoveAbandoned removes from dir what a process that was killed had written of the named files.
func RemoveAbandoned(dir string, names ...string) {
	entries, _ := os.ReadDir(dir) // There need be no such folder.
	for _, entry := range entries {
		if match := hiddenName.FindStringSubmatch(entry.Name()); match != nil && slices.Contains(names, match[1]) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // It only takes up room.
		}
	}
}

// SyncDir puts the names in a folder on the disk, so that what was committed there outlasts a power cut.
func SyncDir(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // Windows and some file systems cannot.
		_ = folder.Close()
	}
}

// CopyMode gives the file the permissions of another, if that exists.
func (f *File) CopyMode(from string) {
	if old, err := os.Lstat(from); err == nil && old.Mode().IsRegular() {
		_ = f.file.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
}

// Follow is Create for a path that a user typed: it follows links, and writes
// to a device or a pipe in place.
func Follow(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, WithoutPath(err)
		}
		return &File{bufio.NewWriter(file), path, file}, nil
	}
	resolved, _ := filepath.EvalSymlinks(path) // A new file has nothing to resolve.
	return Create(cmp.Or(resolved, path))
}

// Path is where the file is going.
func (f *File) Path() string { return f.path }

func (f *File) inPlace() bool { return f.file.Name() == f.path }

// Close puts all that was written on the disk.
func (f *File) Close() error {
	err := f.Flush()
	if err == nil && !f.inPlace() {
		err = f.file.Sync()
	}
	return WithoutPath(cmp.Or(err, f.file.Close()))
}

// Commit gives a closed file its name.
func (f *File) Commit() error {
	if f.inPlace() {
		return nil
	}
	return WithoutPath(os.Rename(f.file.Name(), f.path))
}

// Discard removes the file, unless it has been committed.
func (f *File) Discard() {
	_ = f.file.Close()
	if !f.inPlace() {
		_ = os.Remove(f.file.Name())
	}
}

// WithoutPath drops the path from an error of package os.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
