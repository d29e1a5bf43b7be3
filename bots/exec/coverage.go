package exec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result"
)

// coverage keeps which program has reported which metric, and what was lost on
// the way, so that silence is not taken for 0.
type coverage struct {
	mu    sync.Mutex
	facts map[fact]bool
	// heldBack is by how much each metric's late samples exceed what going on as before explains.
	heldBack map[*declared]float64
}

// A fact is that a program has reported a metric or, without a program, that a sample of it was rejected.
type fact struct {
	program *program
	metric  *declared
}

// These stand in for a metric. They say that a bot of the program has joined,
// that a process wrote no log or got no terminal, and that a correction was no bot's.
var joinedFact, noLogFact, noTerminalFact, unownedFact = new(declared), new(declared), new(declared), new(declared)

// anyMetric stands in for that of a sample that could not be read at all.
var anyMetric = new(declared)

func (c *coverage) note(p *program, m *declared) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.facts == nil {
		c.facts = map[fact]bool{}
	}
	c.facts[fact{p, m}] = true
}

func (c *coverage) noteRejected(m *declared) { c.note(nil, m) }

// addTallies takes those of a process, of whose samples this share may come late.
func (c *coverage) addTallies(all tallies, share float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.heldBack == nil {
		c.heldBack = map[*declared]float64{}
	}
	for m, t := range all {
		c.heldBack[m] += t.late - share*t.inTime
	}
}

func (c *coverage) has(p *program, m *declared) bool { return p != nil && c.facts[fact{p, m}] }

func (c *coverage) rejected(m *declared) bool {
	return c.facts[fact{nil, m}] || c.facts[fact{nil, anyMetric}]
}

// anyProgram reports whether a fact holds of the server or of some client.
func (g *game) anyProgram(m *declared) bool {
	return g.coverage.has(g.server, m) || slices.ContainsFunc(g.groups, func(gr *group) bool { return g.coverage.has(gr.client, m) })
}

// hasSamplesOf reports whether a program has reported any metric.
func (g *game) hasSamplesOf(p *program) bool {
	g.coverage.mu.Lock()
	defer g.coverage.mu.Unlock()
	for _, m := range g.catalogue.byName {
		if g.coverage.has(p, m) {
			return true
		}
	}
	return false
}

// Findings tells what the programs have not reported.
func (g *game) Findings() participant.Findings {
	g.coverage.mu.Lock()
	defer g.coverage.mu.Unlock()
	c, e := &g.coverage, result.Evidence{OwnClock: true, Incomplete: map[string]string{}}
	if g.anyProgram(unownedFact) {
		e.Incomplete[result.NameOf(metric.CorrectionRate)] = `some corrections belong to no bot: give each sample its "bot" or "peer"`
	}
	for _, name := range slices.Sorted(maps.Keys(g.catalogue.byName)) {
		m := g.catalogue.byName[name]
		g.findSilences(&e, m)
		if c.rejected(m) {
			e.Rejected = append(e.Rejected, name)
		}
		switch {
		case c.heldBack[m] > 0:
			e.Incomplete[name] = fmt.Sprintf("samples of %s came only once their program was told to end: it must print them as they happen, and %s", name, flushEachLine)
		case g.anyProgram(noTerminalFact):
			e.Incomplete[name] = "this machine ran out of terminals, without which programs hold their output back: " +
				"raise its limit (kernel.pty.max on Linux), or options.bots_per_process"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wireNamesakes)) {
		if c.facts[fact{nil, wireNamesakes[name]}] {
			e.Rejected = append(e.Rejected, name)
		}
	}
	notes := g.notes.all()
	// Clients that never got into the game had nothing to report.
	silent := e.Unmeasured
	if len(g.groups) == 0 {
		silent = e.Unmatched // Another driver's bots may report the rest.
	}
	if len(silent) > 0 && (len(g.groups) == 0 || g.anyProgram(joinedFact)) {
		notes = append(notes, fmt.Sprintf("no program gave a sample of %s during the run.", strings.Join(silent, ", ")))
	}
	return participant.Findings{Notes: notes, Evidence: e, ByServers: g.byServer(&e), Links: g.links(), ServerCrashed: g.serverCrashed.Load()}
}

// byServer names the metrics for which the server speaks. Without clients, that is all that were measured.
func (g *game) byServer(e *result.Evidence) []string {
	names := []string{result.SamplesRejected}
	for name, m := range g.catalogue.byName {
		if g.coverage.has(g.server, m) || len(g.groups) == 0 && !slices.Contains(e.Unmeasured, name) {
			names = append(names, name)
		}
	}
	return names
}

// findSilences adds the metric to the evidence if nobody reported it, and else each group whose build did not.
func (g *game) findSilences(e *result.Evidence, m *declared) {
	c := &g.coverage
	add := func(name string, among ...*group) {
		// A server may be all there is, with bots of another driver.
		played := len(among) == 0 || slices.ContainsFunc(among, func(gr *group) bool { return c.has(gr.client, joinedFact) })
		hasPattern := g.server != nil && g.server.hasPatternFor(m) || slices.ContainsFunc(among, func(gr *group) bool { return gr.client.hasPatternFor(m) })
		// A line would have been seen, had there been one.
		watched := played && !g.anyProgram(noLogFact) && !c.rejected(m) && c.heldBack[m] <= 0
		if watched && slices.Contains(g.options.MayBeZero, m.name) {
			return
		}
		e.Unmeasured = append(e.Unmeasured, name)
		if watched && hasPattern {
			e.Unmatched = append(e.Unmatched, name)
		}
	}
	switch {
	case c.has(g.server, m):
	case !g.anyProgram(m):
		add(m.name, g.groups...)
	default:
		// Another build's silence says nothing of this one.
		for _, gr := range g.groups {
			if !slices.ContainsFunc(g.groups, func(other *group) bool { return c.has(other.client, m) && other.runsAs(gr) }) {
				add(result.InGroup(m.name, gr.name), gr)
			}
		}
	}
}

// checkMayBeZero comes once all metrics are declared.
func (g *game) checkMayBeZero() error {
	for _, name := range g.options.MayBeZero {
		if g.catalogue.byName[name] == nil {
			return fmt.Errorf("options.may_be_zero: no pattern is for %s: name a pattern's metric%s",
				units.Quote(name), declare.OrNearest(name, slices.Sorted(maps.Keys(g.catalogue.byName))))
		}
	}
	return nil
}

// runsAs reports whether two groups run the same command, whatever their vars.
func (gr *group) runsAs(other *group) bool {
	return gr.client.path == other.client.path && slices.Equal(gr.client.arguments, other.client.arguments)
}
