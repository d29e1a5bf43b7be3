// Package serve runs a game's server on its own, on one UDP socket.
//
// One goroutine, the reader, takes every datagram. It passes a player's to the
// worker that runs the player's match, and a stranger's to the game's gate.
// A match opens with its first player and closes with its last.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A GatedServer is a game's server that can admit strangers, and so be served.
type GatedServer interface {
	driver.Server
	driver.Gatekeeper
}

// Config says what to serve.
type Config struct {
	Game       GatedServer
	Settings   driver.ServerSettings
	MaxPlayers int
	Seed       uint64
	// Workers is how many goroutines run matches. At 0, there is one for each core.
	Workers int
	// BufferBytes is the size of the socket's receive buffer, or 0 if unknown.
	BufferBytes int
	// Now is the server's clock, which Ticks shares. Layout has room for the game's Metrics.
	Now    func() time.Duration
	Ticks  *probe.Ticks
	Layout *record.Layout
	// Profiler and Live may be nil.
	Profiler *probe.Profiler
	Live     host.Monitor
	// NoteLoad, unless nil, is told of a load that has changed, at most once in noteLoadEvery.
	NoteLoad func(Load)
}

const noteLoadEvery = 5 * time.Second

// ownMetrics are recorded here, whatever the game.
var ownMetrics = []metric.ID{
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped, metric.PacketsRejected, metric.BotsStarted,
}

// Metrics lists the figures that a server of the game keeps.
func Metrics(game GatedServer) metric.Set {
	set := game.ServerMetrics()
	set.Standard = slices.Compact(slices.Sorted(slices.Values(slices.Concat(set.Standard, ownMetrics, probe.Metrics))))
	return set
}

// Load is how busy a server is.
type Load struct {
	Players, Matches int
}

// A Server serves one game, once.
type Server struct {
	Config
	conn    *net.UDPConn
	secret  [32]byte
	lobby   lobby
	reader  reader
	outlets []*outlet
}

// New makes a server for a socket, which the caller closes after Run.
func New(conn *net.UDPConn, config Config) *Server {
	s := &Server{Config: config, conn: conn}
	s.Live = host.OrNoMonitor(s.Live)
	rand.Read(s.secret[:])
	transport.ReportSendDrops(conn)

	s.lobby = lobby{matchSize: s.Settings.MatchSize, maxPlayers: s.MaxPlayers, seats: map[netip.AddrPort]*seat{}}
	for range cmp.Or(s.Workers, runtime.GOMAXPROCS(0)) {
		s.lobby.workers = append(s.lobby.workers, s.newWorker())
	}
	s.reader = reader{lobby: &s.lobby, outlet: s.newOutlet(), refill: refillTime(s.Settings.Tick)}

	s.Live.Gauge("players", "players who are in a match", func() float64 { return float64(s.Load().Players) })
	s.Live.Gauge("matches", "matches that have players", func() float64 { return float64(s.Load().Matches) })
	return s
}

func (s *Server) newOutlet() *outlet {
	o := &outlet{socket: s.conn, clock: s.Now, collector: s.Layout.NewCollector()}
	s.outlets = append(s.outlets, o)
	o.recorder = s.Live.Tee(o.collector.Shared(), "")
	o.gate = s.Game.NewGate(driver.GateConfig{Secret: s.secret, Send: o.send, Recorder: o.recorder})
	return o
}

// Load may be called from any goroutine.
func (s *Server) Load() Load { return s.lobby.load() }

// Run serves until ctx ends or the socket fails, and then has every match say
// goodbye to its players.
func (s *Server) Run(ctx context.Context) error {
	stop := make(chan struct{})
	var running sync.WaitGroup
	for _, w := range s.lobby.workers {
		running.Go(func() { w.host.Run(stop) })
	}
	// The reader has a goroutine of its own to keep its pprof label off the caller's.
	var err error
	running.Go(func() {
		defer close(stop)
		s.Profiler.Label(probe.Matches)
		err = s.reader.run(ctx.Done())
	})
	for noted := (Load{}); !chans.ClosesWithin(stop, noteLoadEvery); {
		if load := s.Load(); load != noted && s.NoteLoad != nil {
			noted = load
			s.NoteLoad(load)
		}
	}
	running.Wait()
	return err
}

// Finish fills in what the server knows of the outcome, after Run, and hands over its figures.
func (s *Server) Finish(outcome *record.Outcome) (collectors []*record.Collector) {
	outcome.Elapsed, outcome.Run.Bots = s.Now(), s.lobby.peak
	queueDrops := -s.reader.kernelDrops
	for _, o := range s.outlets {
		collectors, queueDrops = append(collectors, o.collector), queueDrops+o.drops
	}
	if s.reader.kernelDrops > 0 {
		outcome.Warnings = append(outcome.Warnings, s.overflowWarning(s.reader.kernelDrops))
	}
	if queueDrops > 0 {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf(
			"this machine's queues dropped %s datagrams, which clients cannot tell from the network's loss", units.Number(float64(queueDrops))))
	}
	return collectors
}

func (s *Server) overflowWarning(dropped int64) string {
	warning := fmt.Sprintf("the socket overflowed and lost %s datagrams, which clients cannot tell from the network's loss", units.Number(float64(dropped)))
	if s.BufferBytes < transport.ServerBufferBytes {
		warning += fmt.Sprintf("; its buffer is only %s: raise the limit with \"sysctl net.core.rmem_max=%d\"",
			units.FormatSize(int64(s.BufferBytes)), transport.ServerBufferBytes)
	}
	return warning
}
