package probe

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// Metrics lists what a Recording probe records.
var Metrics = []metric.ID{metric.TickTime, metric.TickLateness, metric.MatchTicks, metric.TickOverruns}

// Recording returns a probe that also makes figures of the timings that its match is told.
func Recording(probe driver.Probe, recorder metric.Recorder, tick time.Duration) driver.Probe {
	return &recordingProbe{Probe: probe, recorder: recorder, tick: tick}
}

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
