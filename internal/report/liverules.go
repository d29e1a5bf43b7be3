package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// brokenShown bounds the rules that are listed, so that the progress fits on a screen.
const brokenShown = 5

// ShowRules takes the result so far. On a terminal its broken rules join the
// progress. Elsewhere, each gets a line at once when it first breaks.
func (l *Live) ShowRules(r *result.Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.broken = slices.DeleteFunc(slices.Clone(r.Thresholds), func(t result.Threshold) bool { return !t.Broken() })
	l.testerBehind = r.Has(result.TesterBehind)
	if l.terminal != nil || l.closed || l.midLine {
		return
	}
	at := result.Seconds(time.Duration(r.Run.Elapsed).Truncate(time.Second))
	for _, t := range l.broken {
		if !slices.Contains(l.told, t.Rule) {
			l.told = append(l.told, t.Rule)
			fmt.Fprintf(l.out, "broken after %s: %s\n", at, brokenText(t))
		}
	}
}

func brokenText(t result.Threshold) string {
	return fmt.Sprintf("%s (it is %s)", units.Printable(t.Rule), t.Measured())
}

// troubles lists what keeps the run so far from passing.
func (l *Live) troubles() []string {
	shown, more := firstOf(l.broken, brokenShown, false)
	texts := each(shown, func(t result.Threshold) string { return markOf(result.Fail) + " " + brokenText(t) })
	if more > 0 {
		texts = append(texts, markOf(result.Fail)+" "+whole(more)+" more")
	}
	if l.testerBehind {
		texts = append(texts, markOf(result.Invalid)+" the tester has fallen behind")
	}
	return texts
}
