package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"
	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/page"
	"github.com/loadbot-project/loadbot/internal/result"
)

// writePage writes a run's web page.
func writePage(w io.Writer, r *result.Result) error {
	p := &page.Page{Command: "run", Verdict: r.Verdict, Headline: headline(r), Remarks: verdictRemarks(r), Tiles: tiles(r), Footer: provenance(r)}
	if r.Run.Duration == 0 {
		p.Command = "serve"
	}
	p.Add(page.Section{Title: "Timeline", Timeline: page.RunTimeline(r)})
	p.Add(page.Section{Title: "Percentiles", Charts: page.Percentiles(r)})
	p.Add(page.Section{Title: "Causes", Cards: causeCards(r)})

	var who []page.Card
	for _, table := range append(breakdowns(r, true), botTable(r)) {
		who = append(who, tableCard(table))
	}
	p.Add(page.Section{Title: "Who and when", Cards: who})
	p.Add(page.Section{Title: "The tick", Cards: tickCards(r.Ticks)})

	distributions, facts := tabulate(sectionsOf(r, true))
	p.Add(page.Section{Title: "All figures", Cards: []page.Card{
		tableCard(distributions), {Title: "Counters and cost", Table: page.Table(facts), Folded: true},
	}})
	next := nextStep(r, result.FileName)
	p.Add(page.Section{Title: "Run it again", Cards: []page.Card{
		{Title: "The command", Code: r.Run.Command}, {Title: "Next, " + next.purpose, Code: next.command}, profileCard(r.Profile),
	}})
	return p.Write(w)
}

// page lays the document out as a web page. What its first block says without
// a table is the verdict's reason, and so goes above the charts.
func (d *Document) page() *page.Page {
	p := &page.Page{Command: d.command, Verdict: d.verdict, Headline: d.headline}
	var cards []page.Card
	for i, b := range d.blocks {
		if i == 0 && len(b.table.Rows) == 0 && b.title == "" {
			p.Remarks = pageRemarks(b.remarks)
			continue
		}
		cards = append(cards, page.Card{Title: b.title, Table: page.Table(b.table), Legend: b.legend, Code: b.yaml, Remarks: pageRemarks(b.remarks)})
	}
	hasTable := func(c page.Card) bool { return len(c.Table.Rows) > 0 }
	p.Add(page.Section{Title: "Outcome", Cards: slices.DeleteFunc(slices.Clone(cards), hasTable)})
	p.Add(page.Section{Title: "Charts", Charts: d.charts()})
	p.Add(page.Section{Title: "Figures", Cards: append(slices.DeleteFunc(cards, func(c page.Card) bool { return !hasTable(c) }), profileCard(d.profile))})
	return p
}

func pageRemarks(remarks []remark) (all []page.Remark) {
	colours := map[lipgloss.Color]chart.Colour{red: chart.Red, green: chart.Green, yellow: chart.Amber, cyan: chart.Blue}
	for _, r := range remarks {
		all = append(all, page.Remark{Mark: r.mark, Colour: colours[r.colour], Text: r.text})
	}
	return all
}

// verdictRemarks is in the order of the summary.
func verdictRemarks(r *result.Result) []page.Remark {
	var reasons, asides []remark
	for _, reason := range otherReasons(r) {
		reasons = append(reasons, judged(r.Verdict, reason))
	}
	for _, warning := range r.Warnings {
		asides = append(asides, warningf("%s", warning))
	}
	for _, note := range r.Notes {
		asides = append(asides, notef("%s", note))
	}
	var broken, kept []page.Remark
	for _, t := range r.Thresholds {
		line := page.Remark{Mark: markOf(outcomeOf(t)), Colour: page.ColourOf(outcomeOf(t)), Text: t.Rule, Value: t.Measured()}
		if t.Pass {
			kept = append(kept, line)
		} else {
			broken = append(broken, line)
		}
	}
	return slices.Concat(pageRemarks(reasons), broken, kept, pageRemarks(asides))
}

// headlineFigures are in order of preference: the first that the run measured are shown.
var headlineFigures = []struct {
	column
	beside result.Stat
}{
	{column{"Queue delay, p99", metric.InputQueueDelay, result.P99}, result.Mean},
	{column{"Corrections per bot", metric.Corrections, result.Rate}, result.Count},
	{column{"Inputs repeated", metric.InputsRepeated, result.Ratio}, result.Count},
	{column{"Hits denied", metric.HitsDenied, result.Ratio}, result.Count},
	{column{"Tick time, p99", metric.TickTime, result.P99}, result.Max},
	{column{"Round trip, p50", metric.RTT, result.P50}, result.P99},
	{column{"Snapshot gap, p99", metric.SnapshotGap, result.P99}, result.Max},
	{column{"Bots joined", metric.BotsJoined, result.Ratio}, result.Count},
}

