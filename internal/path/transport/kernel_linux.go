package transport

import (
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KernelDrops returns how many datagrams the system has dropped at an open
// socket, as it does when the buffer is full. Only Linux tells.
func KernelDrops(conn *net.UDPConn) (n int64, known bool) {
	info, known := memoryInfo(conn)
	return int64(info[unix.SK_MEMINFO_DROPS]), known
}

func receiveBufferBytes(conn *net.UDPConn) int {
	info, _ := memoryInfo(conn)
	return int(info[unix.SK_MEMINFO_RCVBUF]) / 2 // the kernel doubles a request, for its bookkeeping
}

func memoryInfo(conn *net.UDPConn) (info [unix.SK_MEMINFO_VARS]uint32, known bool) {
	control(conn, func(fd int) {
		size := uint32(unsafe.Sizeof(info))
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		known = errno == 0
	})
	return info, known
}
