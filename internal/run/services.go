package run

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

const (
	lookupsAtOnce = 32
	// spareFiles is for all but the bots: plugins, pollers, results and the runtime.
	spareFiles = 64
)

// A service is started before the bots and stopped after them. Its error is
// the user's to mend. Unless stop is nil, it is called even after an error.
type service func(context.Context) (stop func(), err error)

// services lists them in the order that they start.
func (s *session) services() []service {
	return []service{s.checkMachine, s.reserveSockets, s.startPlugins, s.timeTicks, s.meterPrograms, s.startGame, s.findServers, s.scrapeOnce, s.layOut, s.startWatchers}
}

// reserveSockets sees that the process may open a socket for each bot and match.
func (s *session) reserveSockets(context.Context) (func(), error) {
	t := s.test
	if t.profile.Transport != profiles.UDP && t.needs.FilesPerBot == 0 && len(t.profile.Setup) == 0 {
		return nil, nil
	}
	bots := t.roster.BotsIn(s.matches)
	need := bots*(1+t.needs.FilesPerBot+min(len(t.profile.Setup), 1)) + spareFiles + s.options.workers()
	if t.needs.Servers == participant.Hosted {
		need += len(s.matches)
	}
	if limit := raiseFileLimit(need); limit < need {
		return nil, fmt.Errorf("%w: %d bots over UDP need %d open files, and the limit is %d; "+
			"raise it with `ulimit -n %[3]d` (LimitNOFILE under systemd, --ulimit nofile with Docker), or split the run with --shard",
			path.ErrTooManyBots, bots, need, limit)
	}
	return nil, nil
}

func (s *session) startPlugins(ctx context.Context) (_ func(), err error) {
	// Goroutines inherit their pprof label, so each part is set up under its own.
	s.options.Profiler.Label(probe.Plugins)
	defer s.options.Profiler.Unlabel()
	behaviours := s.test.behaviours
	behaviours.Log = s.options.PluginLog
	if s.plugins, err = pluginhost.Open(ctx, behaviours); err != nil {
		return nil, err
	}
	go func() {
		select {
		case <-s.plugins.Failed():
			s.halt(nil)
		case <-ctx.Done():
		}
	}()
	return s.plugins.Close, nil
}

func (s *session) startGame(ctx context.Context) (func(), error) {
	t := s.test
	stop := func() {
		s.findings = t.game.Stop()
		for i, note := range s.findings.Notes {
			s.findings.Notes[i] = t.setup.Secrets.Mask(note)
		}
	}
	used := s.serversUsed()
	s.watchers.pids = map[int]int{}
	started, err := t.game.Start(ctx, participant.Run{
		Shape: t.shape(), Seed: t.profile.Seed, Servers: used, Now: s.clock.Now, Recorder: s.shared.recorder("", -1), RecorderIn: s.sharedIn,
		UseNetwork: func(n transport.Network) { s.network = n }, Profiler: s.options.Profiler, Ticks: s.ticks,
		Watch: func(server, pid int) { s.watchers.pids[server] = pid },
		Find:  s.targets.Find, Abort: func(err error) { s.halt(fault{err}) },
	})
	if err != nil {
		return stop, err
	}
	if t.needs.Servers == participant.Started && len(started) < len(used) {
		return stop, fmt.Errorf("driver %s started no server: name one with --target HOST:PORT", units.Printable(t.profile.Driver))
	}
	s.addresses = make([]string, t.servers())
	for i, server := range used {
		if t.needs.Servers == participant.Started {
			s.addresses[server] = started[i]
		} else {
			s.addresses[server] = t.profile.Targets[server]
		}
	}
	return stop, nil
}

// serversUsed numbers the servers elsewhere on which this shard's bots play.
func (s *session) serversUsed() []int {
	roster, servers, used := &s.test.roster, s.test.servers(), map[int]bool{}
	for _, match := range s.matches {
		for bot, end := roster.Players(match); bot < end && servers > 0; bot++ {
			used[roster.ServerOf(bot, servers)] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func (s *session) findServers(ctx context.Context) (func(), error) {
	s.servers = make([]*path.Target, len(s.addresses))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsAtOnce)
	for i, address := range s.addresses {
		if address != "" {
			lookups.Go(func() (err error) {
				s.servers[i], err = s.targets.Add(ctx, address)
				return err
			})
		}
	}
	return nil, lookups.Wait()
}

func (s *session) timeTicks(context.Context) (func(), error) {
	if t := s.test; t.needs.InProcess || t.needs.Servers == participant.Hosted && !t.spec.Virtual {
		s.ticks = s.options.Profiler.Watch(probe.Server{Systems: t.game.Systems(), Now: s.clock.Now, From: t.profile.Warmup, Until: t.profile.Duration})
	}
	return nil, nil
}

// sharedIn is participant.Run.RecorderIn.
func (s *session) sharedIn(group string, server int) metric.Recorder {
	if s.test.needs.Servers == participant.Elsewhere {
		server = -1
	}
	return s.shared.recorder(group, server)
}

// layOut makes the layout, now that the kinds of all metrics are known.
func (s *session) layOut(context.Context) (_ func(), err error) {
	spec := s.test.spec
	spec.AbortOnFail = s.options.AbortOnFail
	if scraper := s.watchers.scraper; scraper != nil {
		spec.Metrics.Custom = slices.Concat(spec.Metrics.Custom, scraper.Definitions)
	}
	if s.layout, err = record.NewLayout(spec); err != nil {
		return nil, err
	}
	// What was scraped is not served again.
	served := s.test.spec.Metrics
	served.Standard = nil
	for m := range s.layout.Definitions() {
		if m.ID < metric.Custom(0) && m.ID != metric.CorrectionRate {
			served.Standard = append(served.Standard, m.ID)
		}
	}
	s.options.Live.Declare(served)
	s.shared.open(s.layout.NewCollector(), s.options.Live.Tee)
	return nil, nil
}
