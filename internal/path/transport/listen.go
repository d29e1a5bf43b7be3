package transport

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
)

// ServerBufferBytes is asked for at a server's socket, where the usual
// default holds only some 256 small datagrams.
const ServerBufferBytes = 4 << 20

const sendTries = 4

// ListenUDP opens a server's socket at HOST:PORT with large buffers. It also
// returns the size of the receive buffer that the system granted, or 0 where
// the system does not tell.
func ListenUDP(address string) (conn *net.UDPConn, bufferBytes int, err error) {
	addr, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, 0, ListenError(address, err)
	}
	if conn, err = net.ListenUDP("udp", addr); err != nil {
		return nil, 0, ListenError(address, err)
	}
	// Linux cuts a request down to its limit, and other systems refuse it.
	for size := ServerBufferBytes; size > datagramMax; size /= 2 {
		if conn.SetReadBuffer(size) == nil && conn.SetWriteBuffer(size) == nil {
			break
		}
	}
	return conn, receiveBufferBytes(conn), nil
}

// Send sends from a server's socket, and reports whether the datagram left this machine.
func Send(conn *net.UDPConn, to netip.AddrPort, packet []byte) bool {
	// A send also fails to tell of an earlier datagram to a client that has gone.
	for range sendTries {
		_, err := conn.WriteToUDPAddrPort(packet, to)
		if err == nil || errors.Is(err, syscall.ENOBUFS) {
			return err == nil
		}
		ClearErrors(conn)
	}
	return false
}

// ListenError explains why a UDP or TCP socket could not be opened at address.
func ListenError(address string, err error) error {
	switch {
	case errors.Is(err, errPortInUse):
		return fmt.Errorf("cannot listen on %s: the port is in use; stop what holds it, or choose another (port 0 picks a free one)", address)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("cannot listen on %s: permission denied; choose a port above 1023", address)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // without the address again
	}
	return fmt.Errorf("cannot listen on %s: %w", address, err)
}
