package funcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	pion "github.com/pion/transport/v3"
	"github.com/pion/transport/v3/stdnet"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// readyTimeout is how long a server may take to open a socket.
const readyTimeout = 30 * time.Second

// A Server is what a server's function is given. Its methods may be called from
// any goroutine. Its sockets are on vnet or, with the transport udp and under
// serve, the machine's own. They are closed when the function's context ends.
type Server struct {
	// Settings are the profile's, with its options.
	Settings driver.Settings
	// Seed is for the server's randomness.
	Seed uint64
	// Recorder takes samples that belong to no bot, stamped by Now.
	Recorder metric.Recorder

	game *game
	// ticks sums up those of all loops, and shared takes their samples.
	ticks  *probe.Ticks
	shared metric.Recorder
	bots   participant.Directory
	ctx    context.Context
	cancel context.CancelFunc
	// vnet and pipes are nil on the machine's own network.
	vnet  *transport.SharedVNet
	pipes *transport.PipeListener
	net   pion.Net

	// ready is closed by the first socket, and exited when the function has returned err.
	ready, exited chan struct{}
	err           error

	mu    sync.Mutex
	addr  string
	loops int
}

// servers is the one server that a game's function runs.
type servers struct{ *game }

func (g servers) Fit(plan *participant.Plan) error {
	plan.Servers, plan.ServerMetrics, plan.ServersRecord, plan.InProcess = 1, probe.Metrics, true, true
	if err := g.fitGoroutines(plan); err != nil || plan.Transport != participant.Direct {
		return err
	}
	if !plan.AutoTransport {
		return errors.New("has a server that opens its own sockets, which the transport direct lacks: use vnet or udp")
	}
	plan.Transport = participant.VNet
	return nil
}

func (g servers) Start(ctx context.Context, run participant.Run) (participant.Fleet, error) {
	s, err := g.startServer(ctx)
	if err != nil {
		return participant.Fleet{}, err
	}
	fleet := participant.Fleet{Servers: map[int]*participant.Server{0: {Address: s.Addr(), Process: process{s}}}}
	if !run.Bubble {
		fleet.Ticks = s.ticks
	}
	if s.vnet != nil {
		fleet.Network = func(transport.Clock) transport.Network { return s.vnet }
	}
	return fleet, nil
}

// A process is a Server as the engine sees it.
type process struct{ *Server }

func (process) PID() int { return 0 }

func (p process) Exited() bool { return chans.IsClosed(p.exited) }

func (p process) Admit(bot int, recorder metric.Recorder, life participant.Life) (collect func()) {
	account := p.bots.Open(bot, recorder, life.Wake)
	life.Path.OnAddress = func(peer netip.AddrPort) { p.bots.AddPeer(peer, bot) }
	return account.Record
}

func (g *game) startServer(ctx context.Context) (_ *Server, err error) {
	s := &Server{
		Settings: g.settings, Seed: g.run.Seed, game: g, ticks: g.run.TimeTicks(g.spec.Systems), shared: g.run.Recorder("", -1),
		ready: make(chan struct{}), exited: make(chan struct{}), addr: cmp.Or(g.run.Listen, "127.0.0.1:0"),
	}
	s.Recorder = s.recorderAt(netip.AddrPort{})
	if g.run.Transport == participant.UDP {
		s.net, err = stdnet.NewNet()
	} else if s.vnet, err = transport.NewSharedVNet(g.run.Now); err == nil {
		s.net, s.addr, s.pipes = s.vnet.Server, s.vnet.ServerAddr.String(), transport.ListenPipe(s.vnet.ServerAddr)
	}
	if err != nil {
		return nil, err
	}
	// The server outlasts the bots, to hear their goodbyes.
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	g.server = s
	go s.serve()

	select {
	case <-s.ready:
		return s, nil
	case <-s.exited:
		return nil, fmt.Errorf("the server returned before it opened a socket: %w", cmp.Or(s.err, errors.New("it must run until its context ends")))
	case <-time.After(readyTimeout):
		return nil, fmt.Errorf("the server opened no socket in %v: it must call ListenPacket or Listen of its funcs.Server, or listen on its PionV3", readyTimeout)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Server) serve() {
	g := s.game
	defer close(s.exited)
	g.run.Profiler.Label(probe.Matches)
	s.err = g.guard("server", func() error { return g.spec.Serve(s.ctx, s) })
	switch {
	case errors.Is(s.err, errPanicked) && s.ctx.Err() != nil:
		g.run.Abort(errors.New("the server panicked as it stopped"))
	case s.ctx.Err() == nil && chans.IsClosed(s.ready):
		exit := fmt.Errorf("the server exited during the run: %s", units.Printable(cmp.Or(s.err, errors.New("its function returned")).Error()))
		if g.run.Listen != "" {
			g.run.Abort(exit)
		} else {
			g.note("server exit", exit.Error())
			g.serverCrashed.Store(s.err != nil)
		}
	}
}

func (g *game) stopServer() {
	s := g.server
	s.cancel()
	if !chans.ClosesWithin(s.exited, stopTimeout) {
		g.note("server ignores", "the server's function ignores its context: it was still running after the run")
	}
	s.bots.Flush()
	if s.vnet != nil {
		s.pipes.Close()
		s.vnet.Close()
	}
}

// RecorderFor gives samples to the bot that the server sees at an address, so that groups and the worst bots
// work for what the server measures. Those for any other address, as all are under serve, belong to no bot.
func (s *Server) RecorderFor(peer net.Addr) metric.Recorder {
	at, _ := netip.ParseAddrPort(peer.String()) // No bot has the zero address.
	return s.recorderAt(at)
}

func (s *Server) recorderAt(peer netip.AddrPort) metric.Recorder {
	return s.game.recorder(func(sample participant.Sample) {
		s.game.ofServer.note(sample.ID)
		if account := s.bots.ByPeer(peer); account == nil {
			sample.Record(s.shared)
		} else if !account.Add(sample) {
			s.game.run.Abort(fmt.Errorf("the server gave a bot over %d samples in a tick, so some are missing", participant.SamplesMax))
		}
	})
}

// Now is the time since the run began, and 0 until the first bot starts.
func (s *Server) Now() time.Duration { return s.game.run.Now() }

// Addr is the HOST:PORT at which the server should listen on [Server.PionV3].
func (s *Server) Addr() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addr
}

