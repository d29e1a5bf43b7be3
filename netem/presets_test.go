// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/networks"
)

func TestPresetsAreWhatTheirSummariesSay(t *testing.T) {
	const clients, packets = 40, 3600
	figure := func(summary, unit string) float64 {
		match := regexp.MustCompile(`([\d.]+)` + unit).FindStringSubmatch(summary)
		if match == nil {
			return 0
		}
		value, _ := strconv.ParseFloat(match[1], 64)
		return value
	}
	var names []string
	for _, preset := range networks.Presets() {
		names = append(names, preset.Name)
		n := parse(t, preset.Name)
		var delays [2][]float64
		for seed := range uint64(clients) {
			up, down := n.Links(seed)
			delays[0] = append(delays[0], send(&up, packets, 32, tick).delays()...)
			delays[1] = append(delays[1], send(&down, packets, 32, tick).delays()...)
		}
		median := func(values []float64) float64 { slices.Sort(values); return values[len(values)/2] }
		rtt, loss := figure(preset.Summary, " ms round trip"), figure(preset.Summary, "% loss")/100
		near(t, preset.Name+"'s median round trip", median(delays[0])+median(delays[1]), rtt, rtt/7)
		near(t, preset.Name+"'s loss", 1-float64(len(delays[0])+len(delays[1]))/(2*clients*packets), loss, math.Max(loss/4, binomial(loss, clients*packets)))
		if warnings := n.Warnings(0); len(warnings) > 0 {
			t.Errorf("%s warns: %v", preset.Name, warnings)
		}
	}
	if got, want := strings.Join(names, " "), "perfect lan fibre broadband wifi congested 4g 5g satellite intercontinental bad"; got != want {
		t.Errorf("the presets are %s", got)
	}
}

func TestManualHasEveryPreset(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/networks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, preset := range networks.Presets() {
		settings := strings.TrimSuffix(strings.TrimPrefix(parse(t, preset.Name).String(), "{"), "}")
		if settings == "perfect" {
			settings = "{}"
		}
		if row := "| `" + preset.Name + "` | `" + settings + "` |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/reference/networks.md lacks the row %s", row)
		}
	}
}
