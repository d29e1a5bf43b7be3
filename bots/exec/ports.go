package exec

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/prometheus/procfs"
)

const canSeePorts = runtime.GOOS == "linux"

// Servers get ports below those that systems deal out by themselves, so that no
// other socket takes one before its server has bound it.
const (
	firstPort = 12000
	ports     = 18000
	portTries = 100
)

// Ports are dealt in turn, so that runs in one process never share one, and from
// a random start, so that processes hardly do.
var (
	portsStart = rand.Uint32N(ports)
	portsDealt atomic.Uint32
)

// freeAddresses gives each of this shard's servers its target or else a loopback port, if it is free.
func (g *game) freeAddresses() (free []netip.AddrPort, err error) {
	for _, number := range g.run.Used {
		at, err := g.freeAddress(number)
		if err != nil {
			return nil, err
		}
		free = append(free, at)
	}
	return free, nil
}

func (g *game) freeAddress(server int) (at netip.AddrPort, err error) {
	if len(g.run.Targets) > 0 {
		if at, err = tryBinding(g.protocol.networks(), g.run.Targets[server]); err != nil {
			err = fmt.Errorf("the target is where it will listen, so it must be a free port of this machine: %w", err)
		}
		return at, err
	}
	for range portTries {
		if at, err = tryBinding(g.protocol.networks(), fmt.Sprint("127.0.0.1:", firstPort+(portsStart+portsDealt.Add(1))%ports)); err == nil {
			return at, nil
		}
	}
	return at, fmt.Errorf("no loopback port is free: %w", err)
}

func tryBinding(networks []string, address string) (at netip.AddrPort, err error) {
	for _, network := range networks {
		var bound net.Addr
		if network == "tcp" {
			listener, err := net.Listen(network, address)
			if err != nil {
				return at, err
			}
			defer listener.Close()
			bound = listener.Addr()
		} else {
			socket, err := net.ListenPacket(network, address)
			if err != nil {
				return at, err
			}
			defer socket.Close()
			bound = socket.LocalAddr()
		}
		address = bound.String()
	}
	return netip.ParseAddrPort(address)
}

// isOpen asks Linux whether a socket without a peer is bound to the port. Binding it
// to find out could take it from the server, and a probe could be mistaken for a player.
func isOpen(networks []string, port uint16) bool {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return false
	}
	// A table that cannot be read, as of IPv6 where there is none, has no sockets.
	var sockets procfs.NetIPSocket
	if slices.Contains(networks, "udp") {
		v4, _ := proc.NetUDP()
		v6, _ := proc.NetUDP6()
		sockets = append(append(sockets, v4...), v6...)
	}
	if slices.Contains(networks, "tcp") {
		v4, _ := proc.NetTCP()  //nolint:staticcheck // netlink would be another dependency, and this is read only while a server starts
		v6, _ := proc.NetTCP6() //nolint:staticcheck // as above
		sockets = append(append(sockets, v4...), v6...)
	}
	for _, socket := range sockets {
		if socket.LocalPort == uint64(port) && socket.RemPort == 0 {
			return true
		}
	}
	return false
}
