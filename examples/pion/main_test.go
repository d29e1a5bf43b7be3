package main

import (
	"testing"

	"github.com/loadbot-project/loadbot/loadbottest"
)

func TestWebRTCOnWifi(t *testing.T) {
	figures := loadbottest.Run(t, loadbottest.Config{Driver: drift, Profile: "profile.yaml"})
	if joined, lost := figures.Value("bots_joined.count"), figures.Value("packets_dropped.count"); joined != 12 || lost == 0 {
		t.Errorf("%v bots joined and the links lost %v packets, want 12 and some", joined, lost)
	}
}
