package transport

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"

	"github.com/pion/logging"
	"github.com/pion/transport/v3/vnet"
)

// A game's own code may see the addresses of a vnet, and dial one on the machine's network
// by mistake. So they are from the range for documentation (RFC 5737), which no host has.
const vnetRange = "203.0.113.0/24"

var vnetServerIP, vnetClientsIP = netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("203.0.113.2")

// vnetSetup is held while hosts and routers are made, because vnet numbers
// them from an unguarded global.
var vnetSetup sync.Mutex

// A lan is a vnet of two hosts. Its router has no delay, jitter or queue limit, so it loses and reorders nothing.
type lan struct {
	router          *vnet.Router
	server, clients *vnet.Net
}

// newLAN starts the router, which is a goroutine, and runs until it is stopped.
func newLAN() (l lan, err error) {
	vnetSetup.Lock()
	defer vnetSetup.Unlock()
	l.router, err = vnet.NewRouter(&vnet.RouterConfig{
		CIDR:          vnetRange,
		LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled},
	})
	if err == nil {
		l.server, err = l.addHost(vnetServerIP)
	}
	if err == nil {
		l.clients, err = l.addHost(vnetClientsIP)
	}
	if err == nil {
		err = l.router.Start()
	}
	if err != nil {
		return lan{}, fmt.Errorf("start a vnet: %w", err)
	}
	return l, nil
}

func (l lan) addHost(ip netip.Addr) (*vnet.Net, error) {
	host, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip.String()}})
	if err != nil {
		return nil, err
	}
	return host, l.router.AddNet(host)
}

func openVNetSocket(host *vnet.Net, ip netip.Addr, port uint16) (net.PacketConn, error) {
	conn, err := host.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, port)))
	if err != nil {
		return nil, fmt.Errorf("open a vnet socket: %w", err)
	}
	return conn, nil
}

// A crossing takes the datagrams for a station over a vnet of its own, from one socket through the router to another.
// A socket for each bot would change nothing that a bot or a server sees, but would take 17 kB and be cold for each datagram.
type crossing struct {
	router   *vnet.Router
	from, to net.PacketConn
}

func newCrossing() (*crossing, error) {
	l, err := newLAN()
	if err != nil {
		return nil, err
	}
	c := &crossing{router: l.router}
	if c.from, err = openVNetSocket(l.clients, vnetClientsIP, 1); err == nil {
		c.to, err = openVNetSocket(l.server, vnetServerIP, 1)
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *crossing) write(packet []byte) error {
	_, err := c.from.WriteTo(packet, c.to.LocalAddr())
	return err
}

// read blocks, so it is only called for a datagram that has been written.
func (c *crossing) read(buffer []byte) ([]byte, error) {
	n, _, err := c.to.ReadFrom(buffer)
	return buffer[:n], err
}

// close leaves the sockets, since they hold nothing of the system's.
func (c *crossing) close() error { return c.router.Stop() }
