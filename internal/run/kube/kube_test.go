package kube

import (
	"encoding/base64"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(500)
	m.Run()
}

func TestRequestsGrowWithBotsAndTickRate(t *testing.T) {
	for _, c := range []struct {
		bots int
		tick time.Duration
		want Requests
	}{
		{0, 20 * time.Millisecond, Requests{"100m", "64Mi"}},
		{1000, 20 * time.Millisecond, Requests{"1350m", "112Mi"}},
		{1000, 10 * time.Millisecond, Requests{"2600m", "112Mi"}},
		{100_000_000, time.Millisecond, Requests{"2500000100m", "4768436Mi"}},
	} {
		if got := requestsFor(c.bots, c.tick); got != c.want {
			t.Errorf("%d bots at %v request %v, want %v", c.bots, c.tick, got, c.want)
		}
	}
}

func TestAnyFileComesBackByteForByte(t *testing.T) {
	awkward := []string{"a", " ", "\t", "\n", "\n", "\r\n", "---", "...", "#", ": ", "{{.}}", "é", "\xff", "\x00", "\ufeff", "\u2028", "\u0085"}
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 6).Draw(t, "pieces") {
			data = append(data, piece...)
		}
		if rapid.Bool().Draw(t, "ended") {
			data = append(data, '\n')
		}
		plan := Plan{Options: Options{Name: "no", Shards: 1}, bundle: profiles.Bundle{Files: map[string][]byte{"file": data}}}
		list, err := plan.List()
		if err != nil || len(list.Items) != 2 {
			t.Fatalf("got %d objects and the error %v, want a ConfigMap and a Job", len(list.Items), err)
		}
		text, _ := list.Items[0]["data"].(map[string]any)
		binary, _ := list.Items[0]["binaryData"].(map[string]any)
		if text["file"] != string(data) && binary["file"] != base64.StdEncoding.EncodeToString(data) {
			t.Fatalf("%q came back as %q or %q", data, text["file"], binary["file"])
		}
	})
}

func TestAResultThatCannotFitInALogIsRefused(t *testing.T) {
	for phases, fits := range map[int]bool{19: true, 20: false} {
		err := checkResultSize(&profiles.Profile{Groups: make([]profiles.Group, 100), Phases: make([]profiles.Phase, phases)})
		if fits != (err == nil) {
			t.Errorf("100 groups in %d phases: got %v", phases, err)
		}
	}
}
