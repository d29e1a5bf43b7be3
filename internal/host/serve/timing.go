package serve

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// A recordingProbe makes figures of the timings that a match is told.
type recordingProbe struct {
	driver.Probe
	recorder  metric.Recorder
	tick, due time.Duration
}

func (p *recordingProbe) Begin(due time.Duration) {
	p.due = due
	p.Probe.Begin(due)
}

func (p *recordingProbe) End() (driver.TickTiming, bool) {
	timing, measured := p.Probe.End()
	p.recorder.Count(metric.MatchTicks, p.due, 1)
	p.recorder.Observe(metric.TickTime, p.due, metric.Ms(timing.Took))
	p.recorder.Observe(metric.TickLateness, p.due, metric.Ms(timing.Late))
	if timing.Late+timing.Took > p.tick {
		p.recorder.Count(metric.TickOverruns, p.due, 1)
	}
	return timing, measured
}
