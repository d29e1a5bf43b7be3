package transport

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A message holds the arguments of recvmsg and sendto. The calls are made
// here because their wrappers in package unix allocate an address each time.
// They are raw, and so hidden from the scheduler, because they never block.
type message struct {
	header  unix.Msghdr
	vector  unix.Iovec
	peer    unix.RawSockaddrInet6 // or, in the same room, an address of IPv4
	control [8]uint64             // aligned room for a time stamp and a drop count
	payload [datagramMax]byte
}

type received struct {
	payload []byte
	from    netip.AddrPort
	// stamp is when the datagram arrived, if the kernel said.
	stamp time.Time
	// dropped counts all that the socket had dropped by then.
	dropped uint32
}

func (m *message) receive(fd int) (received, unix.Errno) {
	m.vector.Base = &m.payload[0]
	m.vector.SetLen(len(m.payload))
	control := (*[unsafe.Sizeof(m.control)]byte)(unsafe.Pointer(&m.control))
	m.header = unix.Msghdr{
		Name:    (*byte)(unsafe.Pointer(&m.peer)),
		Namelen: unix.SizeofSockaddrInet6,
		Iov:     &m.vector,
		Iovlen:  1,
		Control: &control[0],
	}
	m.header.SetControllen(len(control))
	n, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(fd), uintptr(unsafe.Pointer(&m.header)), 0)
	if errno != 0 {
		return received{}, errno
	}

	ip := netip.AddrFrom16(m.peer.Addr)
	if m.peer.Family == unix.AF_INET {
		ip = netip.AddrFrom4(m.peer4().Addr)
	} else if m.peer.Scope_id != 0 {
		ip = ip.WithZone(strconv.Itoa(int(m.peer.Scope_id)))
	}
	got := received{payload: m.payload[:n], from: netip.AddrPortFrom(ip, binary.BigEndian.Uint16(m.peerPort()))}
	for rest := control[:m.header.Controllen]; len(rest) >= unix.CmsgLen(0); {
		header, data, next, err := unix.ParseOneSocketControlMessage(rest)
		if err != nil {
			break
		}
		switch {
		case header.Level != unix.SOL_SOCKET:
		case header.Type == unix.SCM_TIMESTAMP && len(data) >= int(unsafe.Sizeof(unix.Timeval{})):
			got.stamp = time.Unix((*unix.Timeval)(unsafe.Pointer(&data[0])).Unix())
		case header.Type == unix.SO_RXQ_OVFL && len(data) >= 4:
			got.dropped = binary.NativeEndian.Uint32(data)
		}
		rest = next
	}
	return got, 0
}

// send sends to an address as receive gave it, or without one to the socket's peer.
func (m *message) send(fd int, to netip.AddrPort, packet []byte) unix.Errno {
	peer, peerSize := &m.peer, uintptr(unix.SizeofSockaddrInet6)
	switch ip := to.Addr(); {
	case ip.Is4():
		*m.peer4() = unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: ip.As4()}
	case ip.Is6():
		m.peer = unix.RawSockaddrInet6{Family: unix.AF_INET6, Addr: ip.As16()}
		if ip.Zone() != "" {
			zone, _ := strconv.Atoi(ip.Zone())
			m.peer.Scope_id = uint32(zone)
		}
	default:
		peer, peerSize = nil, 0
	}
	binary.BigEndian.PutUint16(m.peerPort(), to.Port())
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd),
		uintptr(unsafe.Pointer(unsafe.SliceData(packet))), uintptr(len(packet)), 0, uintptr(unsafe.Pointer(peer)), peerSize)
	return errno
}

func (m *message) peer4() *unix.RawSockaddrInet4 {
	return (*unix.RawSockaddrInet4)(unsafe.Pointer(&m.peer))
}

// peerPort returns the bytes of the peer's port, which are in network order.
func (m *message) peerPort() []byte { return (*[2]byte)(unsafe.Pointer(&m.peer.Port))[:] }

func toSockaddr(addr netip.AddrPort) (family int, _ unix.Sockaddr, _ error) {
	ip := addr.Addr()
	if ip.Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: int(addr.Port())}, nil
	}
	zone, err := strconv.Atoi(ip.Zone())
	if err != nil && ip.Zone() != "" {
		device, err := net.InterfaceByName(ip.Zone())
		if err != nil {
			return 0, nil, fmt.Errorf("zone %q: %w", ip.Zone(), err)
		}
		zone = device.Index
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: ip.As16(), Port: int(addr.Port()), ZoneId: uint32(zone)}, nil
}

func fromSockaddr(addr unix.Sockaddr) netip.AddrPort {
	switch addr := addr.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(addr.Addr), uint16(addr.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(addr.Addr), uint16(addr.Port))
	}
	return netip.AddrPort{}
}
