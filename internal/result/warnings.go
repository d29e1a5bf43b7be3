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
	clampWarning      = "out of range, so counted as the nearest value in it"
	latePlanWarning   = "came late, so bots held their last plan for longer than the behaviour meant"
	distortionWarning = "the tester was near its limit, so the figures may be worse than the server deserves"
	leftOutWarning    = "of the bots' time, in which the tester fell behind or the game was recovering from that"
	machineWarning    = "which the bots could not tell from the network's loss"
)

// warn adds the warnings that follow from the figures, in place of any from
// the parts of a merge.
func (r *Result) warn() {
	r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool {
		return slices.ContainsFunc([]string{clampWarning, latePlanWarning, distortionWarning, leftOutWarning, machineWarning},
			func(part string) bool { return strings.Contains(warning, part) })
	})
	if share := r.LeftOutShare(); share > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the figures leave out %s %s", Quantity(share, Share), leftOutWarning))
	}
	if r.Distorted {
		share := "in a part of the run, over " + Quantity(DistortingLateFrames, Share)
		if late := r.Ratio(metric.FramesLate); late > DistortingLateFrames {
			share = Beside(late, DistortingLateFrames, Share)
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s of bot frames began over a tick late: %s; run fewer bots on each machine", share, distortionWarning))
	}
	// A server on its own has no duration and no bots, and tells of its drops itself.
	if r.MachineDrops() > DistortingMachineDrops && r.Run.Duration > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("this machine dropped %s datagrams, %s", units.Number(r.droppedByMachine()), machineWarning))
	}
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
