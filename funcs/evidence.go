package funcs

import (
	"slices"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/result"
)

// evidence tells, by metric.ID, which metrics some function has recorded, if only as 0.
type evidence []atomic.Bool

func newEvidence(set metric.Set) evidence { return make(evidence, metric.Custom(len(set.Custom))) }

func (e evidence) note(id metric.ID) {
	if !e[id].Load() { // Stores alone would have the cores fight over the line.
		e[id].Store(true)
	}
}

func (e evidence) names(set metric.Set) (names []string) {
	for id, d := range slices.Concat(metric.Standard(), set.Custom) {
		if e[id].Load() {
			names = append(names, d.Name)
		}
	}
	return names
}

// gatherEvidence lists the counters that nothing recorded, whose 0 would pass any rule.
func (g *game) gatherEvidence() result.Evidence {
	e := result.Evidence{OwnClock: g.spec.Play != nil || g.server != nil}
	var ofOthers []metric.ID
	var customOfCores int
	if g.spec.Play == nil {
		ofOthers, customOfCores = g.spec.Cores.Metrics().Standard, len(g.spec.Cores.Metrics().Custom)
	}
	if g.server != nil {
		ofOthers = slices.Concat(ofOthers, probe.Metrics)
	}
	check := func(id metric.ID, d metric.Definition) {
		if d.Kind == metric.Counter && !g.evidence[id].Load() && !slices.Contains(ofOthers, id) {
			e.Unmeasured = append(e.Unmeasured, d.Name)
		}
	}
	for _, id := range g.metrics.Standard {
		check(id, g.metrics.Definition(id))
	}
	for i := customOfCores; i < len(g.metrics.Custom); i++ {
		check(metric.Custom(i), g.metrics.Custom[i])
	}
	return e
}
