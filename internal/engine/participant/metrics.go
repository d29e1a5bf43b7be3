package participant

import (
	"fmt"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// The games of a lineup share one set of metrics, in which a name is one metric.
// Each group has figures only of those that its game or the servers measure.

var (
	// linkMetrics are measured wherever bots have links, and streamMetrics where those carry connections.
	linkMetrics = []metric.ID{
		metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped, metric.TicksMissing,
	}
	streamMetrics = []metric.ID{metric.Retransmissions, metric.StreamDelay}
)

func (l *Lineup) addMetrics(m *member) error {
	own, all := m.Metrics(), &l.Metrics
	standard := slices.Clone(own.Standard)
	if len(m.Groups) > 0 && !m.Unlinked {
		standard = slices.Concat(standard, linkMetrics, metric.Wire)
	}
	if len(m.Groups) > 0 && m.Streams {
		standard = append(standard, streamMetrics...)
	}
	all.Standard, all.OwnCauses = append(all.Standard, standard...), append(all.OwnCauses, own.OwnCauses...)
	for _, id := range standard {
		if id >= metric.Custom(0) {
			return fmt.Errorf("lists %d as a standard metric, and there is none with that ID", id)
		}
		m.standard = append(m.standard, result.NameOf(id))
	}

	ofOthers := all.Custom
	for _, d := range own.Custom {
		i := slices.IndexFunc(ofOthers, func(other metric.Definition) bool { return other.Name == d.Name })
		if i < 0 {
			i, all.Custom = len(all.Custom), append(all.Custom, d)
		} else if !sameMetric(d, ofOthers[i]) {
			return fmt.Errorf("has a metric %s whose kind, unit, base or causes are not those of another driver's: rename one", units.Quote(d.Name))
		}
		m.custom, m.customIDs = append(m.custom, d.Name), append(m.customIDs, metric.Custom(i))
	}
	if len(ofOthers) == 0 {
		m.customIDs = nil // The lineup's are its own.
	}
	return nil
}

func sameMetric(a, b metric.Definition) bool {
	return a.Kind == b.Kind && a.Unit == b.Unit && a.Whole == b.Whole && a.Base == b.Base && a.OpenCauses == b.OpenCauses && slices.Equal(a.Causes, b.Causes)
}

// translate returns a recorder that takes the member's IDs.
func (m *member) translate(to metric.Recorder) metric.Recorder {
	if m.customIDs == nil {
		return to
	}
	return RecorderFunc(func(s Sample) {
		if s.ID >= metric.Custom(len(m.customIDs)) {
			return
		}
		if s.ID >= metric.Custom(0) {
			s.ID = m.customIDs[s.ID-metric.Custom(0)]
		}
		s.Record(to)
	})
}

// measures reports whether a metric is one of a member's. A game's own may have taken the name of one that loadbot would measure for others.
func (l *Lineup) measures(m *member, name string) bool {
	if slices.ContainsFunc(l.Metrics.Custom, func(d metric.Definition) bool { return d.Name == name }) {
		return slices.Contains(m.custom, name)
	}
	return slices.Contains(m.standard, name)
}

// divide parts the groups that play by whether they have figures of a metric.
func (l *Lineup) divide(has func(m *member, group string) bool) (with, without []string) {
	for _, group := range l.Groups {
		switch {
		case !plays(group):
		case has(l.byGroup[group.Name], group.Name):
			with = append(with, group.Name)
		default:
			without = append(without, group.Name)
		}
	}
	return with, without
}

// ofAllGroups reports whether a metric is no one game's, so that it covers all groups alike.
func (l *Lineup) ofAllGroups(name string) bool {
	return !slices.ContainsFunc(l.members, func(m *member) bool { return l.measures(m, name) }) ||
		slices.ContainsFunc(l.ServerMetrics, func(id metric.ID) bool { return result.NameOf(id) == name })
}

// CheckFigure refuses a figure that covers a group for which nothing can measure it.
// Its rate would be spread over that group's bots, and a rule would pass on their silence.
func (l *Lineup) CheckFigure(f result.Figure) error {
	name := result.SourceOf(f.Metric)
	if l.ofAllGroups(name) || l.ServersRecord && l.measures(l.members[0], name) {
		return nil
	}
	with, without := l.divide(func(m *member, _ string) bool { return l.measures(m, name) })
	if f.Group != "" {
		without = slices.DeleteFunc(without, func(group string) bool { return group != f.Group })
	}
	if len(without) == 0 {
		return nil
	}
	remedy := "leave it out"
	if len(with) > 0 {
		f.Group, f.Target = with[0], ""
		remedy = "select a group that has it, as in " + f.String()
	}
	return fmt.Errorf("driver %s does not measure %s for the group %s: %s",
		units.Printable(l.byGroup[without[0]].Driver), name, units.Quote(without[0]), remedy)
}

// joinEvidence takes the findings of each member, which speak of its own groups alone.
func (l *Lineup) joinEvidence(found []Findings) result.Evidence {
	if len(found) == 1 {
		return found[0].Evidence
	}
	all := result.Evidence{Incomplete: map[string]string{}}
	var names, unmatched []string
	for i, f := range found {
		names, unmatched = slices.Concat(names, l.members[i].standard, l.members[i].custom), append(unmatched, f.Evidence.Unmatched...)
		all.Rejected, all.OwnClock = append(all.Rejected, f.Evidence.Rejected...), all.OwnClock || f.Evidence.OwnClock
		maps.Copy(all.Incomplete, f.Evidence.Incomplete)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if l.ofAllGroups(name) || slices.Contains(found[0].ByServers, name) {
			continue
		}
		with, without := l.divide(func(m *member, group string) bool {
			evidence := &found[slices.Index(l.members, m)].Evidence
			return l.measures(m, name) && evidence.Lacks(result.Figure{Metric: name, Group: group}) == ""
		})
		lacks := []string{name}
		if len(with) > 0 {
			lacks = nil
			for _, group := range without {
				lacks = append(lacks, result.InGroup(name, group))
			}
		}
		for _, lack := range lacks {
			all.Unmeasured = append(all.Unmeasured, lack)
			if slices.Contains(unmatched, lack) || slices.Contains(unmatched, name) {
				all.Unmatched = append(all.Unmatched, lack)
			}
		}
	}
	return all
}
