package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// These parts of the warnings that figures give rise to tell them from the rest.
const (
	clampWarning        = "out of range, so counted as the nearest value in it"
	latePlanWarning     = "came late, so bots held their last plan for longer than the behaviour meant"
	unjudgedLossWarning = "the rules on that counter leave some of them out"
)

// warn adds the warnings that follow from the figures, in place of any from
// the parts of a merge.
func (r *Result) warn() {
	r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool {
		return strings.Contains(warning, clampWarning) || strings.Contains(warning, latePlanWarning) ||
			strings.Contains(warning, unjudgedLossWarning)
	})
	for _, name := range r.Metrics.Names() {
		if m := r.Metrics[name]; m.samples.clamped > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s of the samples of %s fell %s (0 to %s)",
				Number(float64(m.samples.clamped)), name, clampWarning, Quantity(m.inUnit(maxSteps), m.Unit)))
		}
	}
	if late := r.Metrics.Count(nameOf(metric.PlansLate)); late > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s of the plans (%s) %s",
			Number(float64(late)), Quantity(r.ratio(metric.PlansLate), Share), latePlanWarning))
	}
}
