//go:build linux

package vclock

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/base/clock"
)

// chooseEvery is how much real time passes before a Core may be another.
const chooseEvery = 100 * time.Millisecond

// occupants counts, for each processor, the Cores of this process that have been entered.
var occupants struct {
	sync.Mutex
	of [cpusMax]int
}

const cpusMax = 1024

// A Core keeps a program on the same processor as the goroutine that runs it. Only one
// of the two works at a time anyway, and the kernel would rather wake an idle processor
// at each hand-over, which costs several times as much.
//
// Setting an affinity may fail in a sandbox, which only makes the run slower.
type Core struct {
	cpu int
	// only has that processor, and is empty before the first Enter. all is what the caller's thread had.
	only, all unix.CPUSet
	chosenAt  clock.Epoch
}

// Enter keeps the calling goroutine on the core, until Leave.
func (c *Core) Enter() {
	runtime.LockOSThread()
	_ = unix.SchedGetaffinity(0, &c.all)
	if c.only.Count() == 0 || c.isStale() {
		c.cpu, c.chosenAt = kernelsChoice(), clock.Start()
	}
	c.occupy()
	c.only.Zero()
	c.only.Set(c.cpu)
	_ = unix.SchedSetaffinity(0, &c.only)
}

// isStale reports whether the next Enter will choose a processor afresh.
func (c *Core) isStale() bool { return c.chosenAt.Elapsed() > chooseEvery }

// kernelsChoice is where a sleeper is woken: where it was, unless that processor is busy and another idle.
func kernelsChoice() int {
	var cpu uint32
	_ = unix.Nanosleep(&unix.Timespec{Nsec: 1}, nil)
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu % cpusMax)
}

// occupy moves aside for another run, which the kernel will not do where no processor is idle.
func (c *Core) occupy() {
	occupants.Lock()
	defer occupants.Unlock()
	for cpu := 0; cpu < cpusMax && occupants.of[c.cpu] > 0; cpu++ {
		if c.all.IsSet(cpu) && occupants.of[cpu] < occupants.of[c.cpu] {
			c.cpu = cpu
		}
	}
	occupants.of[c.cpu]++
}

// Leave frees the goroutine.
func (c *Core) Leave() {
	occupants.Lock()
	occupants.of[c.cpu]--
	occupants.Unlock()
	_ = unix.SchedSetaffinity(0, &c.all)
	runtime.UnlockOSThread()
}

// A placement is where a thread was last put.
type placement struct {
	tid int32
	cpu int
}

// fetch moves a thread to the core, unless it is there.
func (c *Core) fetch(tid int32, last *placement) {
	if here := (placement{tid, c.cpu}); c.only.Count() > 0 && tid != 0 && *last != here {
		_ = unix.SchedSetaffinity(int(tid), &c.only)
		*last = here
	}
}
