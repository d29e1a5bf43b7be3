package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/loadbot-project/loadbot/internal/base/atomicfile"
)

// Previous is the folder, within that of the reports, to which Retire moves them.
const Previous = "previous"

// PreviousPartial takes the place of Previous for work that was cut short, which must not displace a whole result.
const PreviousPartial = Previous + "/partial"

// Logs is the folder, within that of the reports, of what programs printed.
const Logs = "logs"

var (
	logName     = regexp.MustCompile(`^(bot|server)-\d+(\.file)?\.log$`)
	captureName = regexp.MustCompile(`^bot-\d+\.pcapng$`)
)

// CaptureName is that of the file of a bot's packets.
func CaptureName(bot int) string { return fmt.Sprintf("bot-%d.pcapng", bot) }

// NumberedNames lists the logs and captures that earlier runs left in dir and its Previous, whole or not.
func NumberedNames(dir string) []string {
	return slices.Concat(namesLike(logName, dir, Logs), namesLike(captureName, dir, ""))
}

// namesLike goes by a pattern, since the folder may hold the user's own files too.
func namesLike(pattern *regexp.Regexp, dir, within string) (names []string) {
	for _, folder := range []string{filepath.Join(dir, within), filepath.Join(dir, Previous, within), filepath.Join(dir, PreviousPartial, within)} {
		entries, _ := os.ReadDir(folder) // There need be none.
		for _, entry := range entries {
			if name := atomicfile.FinalName(entry.Name()); pattern.MatchString(name) {
				names = append(names, filepath.Join(within, name))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Retire moves the named files of an earlier run to Previous, in place of those
// of the run before. Unless they hold a whole result, Previous stays as it is.
func Retire(dir string, names ...string) error {
	atomicfile.RemoveAbandoned(dir, names...)
	isPresent := func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	}
	if !slices.ContainsFunc(names, isPresent) {
		return nil
	}
	// A run that gave no result may have left logs, which displace only other logs.
	previous, hasResult := filepath.Join(dir, Previous), isPresent(mainFile(names))
	if !hasResult || isPartial(filepath.Join(dir, mainFile(names))) {
		previous = filepath.Join(dir, PreviousPartial)
	}
	for _, name := range names {
		from, to := filepath.Join(dir, name), filepath.Join(previous, name)
		if !isPresent(name) {
			if hasResult {
				_ = os.Remove(to) // There is seldom one.
			}
			continue
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(from, to)); err != nil {
			return fmt.Errorf("cannot move %s to %s: %w", from, filepath.Dir(to), atomicfile.WithoutPath(err))
		}
	}
	atomicfile.SyncDir(previous)
	return nil
}

// mainFile picks, among the names of a command's files, the JSON from which the rest are made.
func mainFile(names []string) string {
	return names[slices.IndexFunc(names, func(name string) bool { return filepath.Ext(name) == ".json" })]
}

func isPartial(path string) bool {
	text, _ := os.ReadFile(path) // There need be none.
	var work struct{ Partial bool }
	return json.Unmarshal(text, &work) == nil && work.Partial
}

// A Lock keeps other processes from a command's files in one folder. The zero Lock is not held.
type Lock struct{ file atomic.Pointer[flock.Flock] }

// Take fails if another process holds the lock. It does nothing if the lock is
// held already, or cannot be had at all, as in a folder that is yet to be made.
func (l *Lock) Take(dir string, names ...string) error {
	if l.file.Load() != nil {
		return nil
	}
	file := flock.New(filepath.Join(dir, "."+mainFile(names)+".lock"))
	switch taken, err := file.TryLock(); {
	case taken:
		l.file.Store(file)
	case err == nil:
		return fmt.Errorf("another loadbot is still writing %s", filepath.Join(dir, mainFile(names)))
	}
	return nil
}

// Release gives the lock up, if it is held. It may be called from any goroutine.
func (l *Lock) Release() {
	if file := l.file.Swap(nil); file != nil {
		_ = os.Remove(file.Path()) // One that stays holds nobody back.
		_ = file.Unlock()
	}
}

// Prepare makes the folder dir if need be, and finds out whether Save could
// write the named files there, so that a long run does not end in vain.
func Prepare(dir string, names ...string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, not a folder", dir)
	}
	if err := makeRoom(dir, names); err != nil {
		return err
	}
	// An empty file would fit on a full disk.
	trial, err := stage(dir, Bytes("trial", make([]byte, 64<<10)))
	if err != nil {
		return fmt.Errorf("cannot write in the folder %s: %w", dir, err)
	}
	trial.Discard()
	atomicfile.SyncDir(filepath.Join(dir, "..")) // The folder itself may be new.
	return nil
}

// Save replaces files in the folder dir, each atomically, and touches nothing
// else. It replaces none until all are on the disk, so that a failure leaves
// the earlier ones whole and of one run.
func Save(dir string, files ...File) error {
	if err := makeRoom(dir, namesOf(files)); err != nil {
		return err
	}
	var staged []*atomicfile.File
	for _, file := range files {
		out, err := stage(dir, file)
		if err != nil {
			return fmt.Errorf("cannot write %s: %w; the folder is as it was", filepath.Join(dir, file.Name), err)
		}
		defer out.Discard()
		staged = append(staged, out)
	}
	for _, out := range staged {
		if err := out.Commit(); err != nil {
			return fmt.Errorf("cannot replace %s: %w", out.Path(), err)
		}
	}
	atomicfile.SyncDir(dir)
	return nil
}

func makeRoom(dir string, names []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w", dir, atomicfile.WithoutPath(err))
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder, where a file must go", path)
		}
	}
	return nil
}

// stage writes a file, and leaves it to be committed.
func stage(dir string, file File) (*atomicfile.File, error) {
	out, err := atomicfile.Create(filepath.Join(dir, file.Name))
	if err != nil {
		return nil, err
	}
	// A file that was kept private stays so, though its last version has moved.
	if _, err := os.Lstat(out.Path()); err != nil {
		out.CopyMode(filepath.Join(dir, PreviousPartial, file.Name))
		out.CopyMode(filepath.Join(dir, Previous, file.Name))
	}
	if err := cmp.Or(file.Write(out), out.Close()); err != nil {
		out.Discard()
		return nil, atomicfile.WithoutPath(err)
	}
	return out, nil
}
