//go:build !windows

package transport

import (
	"net"
	"syscall"
)

const (
	errRefused   = syscall.ECONNREFUSED
	errPortInUse = syscall.EADDRINUSE
)

// reportRefusals has nothing to do, as every connected socket reports them.
func reportRefusals(*net.UDPConn) error { return nil }
