package report

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// titles holds what the standard headlines are called on a tile and over a column.
var titles = map[string]struct{ tile, column string }{
	"input_queue_delay.p99": {"Queue delay, p99", "queue p99"},
	"corrections.rate":      {"Corrections per bot", "corrections"},
	"inputs_repeated.ratio": {"Inputs repeated", "repeated"},
	"hits_denied.ratio":     {"Hits denied", "denied"},
	"tick_time.p99":         {"Tick time, p99", "tick p99"},
	"rtt.p50":               {"Round trip, p50", "rtt p50"},
	"inputs_late.ratio":     {"Inputs late", "late"},
	"snapshot_gap.p99":      {"Snapshot gap, p99", "gap p99"},
	"server_gap.p99":        {"Server's gap, p99", "server gap p99"},
	"client_gap.p99":        {"Client's gap, p99", "client gap p99"},
	"downlink_gap.p99":      {"Downlink gap, p99", "downlink gap p99"},
	"bots_joined.ratio":     {"Bots joined", "joined"},
}

const (
	maxTiles   = 6
	maxColumns = 5
)

func tiles(r *result.Result) (all []bar) {
	for _, f := range r.Headlines() {
		if m := r.Metrics[f.Metric]; statText(m, f.Stat) != "" {
			all = append(all, bar{Name: tileName(f), Value: statText(m, f.Stat), Detail: detailOf(m, f.Stat)})
		}
	}
	all, _ = firstOf(all, maxTiles, false)
	return all
}

func tileName(f result.Figure) string { return cmp.Or(titles[f.String()].tile, f.String()) }

// detailOf gives a second figure that puts a headline in proportion.
func detailOf(m *result.Metric, headline result.Stat) string {
	stat := result.Max
	switch {
	case headline == result.Count:
		return ""
	case m.Kind == metric.Counter:
		return statText(m, result.Count) + " in all"
	case headline == result.P50:
		stat = result.P99
	case headline == result.Max, m.Name == result.NameOf(metric.InputQueueDelay):
		stat = result.Mean
	}
	return string(stat) + " " + statText(m, stat)
}

// columnsOf chooses the figures by which groups and phases are set side by
// side: the headlines that have samples, and are of what the bots felt.
func columnsOf(r *result.Result) []result.Figure {
	columns := slices.DeleteFunc(r.Headlines(), func(f result.Figure) bool {
		m := r.Metrics[f.Metric]
		return statText(m, f.Stat) == "" || m.RealClock || result.CountsBots(f.Metric)
	})
	return columns[:min(len(columns), maxColumns)]
}
