package report

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A Dashboard is one moment of a run that is going on.
type Dashboard struct {
	// Result holds the figures so far.
	Result *result.Result
	Groups []GroupState
	// Networks are the names that the controls suggest.
	Networks []string
	// Fixed says why the groups cannot be steered, if they cannot.
	Fixed string
}

// A GroupState is what a group is set to, and how many of its bots are in the game.
type GroupState struct {
	Name          string
	Bots, Playing int
	Network       string
}

// A livePanel holds what only a live page has.
type livePanel struct {
	Dashboard
	State string
	Tone  chart.Colour
	// Progress runs from 0 to 1.
	Progress float64
	Rules    []ruleState
	Cards    []block
}

// A ruleState is a rule with its value so far.
type ruleState struct {
	remark
	// State is the mark in words, and Now the figure's value in the latest point of the timeline.
	State, Now string
	// Used is how much of an upper limit the value takes, or nil if the rule has none.
	Used *float64
}

// DashboardPage writes the live page as it is before its first update. It holds nothing of the run.
func DashboardPage(w io.Writer) error {
	d := &Document{Command: "run", Headline: []string{"Connecting to the run…"}, Connects: true, assets: []string{"live.css", "patch.js", "controls.js", "live.js"}}
	return d.HTML(w)
}

// HTML writes an update for the live page: a whole document, but for the style sheet and script.
func (b Dashboard) HTML(w io.Writer) error {
	r := settled(b.Result)
	d := &Document{Command: "run", Headline: b.headline(), Tiles: b.tiles(r), Live: b.panel(r), Footer: provenance(r)}
	d.draw("Timeline", plot.RunTimeline(r))
	d.add("Trouble", block{Remarks: liveRemarks(r)}, blameCard(r))
	d.add("Steering", steeringCard(r))
	d.add("Who and when", each(breakdowns(r, false), titled)...)
	d.add("Causes", causeCards(r)...)
	return templates().ExecuteTemplate(w, "page.html", page{Document: d})
}

// settled leaves out a last point that has only just begun, whose few samples would make every line leap.
func settled(r *result.Result) *result.Result {
	last := len(r.Timeline) - 1
	if last < 0 || r.Timeline[last].At-r.PointStart(last) >= result.Seconds(time.Second) {
		return r
	}
	shorter := *r
	shorter.Timeline = r.Timeline[:last]
	return &shorter
}

func (b Dashboard) headline() []string {
	run := b.Result.Run
	elapsed := result.Seconds(time.Duration(run.Elapsed).Truncate(time.Second))
	details := headline(b.Result)
	details[0] = run.Driver + " bots"
	return slices.Concat([]string{elapsed.String() + " of " + run.Duration.String()}, details)
}

func (b Dashboard) tiles(r *result.Result) []bar {
	var playing, wanted int
	for _, g := range b.Groups {
		playing, wanted = playing+g.Playing, wanted+g.Bots
	}
	all := []bar{{Name: "Bots playing", Value: whole(playing), Detail: "of " + whole(wanted)}}
	for _, f := range columnsOf(r) {
		all = append(all, bar{Name: tileName(f), Value: cmp.Or(latest(r, f), absent), Detail: "whole run " + statText(r.Metrics[f.Metric], f.Stat)})
	}
	return append(all, testerTile(r))
}

// latest writes a figure's value in the last point of the timeline, or nothing if it has none there.
func latest(r *result.Result, f result.Figure) string {
	if len(r.Timeline) == 0 {
		return ""
	}
	value, ok := r.AtPoint(len(r.Timeline)-1, f)
	if !ok {
		return ""
	}
	return result.Quantity(value, result.UnitOf(r.Metrics[f.Metric].Definition, f.Stat))
}

