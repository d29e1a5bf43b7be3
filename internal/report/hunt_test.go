package report

import (
	"html"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// hunted returns a hunt whose harshest value failed in 6 runs of 10, and passed in the last.
func hunted() *finding.Hunt {
	h := &finding.Hunt{
		Verdict: result.Fail, Clock: clock.Virtual, Within: []finding.Bounds{{Key: "rtt", Low: "0ms", High: "100ms"}},
		Limits: map[string]*finding.KeyLimit{"rtt": {}},
		Found:  &finding.Failure{Settings: finding.Settings{"rtt": "100ms"}, Profile: "bots: 1", WorstBot: 3},
		Tried:  []finding.Run{{Stage: finding.Limits, Settings: finding.Settings{"rtt": "99ms"}, Verdict: result.Pass}},
	}
	for seed := range uint64(10) {
		run := finding.Run{Stage: finding.Confirming, Settings: h.Found.Settings, Seed: seed, Verdict: result.Pass}
		if seed < 6 {
			run.Verdict = result.Fail
		}
		h.Tried = append(h.Tried, run)
	}
	return h
}

func TestNoPassHidesAFailureOnAHuntsMap(t *testing.T) {
	c := plot.HuntCharts(hunted())[0]
	if top := c.Series[len(c.Series)-1]; top.Colour != chart.Red || !slices.Equal(top.Points, []chart.Point{{Y: 1}}) {
		t.Errorf("the last to be drawn is %+v", top)
	}
	titles := each(c.Stops, func(s chart.Stop) string { return s.Title })
	if want := []string{"pass · seed 0", "fail in 6 of 10 runs · such as seed 0"}; !slices.Equal(titles, want) {
		t.Errorf("the stops are %q, want %q", titles, want)
	}
}

func TestAHuntsPageTellsItsAnswersApartAndGivesCommandsToCopy(t *testing.T) {
	var page strings.Builder
	d := Hunt(hunted(), shell.Command{Program: "./mybot", Args: []string{"out/found.yaml"}, Folder: "~/game"})
	if err := d.HTML(&page); err != nil {
		t.Fatal(err)
	}
	wants(t, page.String(), "|A limit moves one key", "|The smallest failure|This is the hunt's answer.")
	for _, command := range []string{"run out/found.yaml", "explain out/found.yaml --bot 3"} {
		if !strings.Contains(html.UnescapeString(page.String()), "<pre>cd ~/game && ./mybot "+command+"</pre>") {
			t.Errorf("the page has no block of code for %s", command)
		}
	}
}
