//go:build linux

package vclock

import (
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
)

// All of these mirror preload/shared.h, which says what they mean.
const (
	sharedVariable  = "LOADBOT_CLOCK"
	libraryVariable = "LOADBOT_CLOCK_LIBRARY"
	threadsMax      = 1024
	faultSize       = 128
	eventsMax       = 16384
	headSize        = 232
)

const (
	free = iota
	running
	parked
)

type thread struct {
	state                    atomic.Uint32
	tid                      atomic.Int32
	pid                      int32
	polls, activity, signals uint32
	deadline                 time.Duration
	key, ticket              uint64
}

const (
	sentEvent = iota
	chanceEvent
)

type event struct {
	at         time.Duration
	kind, size uint32
	hash       uint64
	head       [headSize]byte
}

type shared struct {
	bell                             atomic.Uint32
	turn                             atomic.Int32
	activity, signals, spawned, used atomic.Uint32
	lookingUp                        atomic.Int32
	tickets                          uint64
	now, horizon                     time.Duration
	random                           uint64
	fault                            [faultSize]byte
	threads                          [threadsMax]thread
	tracing                          uint32
	eventsUsed                       atomic.Uint32
	earlierBegan, earlierEnded       int64
	events                           [eventsMax]event
}

// sharedName shows in the memory map of a process that the library governs.
const sharedName = "loadbot-clock"

// A mapping is shared memory, which goes when the last process that has it does.
type mapping struct {
	*shared
	file  *os.File
	bytes []byte
}

func newMapping() (m mapping, err error) {
	if m.file, m.bytes, err = preload.Share(sharedName, int(unsafe.Sizeof(shared{}))); err != nil {
		return m, err
	}
	m.shared = (*shared)(unsafe.Pointer(&m.bytes[0]))
	m.turn.Store(-1)
	return m, nil
}

func (m *mapping) close() {
	_ = unix.Munmap(m.bytes) // fails only for what is not mapped
	m.file.Close()
	*m = mapping{}
}

// listed returns the threads that may be in use. A program could write anything here.
func (s *shared) listed() []thread { return s.threads[:min(s.used.Load(), threadsMax)] }

const (
	futexWait = 0
	futexWake = 1
)

func wakeFutex(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1)
}

// awaitFutex sleeps while a word has the given value, and reports whether the time ran out.
// It does not tell Go's scheduler, which would wake another thread at every hand-over.
func awaitFutex(word *atomic.Uint32, value uint32, timeout time.Duration) bool {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _, errno := unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&limit)), 0, 0)
	return errno == unix.ETIMEDOUT
}
