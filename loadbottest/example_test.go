package loadbottest_test

import (
	"testing"

	"github.com/loadbot-project/loadbot/loadbottest"
	_ "github.com/loadbot-project/loadbot/loadbottest/drivers" // for the shipped profiles, which play arena
)

// t is the test's own.
var t *testing.T

func ExampleRun() {
	figures := loadbottest.Run(t, loadbottest.Config{
		Profile:    "steady",
		Settings:   []string{"bots=24", "network=wifi"},
		Thresholds: []string{"inputs_repeated.ratio < 5%"},
	})
	t.Logf("the unluckiest inputs waited %v ms", figures.Value("input_queue_delay.p99"))
}

func ExampleTune() {
	sweep := loadbottest.Sweep{Vary: []string{"client.buffer_decay=0.5,1,2,4"}}
	for _, candidate := range loadbottest.Tune(t, loadbottest.Config{Profile: "storm"}, sweep) {
		if candidate.Recommended {
			t.Log("use", candidate.Settings)
		}
	}
}
