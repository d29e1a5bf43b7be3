// Package census finds the UDP and TCP sockets that a process and its descendants hold. Only Linux tells.
package census

import "net/netip"

// A Socket is one that a process holds.
type Socket struct {
	Inode uint64
	TCP   bool

	pid, fd int
}

// Ends are a socket's addresses. Remote is zero unless it is connected.
type Ends struct{ Local, Remote netip.AddrPort }
