package transport

import (
	"cmp"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	errRefused   = windows.WSAECONNRESET
	errPortInUse = windows.WSAEADDRINUSE
)

// reportRefusals turns errRefused back on. Go turns it off as it opens any UDP
// socket, after a dialer's Control has run, for the sake of servers.
func reportRefusals(conn *net.UDPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var ioctlErr error
	err = raw.Control(func(socket uintptr) {
		var on, returned uint32 = 1, 0
		ioctlErr = windows.WSAIoctl(windows.Handle(socket), windows.SIO_UDP_CONNRESET,
			(*byte)(unsafe.Pointer(&on)), uint32(unsafe.Sizeof(on)), nil, 0, &returned, nil, 0)
	})
	return cmp.Or(err, os.NewSyscallError("wsaioctl", ioctlErr))
}
