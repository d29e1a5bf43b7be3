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
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A Game is one that can be served.
type Game interface {
	driver.Server
	driver.Gatekeeper
}

// Config says what to serve.
type Config struct {
	Game       Game
	Settings   driver.ServerSettings
	MaxPlayers int
	Seed       uint64
	// Workers is how many goroutines run matches. At 0, there is one for each core.
	Workers int
	// BufferBytes is the size of the socket's receive buffer, or 0 if unknown.
	BufferBytes int
	// Rules judge the server's own figures.
	Rules []rule.Rule
	// Profiler and Live may be nil.
	Profiler *probe.Profiler
	Live     *live.Metrics
}

// ownMetrics are recorded here, whatever the game.
var ownMetrics = []metric.ID{
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped, metric.PacketsRejected, metric.BotsStarted,
}

// Metrics lists the figures that a server of the game keeps.
func Metrics(game Game) metric.Set {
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
	started clock.Epoch
	lobby   lobby
	reader  reader

	layout     *record.Layout
	collectors []*record.Collector
	ticks      *probe.Ticks
	elapsed    time.Duration
}

// New makes a server for a socket, and starts its clock. The caller closes the
// socket after Run.
func New(conn *net.UDPConn, config Config) (*Server, error) {
	layout, err := record.NewLayout(record.Spec{Metrics: Metrics(config.Game), Tick: config.Settings.Tick, Rules: config.Rules})
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, conn: conn, layout: layout, started: clock.Start()}
	rand.Read(s.secret[:])
	transport.ReportSendDrops(conn)

	watched := probe.Server{Now: s.now}
	if profiled, ok := s.Game.(driver.Profiled); ok {
		watched.Systems = profiled.Systems()
	}
	s.ticks = s.Profiler.Watch(watched)
	s.Live.Declare(Metrics(s.Game))

	s.lobby = lobby{matchSize: s.Settings.MatchSize, maxPlayers: s.MaxPlayers, seats: map[netip.AddrPort]*seat{}}
	for range cmp.Or(s.Workers, runtime.GOMAXPROCS(0)) {
		s.lobby.workers = append(s.lobby.workers, s.newWorker())
	}
	s.reader = reader{lobby: &s.lobby, outlet: s.newOutlet(), refill: refillTime(s.Settings.Tick)}

	s.Live.Gauge("players", "players who hold a seat", func() float64 { return float64(s.Load().Players) })
	s.Live.Gauge("matches", "matches that have players", func() float64 { return float64(s.Load().Matches) })
	return s, nil
}

func (s *Server) now() time.Duration { return s.started.Elapsed() }

func (s *Server) newOutlet() *outlet {
	collector := s.layout.NewCollector()
	s.collectors = append(s.collectors, collector)
	figures := collector.Shared()
	o := &outlet{socket: s.conn, clock: s.now, figures: figures, recorder: s.Live.Tee(figures, "")}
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
	running.Wait()
	s.elapsed = s.now()
	return err
}

// Result returns the server's own figures, after Run. It fills in what the
// server knows of the outcome.
func (s *Server) Result(outcome record.Outcome) *result.Result {
	outcome.Elapsed, outcome.Ticks = s.elapsed, s.ticks.Report()
	outcome.Run.Seed, outcome.Run.Started, outcome.Run.Bots = s.Seed, s.started.Wall, s.lobby.peak
	if dropped := s.reader.kernelDrops; dropped > 0 {
		outcome.Warnings = append(slices.Clip(outcome.Warnings), s.overflowWarning(dropped))
	}
	res := s.layout.Result(outcome, s.collectors...)
	if dropped := res.Metrics.Count("packets_dropped") - s.reader.kernelDrops; dropped > 0 {
		res.Warnings = append(res.Warnings, fmt.Sprintf(
			"this machine's queues dropped %s datagrams, which clients cannot tell from the network's loss", units.Number(float64(dropped))))
	}
	return res
}

func (s *Server) overflowWarning(dropped int64) string {
	warning := fmt.Sprintf("the socket overflowed and lost %s datagrams, which clients cannot tell from the network's loss", units.Number(float64(dropped)))
	if s.BufferBytes < transport.ServerBufferBytes {
		warning += fmt.Sprintf("; its buffer is only %s: raise the limit with \"sysctl net.core.rmem_max=%d\"",
			units.FormatSize(int64(s.BufferBytes)), transport.ServerBufferBytes)
	}
	return warning
}
