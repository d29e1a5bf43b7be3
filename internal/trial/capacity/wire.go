package capacity

import (
	"fmt"
	"math"
	"slices"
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
)

var wireFigures = []string{"server_gap.mean", "server_gap.p99"}

// wireRules judge a game for which nobody has written a rule: under load, its server must keep the pace that it had without.
type wireRules struct {
	// These are the usual gaps in ms, and 0 while the server has shown none.
	mean, long float64
	// fewest is the count at which they were first taken.
	fewest int
}

// judge holds a span that has lost no bots to the usual pace, and learns that from one that passes.
func (w *wireRules) judge(span *result.Result, bots int) error {
	if span.Verdict != result.Pass {
		return nil
	}
	if err := rule.Judge(span, w.rules()); err != nil || span.Verdict != result.Pass {
		return err
	}
	gap := func(stat result.Stat) float64 {
		ms, _ := span.Lookup(result.Figure{Metric: result.NameOf(metric.ServerGap), Stat: stat})
		return ms
	}
	if mean := gap(result.Mean); gap(result.P90) <= offBeat*mean {
		learn(&w.mean, mean)
	}
	if long := gap(result.P99); long <= restMs {
		learn(&w.long, long)
	}
	if w.fewest == 0 && len(w.rules()) > 0 {
		w.fewest = bots
	}
	return nil
}

func learn(usual *float64, seen float64) {
	if *usual == 0 || seen > 0 && seen < quicker**usual {
		*usual = seen
	}
}

func (w *wireRules) rules() []string {
	below := func(stat result.Stat, usual, limit float64) string {
		if usual == 0 {
			return ""
		}
		return fmt.Sprintf("server_gap.%s < %sms", stat, units.FormatFloat(math.Ceil(10*limit)/10))
	}
	rules := []string{below(result.Mean, w.mean, slower*w.mean), below(result.P99, w.long, max(hitch*w.long, w.long+hitchMs))}
	return slices.DeleteFunc(rules, func(rule string) bool { return rule == "" })
}

func (w *wireRules) note() string {
	if w.fewest == 0 {
		return "there are no thresholds, and the server's packets keep no pace to judge it by, so a count fails only if a bot fails or drops, or the server stalls: add a rule with --threshold"
	}
	return fmt.Sprintf("there are no thresholds, so the server had to keep the best pace that it had shown from %s on: %s", units.Plural(w.fewest, "bot"), strings.Join(w.rules(), " and "))
}
