package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/serve"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

// botFlags are the flags of a profile that mean nothing to a server.
var botFlags = []string{"bots", "network", "behaviour", "clock", "transport", "target", "no-thresholds"}

type serveCommand struct {
	*app
	profile *profileFlags
	listen  string
}

func newServeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [PROFILE]",
		Short: "Run the server alone, on real sockets",
		Long: `Serve runs the server that "run" embeds, for bots in other processes or on other
machines. Of the profile it uses the driver, its options, the seed and the server
block. Stopped, it says goodbye to its players and prints its own figures.`,
		Example: `  loadbot serve --listen :7777 &
  loadbot run --target 127.0.0.1:7777
  loadbot serve --listen 0.0.0.0:7777 --set server.tick=128Hz --metrics :9100`,
	}
	c, flags := &serveCommand{app: a}, cmd.Flags()
	flags.StringVar(&c.listen, "listen", "127.0.0.1:7777", "listen at `HOST:PORT`; loopback unless a host is given, and port 0 picks a free one")
	c.profile = a.profileFlags(cmd)
	c.profile.serving = true
	for _, name := range botFlags {
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("duration").Usage = "stop after this `TIME`; at 0, only a signal stops it"
	flags.Lookup("driver").Usage = "the `NAME` of the game to serve"
	flags.Lookup("threshold").Usage = "judge the server's own figures by a `RULE`, such as 'tick_time.p99 < 2ms'; repeatable"
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	profilingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *serveCommand) run(ctx context.Context, args []string) error {
	address, err := live.Address(c.listen)
	if err != nil {
		return badInput(fmt.Errorf("--listen: %w", err))
	}
	p, length, err := c.load(args)
	if err != nil {
		return badInput(err)
	}
	server, err := run.PrepareStandalone(p, c.drivers)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	if length > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, length)
		defer cancel()
	}
	session, err := c.startProfiling(p, true)
	if err != nil {
		return err
	}
	figures, err := server.Serve(ctx, run.ServeOptions{
		Options: run.Options{Version: readBuild().Version, Profiler: session.Profiler(), Live: session.Metrics},
		Address: address, Listening: c.announceAddress, Load: c.noteLoad,
	})
	if figures == nil {
		return errors.Join(err, session.Close())
	}
	if err := errors.Join(err, c.stopProfiling(session)); err != nil {
		return withExit(exitError, errors.Join(err, c.present(figures)))
	}
	return c.present(figures)
}

func (c *serveCommand) noteLoad(load serve.Load) {
	c.notef("%s  players %d, matches %d", time.Now().Format(time.TimeOnly), load.Players, load.Matches)
}

// load reads the profile as a server's. Its clock, duration and rules are about
// a run of its bots, so --duration and --threshold stand apart from them.
func (c *serveCommand) load(args []string) (p *profiles.Profile, length time.Duration, err error) {
	for _, name := range botFlags {
		if c.given(name) {
			c.warnf("--%s does nothing for a server: give it to \"loadbot run\"", name)
		}
	}
	duration := c.cmd.Flags().Lookup("duration")
	timed := duration.Changed
	duration.Changed, c.profile.noThresholds = false, true
	if p, err = c.profile.load(args, nil); err != nil {
		return nil, 0, err
	}
	if timed {
		text := duration.Value.String()
		if length, err = units.ParseDuration(text, p.Server.Tick); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", asTyped("duration", text), err)
		}
	}
	p, err = p.With("clock=real", "transport=udp")
	return p, length, err
}
