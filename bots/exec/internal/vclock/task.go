//go:build linux

package vclock

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/base/units"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
)

// A task is a thread as /proc shows it.
type task struct {
	tid int32
	// statusFile is nil if the thread had ended before it could be opened.
	statusFile *os.File
}

type taskState int

const (
	working taskState = iota // or waiting for the disk, or stopped
	asleep
	ended
)

func procFile(tid int32, name string) string { return fmt.Sprintf("/proc/%d/task/%[1]d/%s", tid, name) }

func openTask(tid int32) task {
	file, _ := os.Open(procFile(tid, "status"))
	return task{tid, file}
}

func (t task) close() { t.statusFile.Close() }

// status also counts the times that the thread has fallen asleep.
func (t task) status() (state taskState, sleeps int64) {
	var buffer [8 << 10]byte
	n, _ := t.statusFile.ReadAt(buffer[:], 0) // it ends early, or fails once the thread is gone
	switch letter := statusField(buffer[:n], "\nState:"); letter {
	case "", "Z", "X":
		return ended, 0
	case "S":
		sleeps, _ = strconv.ParseInt(statusField(buffer[:n], "\nvoluntary_ctxt_switches:"), 10, 64)
		return asleep, sleeps
	}
	return working, 0
}

func statusField(status []byte, name string) string {
	_, rest, _ := bytes.Cut(status, []byte(name))
	for word := range bytes.FieldsSeq(rest) {
		return string(word)
	}
	return ""
}

func hasEnded(tid int32) bool {
	t := openTask(tid)
	defer t.close()
	state, _ := t.status()
	return state == ended
}

func (t task) read(name string) string {
	text, _ := os.ReadFile(procFile(t.tid, name)) // empty once the thread is gone, which the next look shows
	return strings.TrimSpace(string(text))
}

func (t task) name() string { return units.Quote(t.read("comm")) }

// checkGoverned tells if the thread is of a program that keeps its own time.
func (t task) checkGoverned() error {
	if err := preload.Inspect(procFile(t.tid, "exe")); err != nil {
		return fmt.Errorf("runs %s, which %w", t.name(), err)
	}
	if maps := t.read("maps"); maps != "" && !strings.Contains(maps, sharedName) {
		return fmt.Errorf("runs %s, which did not load the library that LD_PRELOAD names", t.name())
	}
	return nil
}

// A timeout says which argument of a system call, from 0, limits its wait.
type timeout struct {
	call     string
	argument int
	// milliseconds says that it is an int, negative for none, and not a pointer.
	milliseconds bool
}

var timeouts = map[int]timeout{
	unix.SYS_NANOSLEEP:       {call: "nanosleep"},
	unix.SYS_CLOCK_NANOSLEEP: {call: "clock_nanosleep", argument: 2},
	unix.SYS_FUTEX:           {call: "futex", argument: 3},
	unix.SYS_FUTEX_WAITV:     {call: "futex_waitv", argument: 3},
	unix.SYS_PPOLL:           {call: "ppoll", argument: 2},
	unix.SYS_PSELECT6:        {call: "select", argument: 4},
	unix.SYS_EPOLL_PWAIT:     {call: "epoll_pwait", argument: 3, milliseconds: true},
	unix.SYS_EPOLL_PWAIT2:    {call: "epoll_pwait2", argument: 3},
	unix.SYS_RT_SIGTIMEDWAIT: {call: "sigtimedwait", argument: 2},
	unix.SYS_SEMTIMEDOP:      {call: "semtimedop", argument: 3},
	unix.SYS_MQ_TIMEDSEND:    {call: "mq_timedsend", argument: 4},
	unix.SYS_MQ_TIMEDRECEIVE: {call: "mq_timedreceive", argument: 4},
}

// timedCall names the system call in which the thread sleeps, if that has a time-out.
func (t task) timedCall() string {
	fields := strings.Fields(t.read("syscall"))
	if len(fields) < 7 {
		return ""
	}
	number, _ := strconv.Atoi(fields[0])
	limit, known := timeouts[number]
	if !known {
		limit = olderTimeouts[number]
	}
	value, _ := strconv.ParseUint(fields[1+limit.argument], 0, 64)
	if limit.milliseconds && int32(value) < 0 || value == 0 {
		return ""
	}
	return limit.call
}

// descendants lists the threads of a process, of its children and so on, that have not ended.
func descendants(pid int32) (tids []int32) {
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	for _, folder := range folders {
		tid := parseID(filepath.Base(folder))
		if !hasEnded(tid) {
			tids = append(tids, tid)
		}
		for child := range strings.FieldsSeq(task{tid: tid}.read("children")) {
			tids = append(tids, descendants(parseID(child))...)
		}
	}
	return tids
}

func parseID(text string) int32 {
	id, _ := strconv.ParseInt(text, 10, 32) // the kernel wrote it
	return int32(id)
}

// killIfSharing kills a process if it has the file in its memory, and so is not a stranger with a reused number.
func killIfSharing(pid int32, file *os.File) {
	info, err := file.Stat()
	if err != nil {
		return
	}
	inode := strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
	for line := range strings.Lines(task{tid: pid}.read("maps")) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[4] == inode && strings.Contains(fields[5], sharedName) {
			_ = unix.Kill(int(pid), unix.SIGKILL) // unless it has just gone
			return
		}
	}
}
