//go:build unix

package child

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A stray is a process that has left its group, as a daemon does with setsid.
// Only its environment still tells whose it is, and only /proc shows that.

const markVariable = "STARTED_BY_LOADBOT"

// liveGroups has the number of each group. Their members are no strays, which
// saves reading the environment of a thousand clients whenever one ends.
var liveGroups sync.Map

// signalStrays signals the processes outside our groups that have the mark.
func signalStrays(mark string, signal syscall.Signal) {
	proc, err := os.Open("/proc")
	if err != nil {
		return
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		group, _ := unix.Getpgid(pid)
		if _, live := liveGroups.Load(group); live {
			continue
		}
		if environment, _ := os.ReadFile("/proc/" + name + "/environ"); bytes.Contains(environment, []byte(mark)) {
			_ = syscall.Kill(pid, signal)
		}
	}
}
