package result

import (
	"maps"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// NeverLeftOut tells the metrics that keep their samples from the tester's stalls: those of joining, and the tester's own.
func NeverLeftOut(name string) bool {
	switch name {
	case NameOf(metric.BotLateness), NameOf(metric.BotFrames), NameOf(metric.FramesLate),
		NameOf(metric.Plans), NameOf(metric.PlansLate), NameOf(metric.PluginCall):
		return true
	}
	return CoversWholeRun(name)
}

// LeftOutShare is how much of the bots' connected time the figures leave out.
func (r *Result) LeftOutShare() float64 {
	if r.LeftOut == nil {
		return 0
	}
	return float64(r.LeftOut.BotMicroseconds) / float64(max(r.BotMicroseconds+r.LeftOut.BotMicroseconds, 1))
}

// WithLeftOut returns the result as it would be with all of its samples in its figures.
func (r *Result) WithLeftOut() *Result {
	whole, split := *r, false
	r.eachFigures(func(_ Figure, f *Figures) { split = split || f.LeftOut != nil })
	if !split {
		return &whole
	}
	whole.Figures, whole.Groups, whole.Phases = r.whole(), wholeGroups(r.Groups), maps.Clone(r.Phases)
	for name, phase := range r.Phases {
		whole.Phases[name] = &Phase{From: phase.From, Until: phase.Until, Figures: phase.whole(), Groups: wholeGroups(phase.Groups)}
	}
	whole.eachFigures(func(place Figure, f *Figures) {
		if place.Target == "" {
			whole.deriveAt(place, f)
		}
	})
	return &whole
}

func (f Figures) whole() (whole Figures) {
	leftOut := f.LeftOut
	f.LeftOut = nil
	whole.add(f)
	if leftOut != nil {
		whole.add(*leftOut)
	}
	return whole
}

func wholeGroups(groups map[string]*Figures) map[string]*Figures {
	whole := map[string]*Figures{}
	for name, f := range groups {
		whole[name] = new(f.whole())
	}
	return whole
}
