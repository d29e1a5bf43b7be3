package run

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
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
	return []service{s.checkMachine, s.reserveSockets, s.startPlugins, s.meterPrograms, s.startLineup, s.findServers, s.scrapeOnce, s.layOut, s.startWatchers}
}

// reserveSockets sees that the process may open a socket for each bot and match.
func (s *session) reserveSockets(context.Context) (func(), error) {
	return nil, s.test.reserveFiles(s.test.roster.BotsIn(s.matches), len(s.matches), s.options.workers())
}

func (t *Test) reserveFiles(bots, matches, workers int) error {
	if t.profile.Transport != profiles.UDP && len(t.profile.Setup) == 0 {
		return nil
	}
	need := bots*(1+t.lineup.FilesPerBot+min(len(t.profile.Setup), 1)) + matches*t.lineup.FilesPerMatch + spareFiles + workers
	if limit := raiseFileLimit(need); limit < need {
		return fmt.Errorf("%w: %d bots over UDP need %d open files, and the limit is %d; "+
			"raise it with `ulimit -n %[3]d` (LimitNOFILE under systemd, --ulimit nofile with Docker), or split the run with --shard",
			path.ErrTooManyBots, bots, need, limit)
	}
	return nil
}

func (s *session) startPlugins(ctx context.Context) (_ func(), err error) {
	// Goroutines inherit their pprof label, so each part is set up under its own.
	s.options.Profiler.Label(probe.Plugins)
	defer s.options.Profiler.Unlabel()
	behaviours := s.test.behaviours
	behaviours.Log, behaviours.Pool = s.test.secrets.Writer(s.options.PluginLog), s.options.plugins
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

func (s *session) startLineup(ctx context.Context) (_ func(), err error) {
	t := s.test
	stop := func() {
		t.lineup.Stop()
		s.findings = t.findings()
	}
	s.fleet, err = t.lineup.Start(ctx, participant.Run{
		Seed: t.profile.Seed, Used: s.usedServers(), Now: s.clock.Now, Recorder: s.shared.recorder,
		Workers: s.options.workers(), KickOff: s.kickOff, Printed: s.options.Logs.open(t),
		Find: s.targets.Find, Allows: s.targets.Allows, Profiler: s.options.Profiler, Abort: func(err error) { s.halt(fault{err}) },
	})
	return stop, err
}

// findings are the games', with their words masked.
func (t *Test) findings() participant.Findings {
	found := t.lineup.Findings()
	for i, note := range found.Notes {
		found.Notes[i] = t.secrets.Mask(note)
	}
	return found
}

func (s *session) findServers(ctx context.Context) (func(), error) {
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsAtOnce)
	for _, server := range s.fleet.Servers {
		lookups.Go(func() (err error) {
			server.Target, err = s.targets.Add(ctx, server.Address)
			return err
		})
	}
	return nil, lookups.Wait()
}
