package main

import (
	"testing"

	"github.com/loadbot-project/loadbot/loadbottest"
)

func TestLossStallsAStream(t *testing.T) {
	gapOn := func(network string) float64 {
		config := loadbottest.Config{Driver: drift, Profile: "profile.yaml", Settings: []string{"network=" + network}}
		return loadbottest.Run(t, config).Value("snapshot_gap.p99")
	}
	if clean, lossy := gapOn("{rtt: 80ms}"), gapOn("{rtt: 80ms, loss: 2%}"); clean > 55 || lossy < 100 {
		t.Errorf("the p99 of the gap between snapshots is %v ms on a clean link and %v ms on a lossy one, want 50 and over 100", clean, lossy)
	}
}
