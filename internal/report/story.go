package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// Story tells one bot's story on a terminal.
func Story(s *story.Story, theme Theme) string {
	d := storyHead(s)
	events := each(s.Events, func(e story.Event) remark {
		r := remarkOf(e)
		r.At = padLeft(r.At, len(indent+story.Clock(s.Until)))
		return r
	})
	d.add("", block{Remarks: events}, block{Topics: []topic{
		{title: "In all", facts: each(d.Tiles, func(b bar) fact { return fact{before: b.Name + " ", figure: b.Value} })},
		{title: "Causes", facts: each(storyCauses(s), func(b bar) fact { return fact{before: b.Name + " ", figure: b.Detail} })},
	}})
	if e := s.Estimate; e != nil && e.Inconclusive {
		d.add("", block{Remarks: []remark{note("its group's corrections " + tooFew(e.Breakdown))}})
	} else if e != nil {
		facts := each(estimateBars(e.Breakdown), func(b bar) fact { return fact{b.Name + " ", b.Value, " (" + b.Detail + ")"} })
		d.add("", block{Topics: []topic{{title: "Estimate", facts: facts}}, Legend: []string{estimateLegend + " It is of the bot's group, in the whole " + e.Of + "."}},
			block{Remarks: estimateDoubts(e.Breakdown)})
	}
	return d.Text(theme)
}

// StoryFiles are named so that they can share a folder with a run's.
func StoryFiles(s *story.Story) []File {
	return []File{jsonFile("explain.json", s), {"explain.html", func(w io.Writer) error { return storyPage(s).HTML(w) }}}
}

func storyHead(s *story.Story) *Document {
	d := &Document{Command: "explain", Footer: []string{"loadbot " + s.Version}, Headline: []string{fmt.Sprint("Bot ", s.Bot), "group " + s.Group}}
	if s.Match != nil {
		d.Headline = append(d.Headline, fmt.Sprint("match ", *s.Match))
	}
	d.Headline = append(d.Headline, fmt.Sprint("seed ", s.Seed), s.From.String()+" to "+s.Until.String())
	if s.Twin {
		d.Remarks = append(d.Remarks, warning("this is the virtual twin of a run on the real clock: it has the same seed and settings, but not the same events"))
	}
	d.Remarks = slices.Concat(d.Remarks, spanRemarks(s), each(s.Notes, note))
	_, totalled := s.Totals[story.LostUp]
	if totalled && len(s.Events) == 0 && s.Totals[story.Corrected]+s.Totals[story.LostUp]+s.Totals[story.LostDown] == 0 {
		d.Remarks = append(d.Remarks, note("nothing happened to the bot in this time"))
	}
	for _, kind := range []story.Kind{story.Corrected, story.Repeated, story.Denied, story.LostUp, story.LostDown} {
		if total, measured := s.Totals[kind]; measured {
			d.Tiles = append(d.Tiles, bar{Name: strings.ReplaceAll(string(kind), "_", " "), Value: whole(total)})
		}
	}
	return d
}

func storyPage(s *story.Story) *Document {
	d := storyHead(s)
	if playback := plot.StoryPlayback(s); playback != nil {
		d.Sections = append(d.Sections, section{Title: "Playback", Playback: playback})
		d.assets = []string{"player.css", "track.js", "scene.js", "lanes.js", "player.js"}
	}
	corrections := listing([]string{"at", "cause", "distance", "ticks replayed"}, s.Corrections, func(c story.Correction) []string {
		return []string{story.Clock(c.At), c.Why(), c.Distance(), whole(c.ReplayedTicks)}
	})
	causes := []block{{Title: "By cause", Bars: storyCauses(s)}}
	if e := s.Estimate; e != nil {
		causes = append(causes, estimateCard(e.Breakdown, " of this group and "+e.Of))
	}
	d.add("Corrections", append(causes, corrections)...)
	d.draw("Timeline", plot.StoryTimeline(s))
	d.add("Story", listing([]string{"at", "what happened"}, each(s.Events, remarkOf), func(r remark) []string { return []string{r.At, r.Mark + " " + r.Text} }))
	return d
}

// listing makes a table of as many of a story's items as a page can take.
func listing[T any](head []string, items []T, cells func(T) []string) block {
	const listed = 5000
	items, more := firstOf(items, listed, false)
	b := block{Table: Table{Head: head, Rows: each(items, cells), Labels: 2}}
	if more > 0 {
		b.Legend = []string{whole(more) + " more are in explain.json"}
	}
	return b
}

// remarkOf marks what the player felt most strongly, and the network's part least.
func remarkOf(e story.Event) remark {
	r := remark{At: story.Clock(e.At), Mark: "·", Text: e.Text}
	switch e.Kind {
	case story.Corrected, story.Resynced, story.Denied:
		r.Mark, r.Colour = "✗", red
	case story.Repeated, story.Frozen, story.InputsLost, story.Discarded, story.Silence, story.Blame:
		r.Mark, r.Colour = "!", yellow
	case story.TargetRose:
		r.Mark, r.Colour = "↑", cyan
	case story.TargetFell:
		r.Mark, r.Colour = "↓", cyan
	case story.Status, story.Phase, story.LinkEvent:
		r.Mark, r.Colour = "•", green
	}
	return r
}

func storyCauses(s *story.Story) []bar {
	m := &result.Metric{Definition: &metric.Standard()[metric.Corrections], Causes: map[string]int64{}}
	for cause, n := range s.Causes {
		m.Count += int64(n)
		m.Causes[story.Correction{Cause: cause}.Why()] += int64(n)
	}
	return causeBars(m)
}
