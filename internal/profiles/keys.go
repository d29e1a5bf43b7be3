package profiles

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
)

// fields is the table of a profile's keys. They are read in this order, so
// each may depend on those above it; only server.tick is read ahead.
func (p *Profile) fields() []field {
	return slices.Concat([]field{
		{"dir", "The folder that paths are relative to, if not the profile's own.", folder(p)},
		{"seed", "Decides every random draw.", seed(&p.Seed)},
		{"duration", "How long the run lasts, from the first join.", duration(&p.Duration, time.Millisecond, maxDuration)},
		{"warmup", "Figures cover the time from warmup to duration.", duration(&p.Warmup, 0, maxDuration)},
		{"clock", "The virtual clock is deterministic, and as fast as the CPU allows.", choice(&p.Clock, Real, Virtual)},
		{"transport", "auto is vnet on the real clock, direct on the virtual one, and udp with a target.", choice(&p.Transport, auto, VNet, Direct, UDP)},
		{"target", "HOST:PORT, a list of them, or @FILE with one a line. Empty starts the embedded server.", targets(&p.Targets)},
		{"bots_per_target", "Above 0, fill the targets in order. At 0, spread the bots evenly.", count(&p.BotsPerTarget, 0, MaxBots)},
		{"allow_targets", "Further hosts and ranges that a matchmaker, a redirect or a client may send bots to.", allowedTargets(&p.AllowTargets).onlyIf(len(p.AllowTargets) > 0)},
		{"data", "A CSV file with a header, and a row for each bot: {data.COLUMN}.", dataFile(&p.Data)},
		{"setup", "HTTP requests that each bot makes before each life, as to log in and find a match.", setup(p)},
		{"source", "Local addresses or ranges, dealt to the bots in turn.", sources(p)},
		{"driver", "The protocol that the bots speak: arena, teeworlds, exec, or your own.", word(&p.Driver)},
		{"options", "The driver's own keys.", optionsBlock(&p.options)},
		{"late_frames_allowed", "When more bot frames than this begin over a tick late, the run is invalid.", share(&p.LateFramesAllowed, 1)},
		{"networks", "Networks by name, for groups to use.", namedNetworks(&p.networks)},
	}, p.defaults.fields(), []field{
		{"groups", "Groups of bots by name. The keys at the top level are their defaults.", groups(p)},
		{"server", "The embedded server, and the one that \"loadbot serve\" runs.", block(p.serverFields()...)},
		{"phases", "Spans of the run by name, each reported on its own.", phases(p)},
		{"watch", "The server's own figures.", watch(p)},
		{"thresholds", "Rules that decide the verdict, such as \"input_queue_delay.p99 < 100ms\".", thresholds(&p.Thresholds)},
	})
}

func (g *Group) fields() []field {
	return []field{
		{"bots", "How many bots.", botCount(&g.Bots)},
		{"behaviour", "What plays the bots: a built-in's name, or a block.", behaviour(&g.Behaviour)},
		{"network", "A network's name, a block of link settings, a tc netem line, or the path of a recording.", groupNetwork(g)},
		{"join", "When the bots connect.", block(
			field{"after", "When the first bot starts.", duration(&g.Join.After, 0, maxDuration)},
			field{"over", "The time over which the others follow.", duration(&g.Join.Over, 0, maxDuration)},
			field{"timeout", "How long a bot tries to join before it fails.", duration(&g.Join.Timeout, time.Millisecond, maxDuration)},
			field{"retries", "How often a bot that fails to join tries again.", count(&g.Join.Retries, 0, maxRetries)},
			field{"retry_after", "How long it waits first, give or take half.", duration(&g.Join.RetryAfter, 0, maxDuration)},
		)},
		{"stay", "How long a bot plays before it leaves. At 0 it stays to the end.", duration(&g.Stay, 0, maxDuration)},
		{"rejoin", "A bot that has left or was dropped comes back as a new player.", flag(&g.Rejoin)},
		{"rejoin_after", "How long it stays away, give or take half.", duration(&g.RejoinAfter, 0, maxDuration)},
		{"client", "The bots' netcode.", block(clientFields(&g.Client)...)},
	}
}

// ownFields adds the key that a group does not inherit from the top level, but
// lays over it.
func (g *Group) ownFields() []field {
	return append(g.fields(), field{"options", "The driver's own keys, over the profile's.", optionsBlock(&g.options).onlyIf(g.options != nil)})
}

const maxRetries = 1_000_000

// maxInputs bounds every count of inputs: over 15 s of them at 60 Hz.
const maxInputs = 1024

