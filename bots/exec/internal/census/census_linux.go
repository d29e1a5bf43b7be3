package census

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Of lists the sockets of a process and its descendants. What cannot be read, as of one that has ended, is left out.
func Of(pid int) (sockets []Socket) {
	folder := fmt.Sprintf("/proc/%d/", pid)
	files, _ := os.ReadDir(folder + "fd")
	for _, file := range files {
		name, path := make([]byte, len("UDPLITEv6 ")), folder+"fd/"+file.Name()
		if to, _ := os.Readlink(path); !strings.HasPrefix(to, "socket:") {
			continue
		}
		var stat unix.Stat_t
		if _, err := unix.Getxattr(path, "system.sockprotoname", name); err != nil || unix.Stat(path, &stat) != nil {
			continue
		}
		if tcp := strings.Contains(string(name), "TCP"); tcp || strings.HasPrefix(string(name), "UDP") {
			fd, _ := strconv.Atoi(file.Name())
			sockets = append(sockets, Socket{stat.Ino, tcp, pid, fd})
		}
	}
	lists, _ := filepath.Glob(folder + "task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			sockets = append(sockets, Of(pid)...)
		}
	}
	return sockets
}

// Locate gives the ends, by inode, of those sockets that have a port. It reads the
// system's tables, which takes milliseconds.
func Locate(sockets []Socket) map[uint64]Ends {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	var all procfs.NetIPSocket
	if slices.ContainsFunc(sockets, func(s Socket) bool { return !s.TCP }) {
		v4, _ := fs.NetUDP()
		v6, _ := fs.NetUDP6() // a system may lack IPv6
		all = slices.Concat(all, procfs.NetIPSocket(v4), procfs.NetIPSocket(v6))
	}
	if slices.ContainsFunc(sockets, func(s Socket) bool { return s.TCP }) {
		v4, _ := fs.NetTCP()  //nolint:staticcheck // netlink needs kernel modules that sandboxes lack
		v6, _ := fs.NetTCP6() //nolint:staticcheck // the same
		all = slices.Concat(all, procfs.NetIPSocket(v4), procfs.NetIPSocket(v6))
	}
	wanted, ends := map[uint64]bool{}, map[uint64]Ends{}
	for _, s := range sockets {
		wanted[s.Inode] = true
	}
	for _, line := range all {
		if wanted[line.Inode] {
			ends[line.Inode] = Ends{addrPort(line.LocalAddr, line.LocalPort), addrPort(line.RemAddr, line.RemPort)}
		}
	}
	return ends
}

func addrPort(ip net.IP, port uint64) netip.AddrPort {
	if port == 0 {
		return netip.AddrPort{}
	}
	addr, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port))
}

// Activity gives a number that changes when a connection has carried bytes, or a UDP socket has been
// read from, since the last call. It is not known of a UDP socket that has only sent, nor where a
// container forbids borrowing the socket.
func (s Socket) Activity() (mark int64, known bool) {
	process, err := unix.PidfdOpen(s.pid, 0)
	if err != nil {
		return 0, false
	}
	defer unix.Close(process)
	fd, err := unix.PidfdGetfd(process, s.fd, 0)
	if err != nil {
		return 0, false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Ino != s.Inode {
		return 0, false
	}
	if s.TCP {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		return int64(info.Bytes_acked + info.Bytes_received), err == nil
	}
	var stamp unix.Timeval
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCGSTAMP, uintptr(unsafe.Pointer(&stamp)))
	return stamp.Nano(), errno == 0
}
