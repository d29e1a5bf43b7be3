package main

import (
	"testing"

	"github.com/loadbot-project/loadbot/loadbottest"
)

func TestAMinuteOnWifi(t *testing.T) {
	figures := loadbottest.Run(t, loadbottest.Config{Driver: drift, Profile: "profile.yaml"})
	if joined := figures.Value("bots_joined.count"); joined != 240 {
		t.Errorf("%v bots joined, want all 240", joined)
	}
}

func TestBufferDecay(t *testing.T) {
	config := loadbottest.Config{Driver: drift, Profile: "profile.yaml", Settings: []string{"bots=24", "duration=20s"}}
	candidates := loadbottest.Tune(t, config, loadbottest.Sweep{Vary: []string{"client.buffer_decay=0.25,8"}, Seeds: 3})
	slow, fast := candidates[0].Means, candidates[1].Means
	if slow["corrections.rate"] >= fast["corrections.rate"] || slow["input_queue_delay.mean"] <= fast["input_queue_delay.mean"] {
		t.Errorf("a slow decay gives %v and a fast one %v, want fewer corrections for more delay", slow, fast)
	}
}
