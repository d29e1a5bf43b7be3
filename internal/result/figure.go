package result

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Figure names one number of a result: METRIC{group=G,phase=P,cause=C,target=T,window=W}.STAT.
type Figure struct {
	Metric string
	// The selectors are empty where they are left out.
	Group, Phase, Cause, Target, Window string
	// Label is the key by which Cause is selected, if it is not "cause".
	Label string
	Stat  Stat

	// Unit is empty for a count, and Share for a ratio.
	Unit  metric.Unit
	Worse metric.Direction
}

// Share is the unit of a ratio, which runs from 0 to 1 and reads best in percent.
const Share metric.Unit = "share"

// perMinute ends the unit of a gauge's growth.
const perMinute metric.Unit = "/min"

// String writes the figure in the one form that all its spellings share.
func (f Figure) String() string { return f.Metric + f.selectors() + "." + string(f.Stat) }

// WindowLength returns the length of the figure's window, or 0.
func (f Figure) WindowLength() time.Duration {
	length, _ := units.ParseDuration(f.Window, 0)
	return length
}

// A Selector narrows a figure. Its Value points into the figure.
type Selector struct {
	Key   string
	Value *string
}

// Selectors lists them in the order in which they are written.
func (f *Figure) Selectors() []Selector {
	return []Selector{{"group", &f.Group}, {"phase", &f.Phase}, {cmp.Or(f.Label, "cause"), &f.Cause}, {"target", &f.Target}, {"window", &f.Window}}
}

func (f Figure) selectors() string {
	var parts []string
	for _, s := range f.Selectors() {
		if *s.Value != "" {
			parts = append(parts, s.Key+"="+quoteIfNeeded(*s.Value))
		}
	}
	if parts == nil {
		return ""
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func quoteIfNeeded(value string) string {
	special := func(r rune) bool { return strings.ContainsRune(`,{}"'`, r) || !unicode.IsPrint(r) }
	if strings.ContainsFunc(value, special) || strings.TrimSpace(value) != value {
		return strconv.Quote(value)
	}
	return value
}

// Distribution returns the samples that a figure's selectors choose, or nil if there
// are none. A window's are not kept.
func (r *Result) Distribution(f Figure) *Metric {
	figures := r.figuresAt(f)
	if figures == nil || f.Window != "" {
		return nil
	}
	m := figures.Metrics[f.Metric]
	if m != nil && f.Cause != "" {
		m = m.Parts[f.Cause]
	}
	if m == nil || m.Kind != metric.Distribution || m.Count == 0 {
		return nil
	}
	return m
}

// Lookup returns a figure, and false if the result has no samples for it. A
// counter has none where no bot was connected, so that a rule which wants few
// corrections cannot pass on an empty phase.
func (r *Result) Lookup(f Figure) (float64, bool) {
	if f.Window != "" {
		if w := r.Window(f); w != nil && w.Worst != nil {
			return w.Worst.Value, true
		}
		return 0, false
	}
	figures := r.figuresAt(f)
	if figures == nil || figures.Metrics[f.Metric] == nil {
		return 0, false
	}
	m := figures.Metrics[f.Metric]
	if m.idle(figures.BotMicroseconds) {
		return 0, false
	}
	if f.Cause != "" {
		return m.causeStat(f.Cause, f.Stat)
	}
	return m.Stat(f.Stat)
}

func (m *Metric) idle(botMicros int64) bool {
	return m.Count == 0 && botMicros == 0 && !CountsBots(m.Name)
}
