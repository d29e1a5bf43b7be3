package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"

	_ "github.com/loadbot-project/loadbot/internal/networks/tc/shell" // reads scripts of tc commands
)

// networkFlags holds the flags of a command that takes a network alone.
type networkFlags struct {
	app               *app
	profile, duration string
	seed              uint64
	// protocol is empty unless it was given.
	protocol string
	// tick is the profile's, once the network is loaded.
	tick time.Duration
}

func (a *app) networkFlags(cmd *cobra.Command, durationUsage string) *networkFlags {
	f := &networkFlags{app: a, tick: time.Second / 60}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.profile, "profile", "", "take the names of networks, and the tick, from this `PROFILE`")
	flags.StringVar(&f.duration, "duration", "", durationUsage)
	flags.Uint64Var(&f.seed, "seed", 1, "seed every random draw with `N`")
	flags.StringVar(&f.protocol, "protocol", "", "use this `PROTOCOL`: udp, which is the default, or tcp, which also carries WebSocket")
	_ = cmd.RegisterFlagCompletionFunc("protocol", cobra.FixedCompletions(protocols, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
	return f
}

var protocols = []string{"udp", "tcp"}

// load makes the network and prints its warnings. The duration is 0 if none was given.
func (f *networkFlags) load(spec string) (n *networks.Network, duration time.Duration, err error) {
	if f.protocol != "" && !slices.Contains(protocols, f.protocol) {
		return nil, 0, badInput(fmt.Errorf("%s: expected udp, or tcp, which also carries WebSocket, HTTP and TLS", asTyped("protocol", f.protocol)))
	}
	if n, err = f.resolve(spec); err != nil {
		return nil, 0, badInput(err)
	}
	if f.duration != "" {
		if duration, err = f.length("duration", f.duration); err != nil {
			return nil, 0, err
		}
	}
	for _, warning := range n.Warnings(duration) {
		f.app.warnf("%s", warning)
	}
	return n, duration, nil
}

func (f *networkFlags) resolve(spec string) (*networks.Network, error) {
	if f.profile == "" || spec == "" {
		return networks.Parse(spec, networks.Scope{Tick: f.tick})
	}
	p, err := profiles.Load(profiles.Request{
		Name: f.profile, Stdin: f.app.stdin,
		Overrides: []profiles.Override{{Setting: "network=" + spec, Source: "the command line"}},
	})
	if err != nil {
		return nil, err
	}
	f.tick = p.Server.Tick
	return p.Groups[0].Network, nil
}

// length reads a flag whose value is a length of time.
func (f *networkFlags) length(flag, text string) (time.Duration, error) {
	const shortest, longest = 10 * time.Microsecond, 7 * 24 * time.Hour
	d, err := units.ParseDuration(text, f.tick)
	if err == nil && (d < shortest || d > longest) {
		err = errors.New("expected a time from 10us to 7 days")
	}
	if err != nil {
		return 0, badInput(fmt.Errorf("%s: %w", asTyped(flag, text), err))
	}
	return d, nil
}

// completeNetwork offers the presets, and then files.
func completeNetwork() cobra.CompletionFunc {
	var names []cobra.Completion
	for _, preset := range networks.Presets() {
		names = append(names, cobra.CompletionWithDesc(preset.Name, preset.Summary))
	}
	return orFiles(names)
}
