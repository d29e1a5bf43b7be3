//go:build unix

package run

import (
	"math"
	"runtime"
	"time"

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
	if uint64(limit.Cur) < uint64(need) && unix.Setrlimit(unix.RLIMIT_NOFILE, &raised) == nil {
		limit = raised
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// usage returns the CPU time of the process and of the children that it has
// waited for, and its own peak memory.
func usage() (cpu time.Duration, peakBytes int64) {
	var self, children unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &self) != nil || unix.Getrusage(unix.RUSAGE_CHILDREN, &children) != nil {
		return 0, 0
	}
	peakBytes = int64(self.Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return time.Duration(self.Utime.Nano() + self.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano()), peakBytes
}
