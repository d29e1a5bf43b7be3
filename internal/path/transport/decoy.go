package transport

import (
	"io"
	"net"
)

// Decoy listens where a client would come that speaks the wrong protocol, "tcp" or
// "udp". When the first comes it calls tried, from another goroutine, and stops.
// It does nothing if the port is taken.
func Decoy(protocol, address string, tried func()) (stop func()) {
	var socket io.Closer
	var wait func()
	if protocol == "tcp" {
		listener, err := ListenTCP(address)
		if err != nil {
			return func() {}
		}
		socket, wait = listener, func() {
			conn, err := listener.Accept()
			if err == nil {
				defer conn.Close()
				tried()
			}
		}
	} else {
		conn, err := net.ListenPacket("udp", address)
		if err != nil {
			return func() {}
		}
		socket, wait = conn, func() {
			_, _, err := conn.ReadFrom(make([]byte, 1500))
			if err == nil {
				tried()
			}
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
		socket.Close()
	}()
	return func() {
		socket.Close()
		<-done
	}
}
