//go:build !linux

package transport

import "net"

func (n udpNetwork) NewStation() (Station, error) { return newPortableStation(n.clock), nil }

// KernelDrops returns how many datagrams the system has dropped at an open
// socket, as it does when the buffer is full. Only Linux tells.
func KernelDrops(*net.UDPConn) (n int64, known bool) { return 0, false }

// ReportSendDrops has Send fail when this machine drops the datagram. Only Linux tells.
func ReportSendDrops(*net.UDPConn) {}

// ClearErrors must follow a failed read, after ReportSendDrops.
func ClearErrors(*net.UDPConn) {}

func receiveBufferBytes(*net.UDPConn) int { return 0 }
