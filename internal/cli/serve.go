package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/serve"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// loadNoteEvery is the least time between two lines about the load.
const loadNoteEvery = 5 * time.Second

// botFlags are the flags of a profile that mean nothing to a server.
var botFlags = []string{"bots", "network", "behaviour", "clock", "transport", "target", "no-thresholds"}

type serveCommand struct {
	*app
	cmd       *cobra.Command
	profile   *profileFlags
	profiling profilingFlags
	listen    string
}

func newServeCommand(a *app) *cobra.Command {
	c := &serveCommand{app: a, cmd: &cobra.Command{
		Use:   "serve [PROFILE]",
		Short: "Run the server alone, on real sockets",
		Long: `Serve runs the server that "run" embeds, for bots in other processes or on other
machines. Of the profile it uses the driver, its options, the seed and the server
block. Stopped, it says goodbye to its players and prints its own figures.`,
		Example: `  loadbot serve --listen :7777 &
  loadbot run --target 127.0.0.1:7777
  loadbot serve --listen 0.0.0.0:7777 --set server.tick=128Hz --metrics :9100`,
	}}
	flags := c.cmd.Flags()
	flags.StringVar(&c.listen, "listen", "127.0.0.1:7777", "listen at `HOST:PORT`; loopback unless a host is given, and port 0 picks a free one")
	c.profile = a.profileFlags(c.cmd)
	c.profile.serving = true
	for _, name := range botFlags {
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("duration").Usage = "stop after this `TIME`; at 0, only a signal stops it"
	flags.Lookup("driver").Usage = "the `NAME` of the game to serve"
	flags.Lookup("threshold").Usage = "judge the server's own figures by a `RULE`, such as 'tick_time.p99 < 2ms'; repeatable"
	a.outFlag(c.cmd)
	c.profiling = a.profilingFlags(c.cmd)
	c.cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return c.cmd
}

// A service is a profile that has been checked for serving.
type service struct {
	profile *profiles.Profile
	server  *run.Standalone
	address string
	// length is 0 for a server that runs until a signal.
	length time.Duration
	rules  []rule.Rule
	// outcome is what the result will say beside the server's figures.
	outcome record.Outcome
}

func (c *serveCommand) run(ctx context.Context, args []string) error {
	s, err := c.prepare(args)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	if s.length > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.length)
		defer cancel()
	}
	if s.server.Matches == nil {
		return c.runStandalone(ctx, s)
	}
	conn, bufferBytes, err := transport.ListenUDP(s.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	session, err := c.profiling.start(s.profile, true)
	if err != nil {
		return err
	}
	meter := run.StartMeter()
	server, err := serve.New(conn, serve.Config{
		Game: s.server.Matches, Settings: s.profile.Server, MaxPlayers: s.profile.MaxPlayers, Seed: s.profile.Seed,
		BufferBytes: bufferBytes, Rules: s.rules, Profiler: session.profiler, Live: session.metrics,
	})
	if err != nil {
		session.abandon()
		return err
	}
	c.announceAddress(conn.LocalAddr().String())
	failure := c.whileNotingLoad(ctx, server)
	s.outcome.Cost = meter.Cost()
	return c.conclude(server.Result(s.outcome), failure, session)
}

func (c *serveCommand) runStandalone(ctx context.Context, s service) error {
	session, err := c.profiling.start(s.profile, true)
	if err != nil {
		return err
	}
	s.server.Spec.Rules = s.rules
	figures, failure := s.server.Serve(ctx, s.address, c.announceAddress, s.outcome, run.Options{Profiler: session.profiler, Live: session.metrics})
	if figures == nil {
		session.abandon()
		return failure
	}
	return c.conclude(figures, failure, session)
}

func (c *serveCommand) conclude(figures *result.Result, failure error, session *profiling) error {
	if failure = errors.Join(failure, session.stop()); failure != nil {
		return withExit(exitError, errors.Join(failure, c.present(figures)))
	}
	return c.present(figures)
}

// prepare checks all that can be checked before anything is opened.
func (c *serveCommand) prepare(args []string) (s service, err error) {
	if s.address, err = live.Address(c.listen); err != nil {
		return s, fmt.Errorf("--listen: %w", err)
	}
	if s.profile, s.length, err = c.load(args); err != nil {
		return s, err
	}
	p := s.profile
	if s.server, err = run.PrepareStandalone(p, c.drivers); err != nil {
		return s, err
	}
	layout, err := record.NewLayout(s.server.Spec)
	if err != nil {
		return s, err
	}
	s.outcome = record.Outcome{Version: readBuild().Version, Run: result.RunInfo{Driver: p.Driver, Transport: string(profiles.UDP)}}
	if s.rules, err = serverRules(layout, p); err != nil {
		return s, err
	}
	s.outcome.Profile, err = json.Marshal(p)
	return s, err
}

// load reads the profile as a server's. Its clock, duration and rules are about
// a run of its bots, so --duration and --threshold stand apart from them.
func (c *serveCommand) load(args []string) (p *profiles.Profile, length time.Duration, err error) {
	for _, name := range botFlags {
		if c.cmd.Flags().Changed(name) {
			c.warnf("--%s does nothing for a server: give it to \"loadbot run\"", name)
		}
	}
	duration := c.cmd.Flags().Lookup("duration")
	timed := duration.Changed
	duration.Changed, c.profile.noThresholds = false, true
	if p, err = c.profile.load(args); err != nil {
		return nil, 0, err
	}
	if text := duration.Value.String(); timed {
		if length, err = units.ParseDuration(text, p.Server.Tick); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", asTyped("duration", text), err)
		}
	}
	p, err = p.With("clock=real", "transport=udp")
	return p, length, err
}

func serverRules(layout *record.Layout, p *profiles.Profile) (_ []rule.Rule, err error) {
	rules := make([]rule.Rule, len(p.Thresholds))
	var errs []error
	for i, threshold := range p.Thresholds {
		if rules[i], err = layout.ParseRule(threshold.Rule); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", threshold.Pos, err))
		}
	}
	return rules, errors.Join(errs...)
}

// whileNotingLoad runs the server, with a line whenever its load has changed.
func (c *serveCommand) whileNotingLoad(ctx context.Context, server *serve.Server) error {
	var noting sync.WaitGroup
	defer noting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	noting.Go(func() {
		var noted serve.Load
		for due := time.Tick(loadNoteEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-due:
			}
			if load := server.Load(); load != noted {
				noted = load
				c.notef("%s  players %d, matches %d", time.Now().Format(time.TimeOnly), load.Players, load.Matches)
			}
		}
	})
	return server.Run(ctx)
}
