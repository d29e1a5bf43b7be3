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
			network, hidden.Estimate.Corrections, 100*truth, 100*blamed(hidden), 100*(1-nothing.High), 100*(1-nothing.Low))
		if math.Abs(blamed(hidden)-truth) > 0.15 {
			t.Errorf("%s: the estimate is over 15 points out", network)
		}
	}
}

func TestTheIntervalHoldsTheTruthUnderAFixedPacer(t *testing.T) {
	truth, hidden := againstTruth(t, arenaOn("bad", 96, 2)+"client: {pacer: fixed}")
	t.Logf("of %d corrections, %.0f%% were of repeated inputs: %+v", hidden.Estimate.Corrections, 100*truth, hidden.Estimate.Shares)
	if got := shareOfNothing(hidden); got.Share > 0 || got.Low > 1-truth || got.High < 1-truth {
		t.Errorf("nothing has %+v", got)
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
