//go:build linux

package vclock

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/base/clock"
)

// chooseEvery is how much real time passes before a Core may be another.
const chooseEvery = 100 * time.Millisecond

// A Core keeps some programs on the same processor as their caller. Only one of
// them runs at a time anyway, and the kernel would rather wake an idle processor
// at each hand-over, which costs several times as much.
//
// Setting an affinity may fail in a sandbox, which only makes the run slower.
type Core struct {
	// only has the one processor, and is empty before the first Enter.
	only     unix.CPUSet
	cpu      uint32
	chosenAt clock.Epoch
	// all is what the caller's thread had.
	all unix.CPUSet
}

// Enter keeps the calling goroutine on the core, until Leave.
func (c *Core) Enter() {
	runtime.LockOSThread()
	_ = unix.SchedGetaffinity(0, &c.all)
	if c.only.Count() == 0 || c.chosenAt.Elapsed() > chooseEvery {
		c.choose()
	}
	_ = unix.SchedSetaffinity(0, &c.only)
}

// choose leaves it to the kernel, which wakes a sleeper where it was unless that processor is busy and another idle.
func (c *Core) choose() {
	_ = unix.Nanosleep(&unix.Timespec{Nsec: 1}, nil)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&c.cpu)), 0, 0)
	c.only.Zero()
	c.only.Set(int(c.cpu))
	c.chosenAt = clock.Start()
}

// Leave frees the goroutine.
func (c *Core) Leave() {
	_ = unix.SchedSetaffinity(0, &c.all)
	runtime.UnlockOSThread()
}

// A placement is where a thread was last put.
type placement struct {
	tid int32
	cpu uint32
}

// fetch moves a thread to the core, unless it is there.
func (c *Core) fetch(tid int32, last *placement) {
	if here := (placement{tid, c.cpu}); c.only.Count() > 0 && tid != 0 && *last != here {
		_ = unix.SchedSetaffinity(int(tid), &c.only)
		*last = here
	}
}
