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

	"github.com/loadbot-project/loadbot/internal/base/prefetch"
)

// serversPerRouter trades wake-ups against parallelism: each router is a
// goroutine that forwards under one lock.
const serversPerRouter = 128

// vnetSetup is held while hosts and routers are made, because vnet numbers
// them from an unguarded global.
var vnetSetup sync.Mutex

// routers are the vnet routers of one station's servers and of their clients.
// They have no delay, jitter or queue limit, so they lose and reorder nothing.
type routers struct {
	all     []*vnet.Router
	servers int
}

type vnetSocket struct {
	conn    *vnet.UDPConn
	addr    *net.UDPAddr
	clients *vnet.Net // for a server, the host of its clients
}

// listen opens a server's socket on a host of its own, beside a host for its clients.
func (r *routers) listen(addr netip.AddrPort, clientsIP netip.Addr) (vnetSocket, error) {
	vnetSetup.Lock()
	defer vnetSetup.Unlock()
	if r.servers == len(r.all)*serversPerRouter {
		if err := r.grow("10.0.0.0/8"); err != nil {
			return vnetSocket{}, fmt.Errorf("start a vnet router: %w", err)
		}
	}
	r.servers++
	host, err := r.addHost(addr.Addr())
	if err != nil {
		return vnetSocket{}, err
	}
	clients, err := r.addHost(clientsIP)
	if err != nil {
		return vnetSocket{}, err
	}
	socket, err := openVNetSocket(host, addr)
	socket.clients = clients
	return socket, err
}

func (r *routers) grow(cidr string) error {
	router, err := vnet.NewRouter(&vnet.RouterConfig{
		CIDR:          cidr,
		LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled},
	})
	if err != nil {
		return err
	}
	if err := router.Start(); err != nil {
		return err
	}
	r.all = append(r.all, router)
	return nil
}

func (r *routers) addHost(ip netip.Addr) (*vnet.Net, error) {
	host, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip.String()}})
	if err == nil {
		err = r.all[len(r.all)-1].AddNet(host)
	}
	if err != nil {
		return nil, fmt.Errorf("add the vnet host %s: %w", ip, err)
	}
	return host, nil
}

func (r *routers) stop() error {
	var errs []error
	for _, router := range r.all {
		errs = append(errs, router.Stop())
	}
	*r = routers{}
	return errors.Join(errs...)
}

func openVNetSocket(host *vnet.Net, addr netip.AddrPort) (vnetSocket, error) {
	local := net.UDPAddrFromAddrPort(addr)
	conn, err := host.ListenUDP("udp4", local)
	if err != nil {
		return vnetSocket{}, fmt.Errorf("open a vnet socket: %w", err)
	}
	return vnetSocket{conn: conn.(*vnet.UDPConn), addr: local}, nil
}

func (s vnetSocket) addClient(addr netip.AddrPort) (vnetSocket, error) {
	return openVNetSocket(s.clients, addr)
}

func (s vnetSocket) prefetch() {
	prefetch.Value(s.conn)
	prefetch.Value(s.addr)
}

// write works on a closed socket too, so what it sent before it closed still arrives.
func (s vnetSocket) write(to vnetSocket, packet []byte) error {
	_, err := s.conn.WriteTo(packet, to.addr)
	return err
}

// read blocks, so it is only called for a datagram that is known to have been written.
func (s vnetSocket) read(buffer []byte) (netip.AddrPort, []byte, error) {
	n, from, err := s.conn.ReadFrom(buffer)
	if err != nil {
		return netip.AddrPort{}, nil, err
	}
	return Unmapped(from.(*net.UDPAddr).AddrPort()), buffer[:n], nil
}

func (s vnetSocket) close() error {
	if s.conn == nil {
		return nil
	}
	return s.conn.Close()
}