func tiles(r *result.Result) (all []page.Tile) {
	for _, f := range headlineFigures {
		m := f.in(&r.Figures)
		detail := string(f.beside) + " " + statText(m, f.beside)
		if f.beside == result.Count {
			detail = statText(m, f.beside) + " in all"
		}
		if value := statText(m, f.stat); value != "" {
			all = append(all, page.Tile{Name: f.head, Value: value, Detail: detail})
		}
	}
	all, _ = firstOf(all, 6, false)
	return all
}

func provenance(r *result.Result) []string {
	facts := []string{"loadbot " + r.Version}
	if !r.Run.Started.IsZero() {
		facts = append(facts, "started "+r.Run.Started.UTC().Format("2 January 2006, 15:04:05 UTC"))
	}
	if r.Digest != "" {
		facts = append(facts, "digest "+r.Digest)
	}
	return facts
}

func causeCards(r *result.Result) (cards []page.Card) {
	for _, name := range r.Metrics.Names() {
		m, card := r.Metrics[name], page.Card{Title: name, Narrow: true}
		for _, cause := range m.CausesByCount() {
			card.Bars = append(card.Bars, page.Bar{Name: cause, Share: float64(m.Causes[cause]) / float64(m.Count), Detail: whole(m.Causes[cause])})
		}
		cards = append(cards, card)
	}
	return cards
}

// tableCard takes its title from the table's first heading.
func tableCard(t Table) page.Card {
	return page.Card{Title: t.Head[0], Table: page.Table{Head: append([]string{""}, t.Head[1:]...), Rows: t.Rows, Labels: t.Labels}}
}

// optional writes a figure that may not have been measured.
func optional[T int64 | uint64 | float64](value *T, unit metric.Unit) string {
	if value == nil {
		return ""
	}
	return result.Quantity(float64(*value), unit)
}

func botTable(r *result.Result) Table {
	t := Table{Labels: 4, Head: []string{
		"Worst bots", "group", "target", "seed", "times lost", "corrections", "rate", "inputs missed", "hits denied", "max queue delay", "max rtt",
	}}
	for _, bot := range r.WorstBots {
		var seed, lost string
		if bot.Seed != nil {
			seed = fmt.Sprint(*bot.Seed)
		}
		if bot.Lost > 0 {
			lost = whole(bot.Lost)
		}
		t.Rows = append(t.Rows, []string{
			fmt.Sprint("bot ", bot.Bot), bot.Group, bot.Target, seed, lost, optional(bot.Corrections, ""), optional(bot.CorrectionRate, metric.PerSecond),
			optional(bot.InputsMissed, ""), optional(bot.HitsDenied, ""),
			optional(bot.MaxQueueDelayMs, metric.Milliseconds), optional(bot.MaxRTTMs, metric.Milliseconds),
		})
	}
	return t.withoutEmptyColumns()
}

// withoutEmptyColumns keeps the first column in any case.
func (t Table) withoutEmptyColumns() Table {
	for column := len(t.Head) - 1; column > 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		t.Head = slices.Delete(t.Head, column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
		if column < t.Labels {
			t.Labels--
		}
	}
	return t
}

func tickCards(ticks *result.TickProfile) []page.Card {
	if ticks == nil {
		return nil
	}
	systems := page.Card{Title: "By system", Narrow: true}
	for _, s := range ticks.Systems {
		systems.Bars = append(systems.Bars, page.Bar{Name: s.Name, Share: s.Share, Detail: result.Quantity(s.Seconds*1000, metric.Milliseconds)})
	}
	slices.SortStableFunc(systems.Bars, func(a, b page.Bar) int { return cmp.Compare(b.Share, a.Share) })

	t := Table{Head: []string{"Slowest ticks", "match", "slowest system", "took", "off CPU", "GC", "trace"}, Labels: 3}
	for _, tick := range ticks.Slowest {
		t.Rows = append(t.Rows, []string{
			"at " + result.Seconds(tick.At*float64(time.Second)).String(), fmt.Sprint(tick.Match), tick.System,
			result.Quantity(tick.TookMs, metric.Milliseconds), optional(tick.WaitedMs, metric.Milliseconds), map[bool]string{true: "yes"}[tick.GC], tick.Trace,
		})
	}
	slowest := tableCard(t.withoutEmptyColumns())
	slowest.Narrow = true
	return []page.Card{systems, slowest}
}

// profileCard shows a resolved profile as YAML, which can be saved and run.
func profileCard(profile json.RawMessage) page.Card {
	card := page.Card{Title: "The resolved profile", Code: string(profile), Folded: true}
	var tree yaml.Node
	if yaml.Unmarshal(profile, &tree) != nil || tree.IsZero() {
		return card
	}
	var unquote func(*yaml.Node)
	unquote = func(node *yaml.Node) {
		node.Style = 0
		for _, child := range node.Content {
			unquote(child)
		}
	}
	unquote(&tree)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(&tree) == nil && encoder.Close() == nil {
		card.Code = text.String()
	}
	return card
}
