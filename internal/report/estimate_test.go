package report

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

func TestAStorySaysWhatItHasInFullAndWhatIsOnlyEstimated(t *testing.T) {
	span := func(from, until time.Duration) story.Span {
		return story.Span{From: result.Seconds(from * time.Second), Until: result.Seconds(until * time.Second)}
	}
	whole, ends := []story.Span{span(0, 60)}, []story.Span{span(10, 14), span(57, 60)}
	found := estimate.Breakdown{Corrections: 19, Shares: []estimate.Share{{Kind: estimate.UplinkLoss, Share: 0.85, Low: 0.56, High: 1}, {Kind: estimate.DelaySpike}}}
	timed := estimate.Breakdown{Corrections: 19, Shares: []estimate.Share{{Kind: estimate.EventsOrGame, Share: 1, Low: 0.8, High: 1}}}
	unsure := estimate.Breakdown{Corrections: 3, Shares: []estimate.Share{{Kind: estimate.Nothing, Share: 1, High: 1}}, Inconclusive: true, Suspect: estimate.UplinkLoss}
	for _, c := range []struct {
		story      story.Story
		want, omit string
	}{
		{story.Story{Full: whole, Listed: whole, Totals: map[story.Kind]int{story.LostUp: 0}}, "as it happened, recorded in full", "totals"},
		{story.Story{Full: ends, Listed: whole}, "in full from 10.00 s to 14.00 s and from 57.00 s to 60.00 s · for the rest, every correction is listed", "match"},
		{story.Story{Full: ends, Listed: []story.Span{span(40, 60)}}, "listed from 40.00 s to 60.00 s, but not for the rest", "nothing happened"},
		{story.Story{Estimate: &story.Estimate{Breakdown: found}}, "Estimate uplink loss 85% (56–100%)", "delay spike"},
		{story.Story{Estimate: &story.Estimate{Breakdown: found}}, "Estimate", "stagger"},
		{story.Story{Estimate: &story.Estimate{Breakdown: timed}}, "stagger: true", "delay spike"},
		{story.Story{Estimate: &story.Estimate{Breakdown: estimate.Breakdown{Shares: timed.Shares, Inconclusive: true}}}, "stagger: true", "too few"},
		{story.Story{Estimate: &story.Estimate{Breakdown: unsure}}, "point to uplink loss, but are too few", "100%"},
	} {
		c.story.Recorded, c.story.Until = true, result.Seconds(time.Minute)
		if got := strings.Join(strings.Fields(Story(&c.story, Theme{})), " "); !strings.Contains(got, c.want) || strings.Contains(got, c.omit) {
			t.Errorf("want %q and not %q in:\n%s", c.want, c.omit, got)
		}
	}
}

func TestAnEstimateSaysWhyItCannotTellTroubleFromTheGame(t *testing.T) {
	for kind, want := range map[estimate.Kind]string{estimate.EventsOrGame: "stagger", estimate.JitterOrGame: "ordinary", estimate.UplinkLoss: ""} {
		r := &result.Result{Estimate: &estimate.Estimate{}}
		r.Estimate.Corrections, r.Estimate.Shares = 190, []estimate.Share{{Kind: kind, Share: 1, Low: 0.9, High: 1}}
		o := &outline{r: r}
		o.begin("Corrections")
		o.estimate()
		for _, shown := range []block{{Topics: o.topics}, estimateCards(r)[0]} {
			d := &Document{Headline: []string{"a run"}}
			d.add("", shown)
			if got := d.Text(Theme{}); regexp.MustCompile("stagger|ordinary").FindString(got) != want {
				t.Errorf("with %s:\n%s", kind, got)
			}
		}
	}
}
