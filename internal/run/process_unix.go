//go:build unix

package run

import (
	"math"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// raiseFileLimit raises the soft limit on open files towards need, as far as
// the hard limit allows, and returns it.
func raiseFileLimit(need int) int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return need // opening the sockets will tell
	}
	raised := unix.Rlimit{Cur: limit.Max, Max: limit.Max}
	if int(min(limit.Cur, math.MaxInt32)) < need && unix.Setrlimit(unix.RLIMIT_NOFILE, &raised) == nil {
		limit = raised
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// usage returns the CPU time of the process and of the children that it has
// waited for, and its own peak memory.
func usage() (own, ofChildren time.Duration, peakBytes int64) {
	var self, children unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &self) != nil || unix.Getrusage(unix.RUSAGE_CHILDREN, &children) != nil {
		return 0, 0, 0
	}
	return time.Duration(self.Utime.Nano() + self.Stime.Nano()), time.Duration(children.Utime.Nano() + children.Stime.Nano()), peakMemory(&self)
}

func peakMemory(self *unix.Rusage) (bytes int64) {
	// Linux starts Maxrss at the peak of the parent, such as "go run", but not VmHWM.
	if proc, err := procfs.Self(); err == nil {
		if status, err := proc.NewStatus(); err == nil && status.VmHWM > 0 {
			return int64(status.VmHWM)
		}
	}
	bytes = int64(self.Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return bytes
	}
	return bytes * 1024
}