func clientFields(c *driver.ClientSettings) []field {
	return []field{
		{"timeout", "The silence after which a bot counts itself dropped.", duration(&c.Timeout, time.Millisecond, maxDuration)},
		{"pacer", "How a bot steers its lead on the server.", choice(&c.Pacer, driver.Fixed, driver.Decay, driver.Adaptive)},
		{"max_dilation", "The most that a bot's step may differ from a tick.", share(&c.MaxDilation, 0.5)},
		{"buffer_decay", "How fast the target buffer shrinks, in inputs a second.", number(&c.BufferDecay, 0, 1000)},
		{"min_buffer", "The smallest target buffer, in inputs.", tickCount(&c.MinBuffer, 0, maxInputs)},
		{"max_buffer", "The largest target buffer, in inputs.", tickCount(&c.MaxBuffer, 0, maxInputs)},
		{"start_lead", "Start ahead of the server by half the round trip and min_buffer ticks.", flag(&c.StartLead)},
		{"window", "The most unacknowledged inputs in a packet.", count(&c.Window, 1, maxInputs)},
		{"redundancy", "Above 0, send only the last so many inputs, in place of the window.", count(&c.Redundancy, 0, maxInputs)},
		{"render_rate", "Frames a second. Left out, the tick rate.", renderRate(&c.Frame)},
		{"interpolation", "How far behind the newest snapshot other players are drawn.", duration(&c.Interpolation, 0, time.Minute)},
		{"clock_drift", "How much too fast a bot's clock runs. Negative is too slow.", drift(&c.ClockDrift, 0.1)},
		{"predict_impacts_below", "The round trip above which a bot predicts no hits.", duration(&c.PredictImpactsBelow, 0, maxDuration)},
		{"pause", "Freezes a bot now and then, as a loading screen would.", block(
			field{"for", "The length of a pause. At 0 there are none.", duration(&c.Pause.For, 0, maxDuration)},
			field{"every", "The time from one pause to the next. At 0 there is only one.", duration(&c.Pause.Every, 0, maxDuration)},
			field{"at", "When the first pause begins. At 0, each bot draws a time within every.", duration(&c.Pause.At, 0, maxDuration)},
		)},
	}
}

func (p *Profile) serverFields() []field {
	s := &p.Server
	return []field{
		{"max_players", "The most players that \"loadbot serve\" admits.", count(&p.MaxPlayers, 1, maxBotsInAll)},
		{"tick", "A rate such as 60Hz, or a length such as 16ms.", period(&s.Tick, true)},
		{"snapshot_every", "Ticks from one snapshot to the next.", tickCount(&s.SnapshotEvery, 1, 1000)},
		{"match_size", "Players in a match.", count(&s.MatchSize, 1, MaxBots)},
		{"map", "For the arena driver: arena, or open, which is flat, endless and free of collisions.", word(&s.Map)},
		{"starved", "What the server does when a player's input is missing.", choice(&s.Starved, driver.Repeat, driver.Wait)},
		{"max_queue", "The most inputs that wait for one player.", count(&s.MaxQueue, 1, maxInputs)},
		{"timeout", "The silence after which the server drops a player.", duration(&s.Timeout, time.Millisecond, maxDuration)},
		{"max_rewind", "How far back a shot may be judged.", duration(&s.MaxRewind, 0, time.Minute)},
		{"extrapolate", "A bot whose view is older than max_rewind guesses where its targets are.", flag(&s.Extrapolate)},
		{"damage", "When false, hits count but nobody dies.", flag(&s.Damage)},
	}
}

func (b *Behaviour) fields() []field {
	return []field{
		{"name", "A built-in, or one of the plugin's behaviours.", word(&b.Name).onlyIf(b.Name != "")},
		{"command", "A plugin's program and its arguments.", words(&b.Command).onlyIf(len(b.Command) > 0)},
		{"dir", "The folder in which the command runs, if not the profile's.", workingFolder(&b.Dir).onlyIf(len(b.Command) > 0)},
		{"process", "Serve a built-in from a child process, as a plugin.", flag(&b.Process).onlyIf(b.Process)},
		{"env", "The names of the variables that the plugin is given.", words(&b.Env).onlyIf(len(b.Env) > 0)},
		{"params", "The behaviour's own parameters.", params(&b.Params).onlyIf(b.Params != nil)},
	}
}

func (ph *Phase) fields() []field {
	return []field{
		{"from", "When the phase begins. Left out, the start of the run.", duration(&ph.From, 0, maxDuration)},
		{"until", "When the phase ends. Left out, the end of the run.", duration(&ph.Until, 0, maxDuration)},
	}
}

// renderRate is a period that is 0 for "one frame a step". A target's tick is
// not known yet, so only without one is that the same as the tick rate.
func renderRate(frame *time.Duration) codec {
	c := period(frame, false)
	read, write := c.read, c.write
	c.read = func(r *resolver, v *config.Value, path string) {
		if read(r, v, path); *frame == r.Tick && !r.profile.playsElsewhere() {
			*frame = 0
		}
	}
	c.write = func(w *writer) *config.Value {
		switch {
		case *frame != 0:
			return write(w)
		case w.hasTarget:
			return nil
		}
		return period(&w.tick, true).write(w)
	}
	return c
}

// Keys lists the dotted keys that exist in every profile, and so have
// a variable each.
func Keys() []string {
	return slices.DeleteFunc(leafKeys("", newProfile().fields()), func(key string) bool {
		return slices.Contains([]string{"dir", "options", "setup", "networks", "groups", "phases", "watch.prometheus.metrics"}, key)
	})
}

func leafKeys(path string, fields []field) []string {
	var keys []string
	for _, f := range fields {
		if key := config.Join(path, f.name); f.fields == nil {
			keys = append(keys, key)
		} else {
			keys = append(keys, leafKeys(key, f.fields)...)
		}
	}
	return keys
}

func fieldNames(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}
