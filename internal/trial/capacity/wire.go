package capacity

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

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
)

var wireFigures = []string{"server_gap.mean", "server_gap.p99"}

// wireRules judge a game for which nobody has written a rule: under load, its server must keep the pace that it had without.
type wireRules struct {
	// These are the usual gaps in ms, and 0 while the server has shown none.
	mean, long float64
	// inBursts says that mean is the gap between bursts of packets.
	inBursts bool
	// fewest is the count at which they were first taken.
	fewest int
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
	if keepsBeat(gaps, burst) {
		mean, _ := gaps.Stat(result.Mean)
		learn(&w.mean, burst*mean)
		w.inBursts = inBursts
	}
	if long, _ := gaps.Stat(result.P99); long <= restMs {
		learn(&w.long, long)
	}
	if w.fewest == 0 && w.mean+w.long > 0 {
		w.fewest = bots
	}
	return nil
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

func learn(usual *float64, seen float64) {
	if *usual == 0 || seen > 0 && seen < quicker**usual {
		*usual = seen
	}
}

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
	if w.fewest == 0 {
		return "there are no thresholds, and the server's packets keep no pace to judge it by, so a count fails only if a bot fails or drops, or the server stalls: add a rule with --threshold"
	}
	rules := strings.Join(w.rules(1), " and ")
	switch {
	case w.inBursts:
		rules += "; the limit of the mean was divided by the number of packets that it sent together"
	case w.mean == 0:
		rules += "; its packets keep no even beat, so slow ticks may have gone unseen: add a rule with --threshold"
	}
	return fmt.Sprintf("there are no thresholds, so the server had to keep the best pace that it had shown from %s on: %s", units.Plural(w.fewest, "bot"), rules)
}
