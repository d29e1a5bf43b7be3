//go:build unix

package child

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Open returns our end, which does not block, and the program's. Without a terminal, theirs is nil.
func (t *Terminal) Open() (ours int, theirs *os.File) {
	master, theirs, err := pty.Open()
	if err != nil {
		t.RanOut = !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission)
		return -1, nil
	}
	// Package pty leaves its file in a mode in which closing it ends no read.
	defer master.Close()
	ours, err = unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		_, err = term.MakeRaw(int(theirs.Fd()))
		if err = errors.Join(err, unix.SetNonblock(ours, true)); err == nil {
			return ours, theirs
		}
		unix.Close(ours)
	}
	theirs.Close()
	t.RanOut = true
	return -1, nil
}