func (b Dashboard) panel(r *result.Result) *livePanel {
	p := &livePanel{Dashboard: b, State: "live", Tone: chart.Blue, Progress: r.Run.Elapsed.Float() / r.Run.Duration.Float(), Cards: []block{serverCard(r), testerCard(r)}}
	broken := 0
	// The order is the profile's, so that no row moves under the pointer.
	for _, t := range r.Thresholds {
		p.Rules = append(p.Rules, stateOf(r, t))
		if t.Broken() {
			broken++
		}
	}
	switch {
	case broken > 0:
		p.State, p.Tone = units.Plural(broken, "rule")+" broken", chart.Red
	case r.Has(result.LostBots):
		p.State, p.Tone = "bots lost", chart.Red
	case r.Has(result.TesterBehind, result.Fault):
		p.State, p.Tone = "in doubt", chart.Amber
	}
	return p
}

func stateOf(r *result.Result, t result.Threshold) ruleState {
	if t.Value == nil || t.Pending {
		return ruleState{remark: remark{Mark: "…", Colour: chart.Grey, Text: t.Rule, Value: t.Measured()}, State: "too early to judge"}
	}
	s := ruleState{remark: judged(outcomeOf(t), t.Rule), State: "broken"}
	s.Value = t.Measured()
	if t.Pass {
		s.State = "holds so far"
	}
	if t.Limit > 0 && t.Pass == (*t.Value < t.Limit) {
		s.Used = new(*t.Value / t.Limit)
	}
	// The timeline is of all bots together, and a count in one point says nothing of the total.
	f, err := rule.For(r).ParseFigure(t.Figure)
	if err == nil && f.Stat != result.Count && t.Figure == f.Metric+"."+string(f.Stat) {
		s.Now = latest(r, f)
	}
	return s
}

// liveRemarks leaves out the reasons that only say that the run is not over, or that a rule shows.
func liveRemarks(r *result.Result) (remarks []remark) {
	for _, reason := range r.Reasons {
		switch reason.Kind {
		case result.LostBots:
			remarks = append(remarks, judged(result.Fail, reason.Text))
		case result.TesterBehind, result.Fault:
			remarks = append(remarks, judged(result.Invalid, reason.Text))
		default:
		}
	}
	return append(remarks, each(r.Warnings, warning)...)
}

// nowAndOverall makes a card of those figures that have samples.
func nowAndOverall(r *result.Result, title string, figures ...result.Figure) block {
	card := block{Title: title, Table: Table{Head: []string{"", "now", "whole run"}}}
	for _, f := range figures {
		if overall := statText(r.Metrics[f.Metric], f.Stat); overall != "" {
			card.Table.Rows = append(card.Table.Rows, []string{f.String(), cmp.Or(latest(r, f), absent), overall})
		}
	}
	if card.Table.Rows == nil {
		card.Legend = []string{"There are no figures of it yet."}
	}
	return card
}

func serverCard(r *result.Result) block {
	gap := result.Figure{Metric: result.NameOf(metric.ServerGap), Stat: result.P99}
	return nowAndOverall(r, "The server", append(r.ServerFigures(), gap)...)
}

func testerCard(r *result.Result) block {
	return nowAndOverall(r, "The tester", lateFrames, result.Figure{Metric: result.NameOf(metric.BotLateness), Stat: result.Max})
}

var lateFrames = result.Figure{Metric: result.NameOf(metric.FramesLate), Stat: result.Ratio}

func testerTile(r *result.Result) bar {
	var lateNow float64
	if len(r.Timeline) > 0 {
		lateNow, _ = r.AtPoint(len(r.Timeline)-1, lateFrames)
	}
	switch {
	case lateNow > result.DistortingLateFrames:
		return bar{Name: "The tester", Value: "is behind", Detail: latest(r, lateFrames) + " of frames late", Colour: chart.Amber}
	case r.Distorted || r.Has(result.TesterBehind):
		return bar{Name: "The tester", Value: "was behind", Detail: "it keeps up now", Colour: chart.Amber}
	}
	return bar{Name: "The tester", Value: "keeps up", Detail: "its bots are on time", Colour: chart.Green}
}
