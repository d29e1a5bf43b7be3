package child

import "syscall"

// dieWithParent covers a container that has no shell for the watchdog.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
