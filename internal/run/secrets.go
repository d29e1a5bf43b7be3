package run

import (
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// Others' words leave a run in four ways: as the causes of samples, as the
// sentences of its Outcome, as its error, and as logs. Each passes through the
// test's secrets here, so what produces them need not know of any.

// Secrets returns those of the profile, of its data, and of the replies so far.
func (t *Test) Secrets() *secret.Set { return t.secrets }

// causeMask leaves alone the causes that a metric or a rule names. They are no
// secret, and a rule would read 0 if a cell of the data happened to be part of one.
func causeMask(layout *record.Layout, secrets *secret.Set) func(string) string {
	known := map[string]bool{"": true, driver.TargetNotAllowed: true}
	for m := range layout.Definitions() {
		for _, cause := range m.Causes {
			known[cause] = true
		}
	}
	return func(text string) string {
		if known[text] {
			return text
		}
		return secrets.Mask(text)
	}
}

// maskedTee masks causes before they reach a result or the live metrics.
func maskedTee(metrics host.Monitor, mask func(string) string) func(metric.Recorder, string) metric.Recorder {
	return func(next metric.Recorder, group string) metric.Recorder {
		return participant.Masked(metrics.Tee(next, group), mask)
	}
}

// needsMask spares the hot path of a run that has no secret and starts no program.
func (t *Test) needsMask() bool {
	return !t.secrets.IsEmpty() || len(t.profile.Setup) > 0 || len(t.lineup.Commands) > 0
}

// Mask hides the run's secrets in a program's words.
func (t *Test) Mask(text string) string { return t.secrets.Mask(text) }
