package capacity

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

const (
	// A server is behind once its mean gap has grown by slower, or its long gaps by hitch and by hitchMs.
	slower, hitch, hitchMs = 1.05, 2, 10
	// It keeps a beat if nine gaps in ten are within offBeat of their mean, and is at rest if its long gaps pass restMs.
	offBeat, restMs = 1.25, 250
	// quicker is by how much a figure must beat the usual one to replace it, as a match's pace beats its lobby's.
	quicker = 0.9
	// With fewer packets a burst than leastBurst, the server may only have caught up after a pause.
	leastBurst = 1.2
	// An overloaded server slows with each player, so a beat is its usual one only if it holds with this many times the bots.
	headroom = 1.5
)

// addRule is the remedy where the wire cannot tell.
const addRule = "add a rule with --threshold, on the server's ticks, its CPU or a delay that the game measures"

// beatUnchecked is the doubt that is left until the search has ended.
const beatUnchecked = "the search ended before it had checked that the server's packets show whether it slows down"

var wireFigures = []string{"server_gap.mean", "server_gap.p99"}

// wireRules judge a game for which nobody has written a rule: under load, its server must keep the pace that it had without.
type wireRules struct {
	// These are the usual gaps in ms, and 0 while the server has shown none.
	mean, long float64
	// inBursts says that mean is the gap between bursts of packets.
	inBursts bool
	// fewest and most are the counts between which the server has kept mean.
	fewest, most int
	// hidden says that other packets have shortened the gaps since the beat was last seen, so that slow ticks may pass for it.
	hidden bool
	// checked says that the uplinks have been cut, and ownBeat that the server went on sending.
	checked, ownBeat bool
}

// judge holds a span that has lost no bots to the usual pace, and learns that from one that passes.
func (w *wireRules) judge(span *result.Result, bots int) error {
	if span.Verdict != result.Pass {
		return nil
	}
	gaps := span.Metrics[result.NameOf(metric.ServerGap)]
	// Packets that leave together are one tick's, and a full server often sends more of them than an empty one.
	burst := burstOf(gaps)
	inBursts := w.inBursts || burst >= leastBurst && keepsBeat(gaps, burst)
	if !inBursts {
		burst = 1
	}
	if err := rule.Judge(span, w.rules(burst)); err != nil || span.Verdict != result.Pass {
		return err
	}
	mean, _ := gaps.Stat(result.Mean)
	switch beat := burst * mean; {
	case keepsBeat(gaps, burst):
		w.inBursts, w.hidden = inBursts, false
		if replaces(beat, w.mean) {
			w.mean, w.fewest, w.most = beat, bots, bots
		}
	case replaces(beat, w.mean):
		w.hidden = true
	}
	if !w.hidden {
		w.fewest, w.most = min(w.fewest, bots), max(w.most, bots)
	}
	if long, _ := gaps.Stat(result.P99); long <= restMs && replaces(long, w.long) {
		w.long = long
	}
	return nil
}

// doubt tells why it proves nothing that so many bots passed, or returns "".
func (w *wireRules) doubt(bots int) string {
	switch {
	case w.mean == 0:
		return "the server's packets keep no even beat, so they do not show whether it slows down: " + addRule
	case bots > w.most:
		return fmt.Sprintf("with over %s, the server sent more packets than its beat accounts for, and they hide whether it slows down: %s",
			units.Plural(w.most, "bot"), addRule)
	case float64(w.most) < headroom*float64(w.fewest):
		return fmt.Sprintf("the server's beat of %s was seen with no fewer than %s, when it may have been slow already: "+
			"give the gap that it must keep, as in --threshold 'server_gap.mean < 35ms'", result.Quantity(w.mean, metric.Milliseconds), units.Plural(w.fewest, "bot"))
	case !w.checked:
		return beatUnchecked
	case !w.ownBeat:
		return "the server's packets only answer those of the bots, so they do not show whether it slows down: " + addRule
	}
	return ""
}

// beat is the usual time between the server's packets, or between their bursts.
func (w *wireRules) beat() time.Duration { return time.Duration(w.mean * float64(time.Millisecond)) }

// goesOn reports whether the server sent on at least half of its beats in a span.
func (w *wireRules) goesOn(span *result.Result) bool {
	packets := span.Metrics.Count(result.NameOf(metric.ServerGap))
	return 2*packets*w.beat().Microseconds() > span.BotMicroseconds
}

// burstOf tells how many packets leave together, on average. The gaps within a burst are those under half of the mean.
func burstOf(gaps *result.Metric) float64 {
	const steps = 10_000
	mean, _ := gaps.Stat(result.Mean)
	short := sort.Search(steps-1, func(i int) bool {
		gap, _ := gaps.Percentile(float64(i+1) / steps)
		return gap >= mean/2
	})
	return steps / float64(steps-short)
}

// keepsBeat reports whether bursts of so many packets come at even intervals.
func keepsBeat(gaps *result.Metric, burst float64) bool {
	mean, _ := gaps.Stat(result.Mean)
	long, measured := gaps.Percentile(1 - 0.1/burst)
	return measured && long <= offBeat*burst*mean
}

func replaces(seen, usual float64) bool { return usual == 0 || seen > 0 && seen < quicker*usual }

// rules are for a span with so many packets in a burst.
func (w *wireRules) rules(burst float64) []string {
	below := func(stat result.Stat, usual, limit float64) string {
		if usual == 0 {
			return ""
		}
		return fmt.Sprintf("server_gap.%s < %sms", stat, units.FormatFloat(math.Ceil(100*limit)/100))
	}
	rules := []string{below(result.Mean, w.mean, slower*w.mean/burst), below(result.P99, w.long, max(hitch*w.long, w.long+hitchMs))}
	return slices.DeleteFunc(rules, func(rule string) bool { return rule == "" })
}

func (w *wireRules) note() string {
	rules := strings.Join(w.rules(1), " and ")
	switch {
	case rules == "":
		return "there are no thresholds, so a count failed only if a bot failed or dropped, or the server stalled"
	case w.inBursts:
		rules += "; the limit of the mean was divided by the number of packets that it sent together"
	}
	return "there are no thresholds, so the server had to keep the best pace that it had shown: " + rules
}
