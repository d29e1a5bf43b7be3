//go:build long && linux

package exec

import (
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

func TestTheGodotExamplesCorrectionsAreLaidOnUplinkLoss(t *testing.T) {
	testenv.Program(t, "godot3-server")
	e := runVirtual(t, godotProfile).Estimate
	t.Logf("of %d corrections: %+v", e.Corrections, e.Shares)
	if len(e.Shares) == 0 || e.Shares[0].Kind != estimate.UplinkLoss || e.Shares[0].Share < 0.7 || e.Shares[0].Low < 0.3 {
		t.Error("uplink loss does not stand out")
	}
}
