package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Prepare makes the folder dir if need be, and finds out whether Save could
// write the named files there, so that a long run does not end in vain.
func Prepare(dir string, names ...string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, not a folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w", dir, bareError(err))
	}
	for _, name := range names {
		if err := replaceable(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	// An empty file would fit on a full disk.
	trial, err := stage(dir, Bytes("trial", make([]byte, 64<<10)))
	if err == nil {
		err = os.Remove(trial)
	}
	if err != nil {
		return fmt.Errorf("cannot write in the folder %s: %w", dir, bareError(err))
	}
	return nil
}

// Save replaces files in the folder dir, each atomically, and touches nothing
// else. It replaces none until all are on the disk, so that a failure leaves
// the earlier ones whole and of one run.
func Save(dir string, files ...File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w", dir, bareError(err))
	}
	var staged []string
	defer func() {
		for _, path := range staged {
			_ = os.Remove(path) // Those that were renamed are gone already.
		}
	}()
	for _, file := range files {
		if err := replaceable(filepath.Join(dir, file.Name)); err != nil {
			return err
		}
		path, err := stage(dir, file)
		if err != nil {
			return fmt.Errorf("cannot write %s: %w; the folder is as it was", filepath.Join(dir, file.Name), bareError(err))
		}
		staged = append(staged, path)
	}
	for i, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := os.Rename(staged[i], path); err != nil {
			return fmt.Errorf("cannot replace %s: %w", path, bareError(err))
		}
	}
	return nil
}

func replaceable(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, where a file must go", path)
	}
	return nil
}

// stage writes file under a hidden name, and returns its path.
func stage(dir string, file File) (string, error) {
	path := filepath.Join(dir, "."+file.Name+"."+rand.Text()+".tmp")
	// os.CreateTemp would make a file that only its owner can read.
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	if old, err := os.Lstat(filepath.Join(dir, file.Name)); err == nil && old.Mode().IsRegular() {
		_ = out.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := cmp.Or(fill(out, file), out.Close()); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

func fill(out *os.File, file File) error {
	buffered := bufio.NewWriter(out)
	if err := file.Write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return out.Sync()
}

// bareError drops the path from an error of package os: it may be a hidden one.
func bareError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
