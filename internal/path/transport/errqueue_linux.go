package transport

import (
	"net"

	"golang.org/x/sys/unix"
)

// reportSendDrops has a send fail when the machine's own queue drops the
// datagram, which Linux otherwise keeps quiet about. In return, the socket's
// errors pile up until clearErrors.
func reportSendDrops(fd int) {
	// One of the two is for the other family, and a sandbox may lack both.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_RECVERR, 1)
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_RECVERR, 1)
}

// errorsAtOnce keeps a flood of errors from holding a reader.
const errorsAtOnce = 1024

func clearErrors(fd int) {
	for range errorsAtOnce {
		if _, _, err := unix.Recvfrom(fd, nil, unix.MSG_ERRQUEUE|unix.MSG_DONTWAIT); err != nil {
			return
		}
	}
}

// ReportSendDrops has Send fail when this machine drops the datagram. Only Linux tells.
func ReportSendDrops(conn *net.UDPConn) { control(conn, reportSendDrops) }

// ClearErrors must follow a failed read, after ReportSendDrops.
func ClearErrors(conn *net.UDPConn) { control(conn, clearErrors) }

func control(conn *net.UDPConn, do func(fd int)) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { do(int(fd)) }) // fails only on a closed socket
	}
}
