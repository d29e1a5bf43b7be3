//go:build long

package explain

import (
	"math"
	"testing"

	"github.com/loadbot-project/loadbot/internal/run"
)

var cleanToBad = []string{"broadband", "4g", "wifi", "congested", "bad"}

func TestTheEstimateIsWithin15PointsOnFiveNetworks(t *testing.T) {
	for _, network := range cleanToBad {
		truth, hidden := againstTruth(t, arenaOn(network, 96, 2))
		nothing := shareOfNothing(hidden)
		t.Logf("%s: of %d corrections, %.0f%% were of repeated inputs, and %.0f%% (%.0f to %.0f) are laid on the network",
			network, hidden.Estimate.Corrections, 100*truth, 100*(1-nothing.Share), 100*(1-nothing.High), 100*(1-nothing.Low))
		if math.Abs(1-nothing.Share-truth) > 0.15 {
			t.Errorf("%s: the estimate is over 15 points out", network)
		}
	}
}

func TestNoPlantedCorrectionIsLaidOnAnyNetwork(t *testing.T) {
	for i, network := range cleanToBad {
		for _, longest := range []int{1, 8} {
			for _, together := range []bool{false, true} {
				r := must(disguised(arenaOn(network, 12, uint64(i)), plant(longest, together, uint64(i))).Run(t.Context(), run.Options{}))
				if shareOfNothing(r).Share != 1 {
					t.Errorf("%s, bursts of up to %d, together %v: %+v", network, longest, together, r.Estimate.Shares)
				}
			}
		}
	}
}
