//go:build linux

package vclock

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strings"
	"time"
)

// auditEvery is the most virtual time for which a program that runs goes without an audit.
const auditEvery = time.Second

var errRealTimer = errors.New("waits on the real clock: it has set a timer descriptor without the C library, as the Rust crate polling does")

// audit looks for timer descriptors of the kernel's, since the library's are of another kind.
// A wait for one has no time-out to give it away, and would pass for a hang.
func (p *Program) audit() error {
	s := p.memory.shared
	p.runs++
	if bits.OnesCount(p.runs) > 1 && s.now < p.auditedAt+auditEvery {
		return nil
	}
	since := p.auditedAt
	p.auditedAt = s.now
	audited := map[int32]bool{}
	threads := s.listed()
	for i := range threads {
		t := &threads[i]
		if t.state.Load() == free || audited[t.pid] {
			continue
		}
		if hasRealTimer(t.pid) {
			return errRealTimer
		}
		p.traceLibraries(t.pid, since)
		audited[t.pid] = true
	}
	return nil
}

// hasRealTimer reports whether a process has a timer descriptor that is running or has expired.
func hasRealTimer(pid int32) bool {
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // none, if it has ended
	for _, fd := range descriptors {
		if kind, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, fd.Name())); kind != "anon_inode:[timerfd]" {
			continue
		}
		info := task{tid: pid}.read("fdinfo/" + fd.Name())
		if info != "" && (!strings.Contains(info, "it_value: (0, 0)") || statusField([]byte(info), "\nticks:") != "0") {
			return true
		}
	}
	return false
}
