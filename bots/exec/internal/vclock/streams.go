//go:build linux

package vclock

import (
	"io"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

const (
	// pipeSize is what Linux gives a pipe.
	pipeSize = 64 << 10
	// terminalRead is what one read of a terminal gives at most.
	terminalRead = 4 << 10
	// unreadMax bounds the input that waits behind a full pipe.
	unreadMax = 256 << 10
)

var pipeBuffers = sync.Pool{New: func() any { return new([pipeSize]byte) }}

// streams are our ends of a program's pipes. No goroutine serves them, so that
// what is printed is read at the virtual time when it was.
type streams struct {
	outputs []unix.PollFd
	writers []io.Writer // one for each output
	// input is -1 if there is none.
	input  int
	unread []byte
}

// traffic tells which ways bytes have moved.
type traffic struct{ input, output bool }

// open puts pipes in place of cmd's streams, and returns its ends of them, even with an error.
func (s *streams) open(cmd *exec.Cmd, stdin bool) (theirs []*os.File, err error) {
	s.input = -1
	pipe := func(ourEnd int) (int, *os.File, error) {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			return -1, nil, os.NewSyscallError("pipe2", err)
		}
		theirs = append(theirs, os.NewFile(uintptr(ends[1-ourEnd]), "pipe"))
		return ends[ourEnd], theirs[len(theirs)-1], unix.SetNonblock(ends[ourEnd], true)
	}
	openOutput := func(to io.Writer) (int, *os.File, error) {
		if terminal, wanted := to.(*child.Terminal); wanted {
			if ours, file := terminal.Open(); file != nil {
				theirs = append(theirs, file)
				return ours, file, nil
			}
		}
		return pipe(0)
	}
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		ours, file, err := openOutput(*output)
		if err != nil {
			return theirs, err
		}
		s.outputs, s.writers = append(s.outputs, unix.PollFd{Fd: int32(ours), Events: unix.POLLIN}), append(s.writers, *output)
		*output = file
	}
	if stdin {
		s.input, cmd.Stdin, err = pipe(1)
	}
	return theirs, err
}

func (s *streams) tell(line []byte) bool {
	if len(s.unread) > 0 && len(s.unread)+len(line) > unreadMax {
		return false
	}
	s.unread = append(s.unread, line...)
	s.feed()
	return true
}

func (s *streams) feed() bool {
	if len(s.unread) == 0 {
		return false
	}
	n, _ := unix.Write(s.input, s.unread) // a program need not read
	if n > 0 {
		s.unread = append(s.unread[:0], s.unread[n:]...)
	}
	return n > 0
}

// pump moves what it can without waiting.
func (s *streams) pump() traffic {
	moved := traffic{input: s.feed()}
	ready, err := unix.Poll(s.outputs, 0)
	for err == unix.EINTR {
		ready, err = unix.Poll(s.outputs, 0)
	}
	if ready <= 0 {
		return moved
	}
	buffer := pipeBuffers.Get().(*[pipeSize]byte)
	defer pipeBuffers.Put(buffer)
	for i, output := range s.outputs {
		if output.Revents&unix.POLLIN == 0 {
			continue
		}
		// A terminal gives a little at a time. The bound is for a writer that is not parked.
		for range 2 * pipeSize / terminalRead {
			n, _ := unix.Read(int(output.Fd), buffer[:])
			if n <= 0 {
				break
			}
			_, _ = s.writers[i].Write(buffer[:n]) // they keep or drop lines, and do not fail
			moved.output = true
		}
	}
	return moved
}

func (s *streams) close() {
	for _, output := range s.outputs {
		unix.Close(int(output.Fd))
	}
	if s.input >= 0 {
		unix.Close(s.input)
	}
	*s = streams{input: -1}
}
