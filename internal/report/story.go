package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/page"
	"github.com/loadbot-project/loadbot/internal/run/explain"
)

func storyHeadline(s *explain.Story) []string {
	return []string{
		fmt.Sprint("Bot ", s.Bot), "group " + s.Group, fmt.Sprint("match ", s.Match), fmt.Sprint("seed ", s.Seed), s.From.String() + " to " + s.Until.String(),
	}
}

func storyNotes(s *explain.Story) (remarks []remark) {
	if s.Twin {
		remarks = append(remarks, warningf("this is the virtual twin of a run on the real clock: it has the same seed and settings, but not the same events"))
	}
	for _, note := range s.Notes {
		remarks = append(remarks, notef("%s", note))
	}
	if len(s.Events) == 0 {
		remarks = append(remarks, notef("nothing happened to the bot in this time"))
	}
	return remarks
}

// remarkOf marks what the player felt most strongly, and the network's part least.
func remarkOf(e explain.Event) remark {
	mark, colour := "·", lipgloss.Color("")
	switch e.Kind {
	case explain.Corrected, explain.Resynced, explain.Denied:
		mark, colour = "✗", red
	case explain.Repeated, explain.Frozen, explain.InputsLost, explain.Discarded, explain.Silence:
		mark, colour = "!", yellow
	case explain.TargetRose:
		mark, colour = "↑", cyan
	case explain.TargetFell:
		mark, colour = "↓", cyan
	case explain.Status, explain.Phase, explain.LinkEvent:
		mark, colour = "•", green
	}
	return remark{mark, colour, e.Text}
}

func storyTotals(s *explain.Story) (tiles []page.Tile) {
	for _, kind := range []explain.Kind{explain.Corrected, explain.Repeated, explain.Denied, explain.LostUp, explain.LostDown} {
		if total, measured := s.Totals[kind]; measured {
			tiles = append(tiles, page.Tile{Name: strings.ReplaceAll(string(kind), "_", " "), Value: whole(total)})
		}
	}
	return tiles
}

func storyCauses(s *explain.Story) (bars []page.Bar) {
	counts := map[string]int{}
	for _, c := range s.Corrections {
		counts[cmp.Or(c.Cause, "no cause given")]++
	}
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		bars = append(bars, page.Bar{Name: cause, Share: float64(counts[cause]) / float64(len(s.Corrections)), Detail: whole(counts[cause])})
	}
	slices.SortStableFunc(bars, func(a, b page.Bar) int { return cmp.Compare(b.Share, a.Share) })
	return bars
}

// Story tells one bot's story on a terminal.
func Story(story *explain.Story, theme Theme) string {
	s := &screen{Theme: theme}
	head := escapeEach(storyHeadline(story), units.Printable)
	s.hang(s.bold(head[0])+"  ", head[1:])
	for _, r := range storyNotes(story) {
		s.remark(s.in(r.colour, r.mark), r.text)
	}
	s.line("")
	for _, e := range story.Events {
		r, at := remarkOf(e), padLeft(explain.Clock(e.At), len(indent+explain.Clock(story.Until)))
		s.hang(s.faint(at)+" "+s.in(r.colour, r.mark)+" ", []string{units.Printable(r.text)})
	}
	s.line("")
	var totals, causes []string
	for _, total := range storyTotals(story) {
		totals = append(totals, total.Name+" "+s.in(cyan, total.Value))
	}
	for _, cause := range storyCauses(story) {
		causes = append(causes, units.Printable(cause.Name)+" "+s.in(cyan, cause.Detail))
	}
	s.hang(s.bold("In all")+"  ", totals)
	s.hang(s.bold("Causes")+"  ", causes)
	return s.out.String()
}

// StoryNames lists the files that a story is saved as.
func StoryNames() []string { return []string{"explain.json", "explain.html"} }

// StoryFiles are named so that they can share a folder with a run's.
func StoryFiles(s *explain.Story) []File {
	names := StoryNames()
	return []File{JSON(names[0], s), {names[1], func(w io.Writer) error { return storyPage(s).Write(w) }}}
}

func storyPage(s *explain.Story) *page.Page {
	p := &page.Page{
		Command: "explain", Headline: storyHeadline(s), Remarks: pageRemarks(storyNotes(s)), Tiles: storyTotals(s), Footer: []string{"loadbot " + s.Version},
	}
	p.Add(page.Section{Title: "Timeline", Timeline: page.StoryTimeline(s)})
	p.Add(page.Section{Title: "Path", Charts: page.StoryPath(s)})

	const listed = 5000
	events, more := firstOf(s.Events, listed, false)
	told := page.Card{Table: page.Table{Head: []string{"at", "what happened"}, Labels: 2}}
	for _, e := range events {
		told.Table.Rows = append(told.Table.Rows, []string{explain.Clock(e.At), remarkOf(e).mark + " " + e.Text})
	}
	if more > 0 {
		told.Legend = []string{whole(more) + " more are in " + StoryNames()[0]}
	}
	p.Add(page.Section{Title: "Story", Cards: []page.Card{{Title: "Corrections by cause", Bars: storyCauses(s)}, told}})
	return p
}