// ListenPacket opens the server's UDP socket.
func (s *Server) ListenPacket() (net.PacketConn, error) {
	if s.vnet != nil {
		conn, err := s.PionV3().ListenPacket("udp4", s.Addr())
		return sizeless{conn}, err
	}
	conn, _, err := transport.ListenUDP(s.Addr())
	if err != nil {
		return nil, err
	}
	s.opened(conn, conn.LocalAddr())
	return conn, nil
}

// sizeless is a vnet socket that does not complain when a library sizes its buffers.
type sizeless struct{ net.PacketConn }

func (sizeless) SetReadBuffer(int) error  { return nil }
func (sizeless) SetWriteBuffer(int) error { return nil }

// Listen opens the server's TCP listener, at the same port. Since vnet has no
// TCP, its connections are in memory there.
func (s *Server) Listen() (listener net.Listener, err error) {
	if s.pipes != nil {
		listener = s.pipes
	} else if listener, err = transport.ListenTCP(s.Addr()); err != nil {
		return nil, err
	}
	s.opened(listener, listener.Addr())
	return listener, nil
}

// PionV3 is for a library that opens its own sockets on the Net of pion/transport/v3.
// The bots are sent to the first UDP socket that it listens on. Today's pion/webrtc
// needs a later transport: give it a NewICEUDPMux over [Server.ListenPacket] instead.
func (s *Server) PionV3() pion.Net { return watchedNet{s.net, s} }

func (s *Server) opened(socket io.Closer, addr net.Addr) {
	context.AfterFunc(s.ctx, func() { socket.Close() })
	s.mu.Lock()
	defer s.mu.Unlock()
	if chans.IsClosed(s.ready) {
		return
	}
	s.addr = addr.String()
	// A socket that listens everywhere is reached at the server's own address.
	if at, err := netip.ParseAddrPort(s.addr); err == nil && at.Addr().IsUnspecified() && s.game.run.Listen == "" {
		host := netip.AddrFrom4([4]byte{127, 0, 0, 1})
		if s.vnet != nil {
			host = s.vnet.ServerAddr.Addr()
		}
		s.addr = netip.AddrPortFrom(host, at.Port()).String()
	}
	close(s.ready)
}

// A watchedNet tells the server where a library listens.
type watchedNet struct {
	pion.Net
	server *Server
}

func (n watchedNet) ListenPacket(network, address string) (net.PacketConn, error) {
	conn, err := n.Net.ListenPacket(network, address)
	if err == nil {
		n.server.opened(conn, conn.LocalAddr())
	}
	return conn, err
}

func (n watchedNet) ListenUDP(network string, addr *net.UDPAddr) (pion.UDPConn, error) {
	conn, err := n.Net.ListenUDP(network, addr)
	if err == nil {
		n.server.opened(conn, conn.LocalAddr())
	}
	return conn, err
}
