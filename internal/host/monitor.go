package host

import (
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Monitor shows figures while a run lasts, as live.Metrics does for Prometheus.
// Its methods may be called from any goroutine.
type Monitor interface {
	// Declare says what will be measured. It comes before the first Tee.
	Declare(metric.Set)
	// Gauge adds a figure whose value is read when it is shown.
	Gauge(name, help string, value func() float64)
	// ShowRules replaces the state of the rules.
	ShowRules([]result.Threshold)
	// Tee returns a recorder that writes to next and to the figures of a group.
	// A server's own have the group "".
	Tee(next metric.Recorder, group string) metric.Recorder
}

// OrNoMonitor turns nil into a Monitor that shows nothing.
func OrNoMonitor(m Monitor) Monitor {
	if m == nil {
		return noMonitor{}
	}
	return m
}

type noMonitor struct{}

func (noMonitor) Declare(metric.Set)                                 {}
func (noMonitor) Gauge(string, string, func() float64)               {}
func (noMonitor) ShowRules([]result.Threshold)                       {}
func (noMonitor) Tee(next metric.Recorder, _ string) metric.Recorder { return next }
