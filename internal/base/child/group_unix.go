//go:build unix

package child

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// watchdogScript kills its process group when its input closes, which the
// kernel sees to however loadbot ends. That reaches the programs behind a
// wrapper such as `go run`, which a parent-death signal does not. It finds the
// group's strays by their mark, which is its argument.
const watchdogScript = `trap '' HUP INT TERM; read -r _; kill -s TERM 0
for stray in $(grep -lsF "$1" /proc/[0-9]*/environ); do stray=${stray%/*}; kill -s KILL "${stray##*/}"; done
kill -s KILL 0`

// A group is a process group: a program, its descendants and their watchdog.
type group struct {
	id int
	// mark is in the environment of all its processes, even those that leave it.
	mark     string
	program  *os.Process
	watchdog *exec.Cmd // nil on a machine with no shell
	lifeline io.Closer // the watchdog's input
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{mark: markVariable + "=" + rand.Text()}
	g.startWatchdog()
	cmd.Env = append(slices.Clip(cmd.Env), g.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		g.dismissWatchdog()
		return nil, err
	}
	g.program = cmd.Process
	if g.watchdog == nil {
		g.id = cmd.Process.Pid
	}
	liveGroups.Store(g.id, nil)
	return g, nil
}

// startWatchdog founds the group, so that no program ever runs unwatched.
func (g *group) startWatchdog() {
	shell := exec.Command("/bin/sh", "-c", watchdogScript, "loadbot-watchdog", g.mark)
	shell.Env = []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if lifeline, err := shell.StdinPipe(); err == nil && shell.Start() == nil {
		g.id, g.watchdog, g.lifeline = shell.Process.Pid, shell, lifeline
	}
}

func (g *group) dismissWatchdog() {
	if g.watchdog != nil {
		_ = g.lifeline.Close()
		_ = g.watchdog.Wait() // it always dies of a signal
	}
}

// Signalling fails only when nobody is left to signal.

func (g *group) terminate() {
	_ = syscall.Kill(-g.id, syscall.SIGTERM)
	signalStrays(g.mark, syscall.SIGTERM)
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	_ = g.program.Kill() // it may have left the group
	signalStrays(g.mark, syscall.SIGKILL)
	g.dismissWatchdog()
	liveGroups.Delete(g.id)
}
