package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
)

// RunPage writes a run's web page. SavedAs is as for Files.
func RunPage(w io.Writer, r *result.Result, savedAs string) error {
	d := &Document{Command: "run", Verdict: r.Verdict, Headline: headline(r), Remarks: verdictRemarks(r, r.Thresholds), Tiles: tiles(r), Footer: provenance(r)}
	if r.Run.Duration == 0 {
		d.Command = "serve"
	}
	if passedWithoutRules(r) {
		d.Caveat = "no rules"
	}
	d.draw("Timeline", plot.RunTimeline(r))
	d.add("Steering", steeringCard(r))
	d.draw("Percentiles", nil, plot.Percentiles(r)...)
	d.add("Causes", append(causeCards(r), estimateCards(r)...)...)
	d.add("Who and when", append(each(append(breakdowns(r, true), botTable(r)), titled), blameCard(r))...)
	d.add("The tick", tickCards(r.Ticks)...)
	d.add("All figures", block{Topics: topicsOf(r, true)})
	next, folder := nextStep(r, savedAs), r.Run.CommandParts.Folder
	d.add("Run it again", commandCard("The command", folder, r.Run.Command), commandCard("Next, "+next.purpose, folder, next.command), profileCard(r.Profile))
	return d.HTML(w)
}

func commandCard(title, folder, command string) block {
	card := block{Title: title, Folder: folder, Code: command}
	if folder == "" {
		card.Legend = []string{"Run it in the folder where the run was started."}
	}
	return card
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
		for _, own := range bot.Own {
			if !slices.Contains(t.Head, own.Figure) {
				t.Head = append(t.Head, own.Figure)
			}
		}
	}
	for _, bot := range r.WorstBots {
		if lacks(r, result.NameOf(metric.Corrections), bot.Group) {
			bot.Corrections, bot.CorrectionRate = nil, nil
		}
		if bot.ConnectedSeconds == 0 { // Older results give it zeros.
			bot.CorrectionRate, bot.MaxQueueDelayMs, bot.MaxRTTMs = nil, nil, nil
		}
		var seed, lost string
		if bot.Seed != nil {
			seed = fmt.Sprint(*bot.Seed)
		}
		if bot.Lost > 0 {
			lost = whole(bot.Lost)
		}
		row := make([]string, len(t.Head))
		for _, own := range bot.Own {
			if !own.NoSamples {
				row[slices.Index(t.Head, own.Figure)] = result.Quantity(own.Value, own.Unit)
			}
		}
		t.Rows = append(t.Rows, row)
		copy(row, []string{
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

func tickCards(ticks *result.TickProfile) []block {
	if ticks == nil {
		return nil
	}
	systems := block{Title: "By system", Narrow: true, Bars: each(dearestFirst(ticks.Systems), func(s result.SystemShare) bar {
		return shareBar(s.Name, s.Share, result.Quantity(s.Seconds*1000, metric.Milliseconds))
	})}
	t := Table{Head: []string{"Slowest ticks", "match", "slowest system", "took", "off CPU", "GC", "trace"}, Labels: 3}
	for _, tick := range ticks.Slowest {
		var waited string
		if tick.WaitedMs != nil {
			waited = tickTime(*tick.WaitedMs)
		}
		t.Rows = append(t.Rows, []string{
			"at " + result.Seconds(tick.At*float64(time.Second)).String(), fmt.Sprint(tick.Match), tick.System,
			tickTime(tick.TookMs), waited, map[bool]string{true: "yes"}[tick.GC], tick.Trace,
		})
	}
	slowest := titled(t.withoutEmptyColumns())
	slowest.Narrow = true
	return []block{systems, slowest}
}

// profileCard shows a resolved profile as YAML, which can be saved and run.
func profileCard(profile json.RawMessage) block {
	card := block{Title: "The resolved profile", Code: string(profile), Folded: true}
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
