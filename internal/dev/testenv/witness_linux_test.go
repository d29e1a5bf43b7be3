package testenv

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheWitnessTellsOfBeingHeldUp(t *testing.T) {
	signalChild := func(signal syscall.Signal) {
		lists, _ := filepath.Glob("/proc/self/task/*/children")
		if lists == nil {
			t.Skip("this kernel does not list a process's children")
		}
		for _, list := range lists {
			text, _ := os.ReadFile(list)
			if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
				_ = syscall.Kill(pid, signal)
			}
		}
	}
	stall := longestStall(t, func() {
		signalChild(syscall.SIGSTOP)
		time.Sleep(3 * hopelessStall)
		signalChild(syscall.SIGCONT)
	})
	if stall < hopelessStall {
		t.Errorf("it saw a stall of only %v", stall)
	}
}
