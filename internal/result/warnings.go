package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// These parts of the warnings that figures give rise to tell them from the rest.
const (
	clampWarning    = "out of range, so counted as the nearest value in it"
	latePlanWarning = "came late, so bots held their last plan for longer than the behaviour meant"
	// UnjudgedLossWarning is part of one that the Judge gives.
	UnjudgedLossWarning = "the rules on that counter leave some of them out"
)

// warn adds the warnings that follow from the figures, in place of any from
// the parts of a merge.
func (r *Result) warn() {
	r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool {
		return strings.Contains(warning, clampWarning) || strings.Contains(warning, latePlanWarning) ||
			strings.Contains(warning, UnjudgedLossWarning)
	})
	for _, name := range r.Metrics.Names() {
		if m := r.Metrics[name]; m.Samples.Clamped > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s of the samples of %s fell %s (0 to %s)",
				units.Number(float64(m.Samples.Clamped)), name, clampWarning, Quantity(m.inUnit(aggregate.MaxSteps), m.Unit)))
		}
	}
	if late := r.Metrics.Count(NameOf(metric.PlansLate)); late > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s of the plans (%s) %s",
			units.Number(float64(late)), Quantity(r.Ratio(metric.PlansLate), Share), latePlanWarning))
	}
}
