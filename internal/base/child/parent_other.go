//go:build unix && !linux

package child

import "syscall"

// dieWithParent leaves the job to the watchdog.
func dieWithParent(*syscall.SysProcAttr) {}
