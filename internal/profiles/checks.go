package profiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

func (r *resolver) warn(pos config.Pos, format string, args ...any) {
	warning := fmt.Sprintf("%s: %s", pos, fmt.Sprintf(format, args...))
	if p := r.profile; len(p.Warnings) < config.MaxFaults && !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// conflict reports that settings which are each allowed do not go together. It
// points at the one that was changed last, and is silent if one of them has a
// fault of its own, since its value is then only a default.
func (r *resolver) conflict(settings []*config.Value, format string, args ...any) {
	settings = slices.DeleteFunc(settings, func(v *config.Value) bool { return v == nil })
	for _, v := range settings {
		isOwn := func(p config.Fault) bool {
			faulty, key := units.Fold(p.Key), units.Fold(v.Key)
			return faulty == key || p.Pos == v.Pos && strings.HasSuffix(faulty, key)
		}
		if slices.ContainsFunc(r.Faults, isOwn) {
			return
		}
	}
	pos := config.Pos{Source: r.profile.Name}
	if len(settings) > 0 {
		pos = settings[max(0, slices.IndexFunc(settings, func(v *config.Value) bool { return v.Overrides }))].Pos
	}
	r.Add(pos, "", format, args...)
}

// valuesAt finds the values of dotted keys, with nil for those left out.
func valuesAt(block *config.Value, keys ...string) []*config.Value {
	values := make([]*config.Value, len(keys))
	for i, key := range keys {
		values[i] = block.At(key)
	}
	return values
}

func (r *resolver) chooseTransport() {
	p := r.profile
	hasTarget := p.playsElsewhere()
	p.AutoTransport = p.Transport == auto
	switch {
	case len(p.Setup) > 0 && p.Clock == Virtual:
		r.conflict(valuesAt(r.root, "clock", "setup"), "the setup's requests take real time, so they cannot be made on the virtual clock: use the real clock, or drop the setup")
	case len(p.Sources) > 0 && (p.Clock == Virtual || !p.AutoTransport && p.Transport != UDP):
		r.conflict(valuesAt(r.root, "source", "clock", "transport"), "source names this machine's addresses, so it needs the real clock and the transport udp or auto")
	case hasTarget && p.Clock == Virtual && len(p.Options.At("server").All()) == 0: // With options.server, it only fixes the port.
		r.conflict(valuesAt(r.root, "clock", "target"), "a target runs in real time, so it cannot be tested on the virtual clock: use the real clock, or drop the target")
	case hasTarget && !p.AutoTransport && p.Transport != UDP:
		r.conflict(valuesAt(r.root, "transport", "target"), "a target is reached over udp, not %s: use the transport auto, or drop the target", p.Transport)
	}
	switch {
	case !p.AutoTransport:
	case hasTarget, len(p.Sources) > 0:
		p.Transport = UDP
	case p.Clock == Virtual:
		p.Transport = Direct
	default:
		p.Transport = VNet
	}
}

// checkTogether finds the faults that no one key has alone.
func (r *resolver) checkTogether() {
	p := r.profile
	if p.Warmup >= p.Duration {
		r.conflict(valuesAt(r.root, "warmup", "duration"), "a warmup of %s leaves nothing of a duration of %s to measure: shorten the warmup, or lengthen the run",
			units.FormatDuration(p.Warmup), units.FormatDuration(p.Duration))
	}
	if seats := p.BotsPerTarget * len(p.Targets); seats > 0 && seats < p.Bots() {
		r.conflict(append(valuesAt(r.root, "bots_per_target", "target", "bots"), p.source.total),
			"with bots_per_target at %d the targets hold %d bots, not %d: raise it, add targets or run fewer bots", p.BotsPerTarget, seats, p.Bots())
	}
	if p.playsElsewhere() && !p.source.servesTarget {
		for _, v := range r.root.At("server").All() {
			// A variable may be meant for a server that is started beside the bots.
			if v.Overrides && !fromVariable(v) {
				r.Add(v.Pos, "", "a target has its own settings, so server.%s would change nothing: give it to \"loadbot serve\", or drop the target", units.Printable(v.Key))
			}
		}
	}
	for _, name := range r.networks.names {
		if changed := firstOverride(r.networks.written[name]); changed != nil && !r.networks.used[name] {
			r.warn(changed.Pos, "no group plays on the network %s, so this would change nothing: give it to one, as with --network", units.Quote(name))
		}
	}
	for _, g := range p.Groups {
		r.checkGroup(g)
	}
}

func (r *resolver) checkGroup(g Group) {
	written := func(keys ...string) []*config.Value { return valuesAt(g.written, keys...) }
	c, end := g.Client, r.profile.Duration
	if c.MinBuffer > c.MaxBuffer {
		r.conflict(written("client.min_buffer", "client.max_buffer"), "client.min_buffer (%d) is above client.max_buffer (%d): raise max_buffer too", c.MinBuffer, c.MaxBuffer)
	}
	switch pause := c.Pause; {
	case pause.Every > 0 && pause.For >= pause.Every:
		r.conflict(written("client.pause.for", "client.pause.every"), "a pause for %s every %s never ends: make \"every\" longer than \"for\"",
			units.FormatDuration(pause.For), units.FormatDuration(pause.Every))
	case pause.For == 0 && (pause.Every > 0 || pause.At > 0) && written("client.pause.for")[0] == nil:
		r.conflict(written("client.pause"), "client.pause has no length: add one, such as \"for: 500ms\"")
	}
	if g.RejoinAfter > 0 && !g.Rejoin {
		r.warn(written("rejoin_after")[0].Pos, "rejoin_after has no effect on the group %s without rejoin: true", units.Quote(g.Name))
	}
	if g.Bots > 0 && g.Join.After >= end {
		r.warn(written("join.after")[0].Pos, "the group %s would join at %s, but the run ends at %s",
			units.Quote(g.Name), units.FormatDuration(g.Join.After), units.FormatDuration(end))
	} else if over := written("join.over")[0]; over != nil && g.Bots > 1 && g.Join.After+g.Join.Over > end {
		r.warn(over.Pos, "the group %s joins until %s, but the run ends at %s, so some of its bots never start",
			units.Quote(g.Name), units.FormatDuration(g.Join.After+g.Join.Over), units.FormatDuration(end))
	}
}

// checkUnusedBots warns of a top-level count that every group overrides.
func (r *resolver) checkUnusedBots() {
	p, own := r.profile, r.root.At("groups").All()
	inherits := func(group *config.Value) bool { return group.At("bots") == nil }
	if v := r.root.At("bots"); v != nil && len(own) > 0 && !slices.ContainsFunc(own, inherits) && p.Defaults.Bots != p.Bots() {
		r.warn(v.Pos, "bots is only a default for the groups, and each has its own, so %d bots will run: use --bots to scale them", p.Bots())
	}
}

// firstOverride finds a part of v that came from a flag or a variable, or nil.
func firstOverride(v *config.Value) *config.Value {
	if v.Overrides {
		return v
	}
	for _, item := range v.Items {
		if found := firstOverride(item); found != nil {
			return found
		}
	}
	return nil
}
