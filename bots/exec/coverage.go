package exec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// coverage keeps which program has reported which metric, so that silence is not taken for 0.
type coverage struct {
	mu    sync.Mutex
	facts map[fact]bool
}

type fact struct {
	program *program
	metric  *declared
	// missed says that a pattern's match gave no sample.
	missed bool
}

// These stand in for a metric, to say that a bot of the program has joined, and
// that the program has written a line: to its log, if it has one.
var joinedFact, printedFact = new(declared), new(declared)

func (c *coverage) note(p *program, m *declared) { c.add(fact{p, m, false}) }

func (c *coverage) noteMissed(p *program, m *declared) { c.add(fact{p, m, true}) }

func (c *coverage) has(p *program, m *declared) bool { return c.facts[fact{p, m, false}] }

func (c *coverage) missed(p *program, m *declared) bool { return c.facts[fact{p, m, true}] }

func (c *coverage) add(f fact) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.facts == nil {
		c.facts = map[fact]bool{}
	}
	c.facts[f] = true
}

// watched reports whether the program had a pattern for the metric, joined, and had lines of which none matched.
func (c *coverage) watched(p *program, m *declared) bool {
	return p.hasPatternFor(m) && c.has(p, printedFact) && c.has(p, joinedFact) && !c.missed(p, m)
}

// findings tells what the programs did not report, once they have all ended.
func (g *game) findings() participant.Findings {
	c, f := &g.coverage, participant.Findings{Notes: g.notes.all()}
	var unmatched, unprinted []string
	for _, name := range slices.Sorted(maps.Keys(g.catalogue.byName)) {
		m := g.catalogue.byName[name]
		reportedBy := func(gr *group) bool { return c.has(gr.client, m) }
		watchedIn := func(gr *group) bool { return c.watched(gr.client, m) }
		missedIn := func(gr *group) bool { return c.missed(gr.client, m) }
		switch {
		case c.has(g.server, m):
		case slices.ContainsFunc(g.groups, reportedBy):
			// Another build's silence says nothing of this one.
			for _, gr := range g.groups {
				switch {
				case reportedBy(gr) || !c.has(gr.client, joinedFact) || slices.ContainsFunc(g.groups, func(other *group) bool { return reportedBy(other) && other.runsAs(gr) }):
				case watchedIn(gr):
					unmatched = append(unmatched, participant.InGroup(name, gr.name))
				default:
					unprinted = append(unprinted, participant.InGroup(name, gr.name))
				}
			}
		case slices.ContainsFunc(g.groups, watchedIn) && !slices.ContainsFunc(g.groups, missedIn) && !c.missed(g.server, m):
			unmatched = append(unmatched, name)
		default:
			unprinted = append(unprinted, name)
		}
	}
	if len(unmatched) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("no line matched a pattern for %s. Clients joined and printed, so that counts as none. "+
			"If their logging may be off, try a saved log with `loadbot check --log FILE`.", strings.Join(unmatched, ", ")))
	}
	// Clients that never got into the game had nothing to report.
	joined := slices.ContainsFunc(g.groups, func(gr *group) bool { return c.has(gr.client, joinedFact) })
	if f.Unmeasured = unprinted; joined && len(unprinted) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("no program printed a sample of %s during the run. "+
			"It must %s. To show that a counter is really 0, print it once with the value 0.", strings.Join(unprinted, ", "), flushEachLine))
	}
	return f
}

// runsAs reports whether two groups run the same command, whatever their vars.
func (gr *group) runsAs(other *group) bool {
	return gr.client.path == other.client.path && slices.Equal(gr.client.arguments, other.client.arguments)
}
