//go:build linux

package vclock

import (
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Programs order and hash things by their addresses, which must therefore repeat. They also make
// ids of them, as Godot does, so each program must have its own. The library moves the heap.

// fixAddresses turns the kernel's random addresses off for what this thread starts. A container may forbid it.
func (p *Program) fixAddresses() (undo func()) {
	const query, noRandomize = 0xffffffff, 0x0040000
	before, _, _ := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0)
	if _, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, before|noRandomize, 0, 0); errno != 0 {
		p.noteChance("memory addresses, which this system makes random")
	}
	return func() { _, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, before, 0, 0) }
}

// placeStack pads the environment, below which the stack begins, to a size that the seed alone decides.
// A longer port or path then moves nothing.
func placeStack(cmd *exec.Cmd, seed uint64) {
	const step, steps = 16, 1024
	// One that is larger than this to begin with still gets a place of its own.
	const usualMax = 8 << 10
	size := 0
	for _, text := range slices.Concat(cmd.Args, cmd.Environ()) {
		size += len(text) + 1
	}
	padding := max(usualMax-size, 0) + step*int(seed%steps)
	cmd.Env = append(cmd.Env, "LOADBOT_CLOCK_PADDING="+strings.Repeat(".", padding))
}
