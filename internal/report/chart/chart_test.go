package chart

import (
	"math"
	"strings"
	"testing"
)

func TestAxesHaveRoundTicks(t *testing.T) {
	for want, axis := range map[string]Axis{
		"0 50 100 150 200":         Linear([]float64{0, 157}, 4, 1, ""),
		"0% 10% 20%":               Linear([]float64{0, 0.14}, 2, 100, "%"),
		"0 0.1 0.2 0.3":            Linear([]float64{0, 0.1 + 0.2}, 3, 1, ""),
		"0 5k 10k":                 Linear([]float64{0, 9000}, 2, 1, ""),
		"0 0.5 1.0":                Linear([]float64{0, math.NaN(), math.Inf(1)}, 2, 1, ""),
		"0s 5s 10s 15s 20s":        Time(0, 20),
		"0s 30s 1m 1m30s 2m":       Time(0, 120),
		"0s 4h 8h 12h 16h 20h 24h": Time(0, 86400),
	} {
		var labels []string
		for _, tick := range axis.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALineBreaksAtAGapAndKeepsALonePoint(t *testing.T) {
	c := &Chart{X: Axis{Max: 4}, Y: Axis{Max: 10}}
	c.Add(Series{Style: Line, Points: []Point{{0, 0}, {1, 10}, Gap, {3, 2.5}}})
	c.Add(Series{Style: Line, Points: []Point{Gap}})
	l, err := c.Layout()
	if want := "M0 100L25 0M75 75h0"; err != nil || len(l.Paths) != 1 || l.Paths[0].Data != want {
		t.Errorf("got %v and %v, want the one path %s", l.Paths, err, want)
	}
}
