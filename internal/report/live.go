package report

import (
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

const (
	// plainEvery is the wall time between the lines that go to a pipe.
	plainEvery = 5 * time.Second
	// chartColumns is the width of the bar and of the sparklines under it.
	chartColumns = 40
	// shortestSlot is the least of the run that one column's mean is taken over.
	shortestSlot = 250 * time.Millisecond
)

// A Terminal is a place where progress can be redrawn.
type Terminal struct {
	Theme Theme
	// Width is asked before each drawing, as a window may be resized.
	Width func() int
}

// Live shows a run's progress. It is safe for concurrent use.
type Live struct {
	out      io.Writer
	terminal *Terminal

	mu sync.Mutex
	// mark is the progress at the last sample, and printed the time of the last plain line.
	mark    record.Progress
	printed time.Time
	// history holds each gauge's samples, one a column, with NaN for none.
	history [len(gauges)][]float64
	// broken holds the rules that the run so far breaks, and told those that have had a line of their own.
	broken       []result.Threshold
	told         []string
	testerBehind bool
	// drawn is how many lines of ours stand above the cursor.
	drawn int
	// midLine says that another writer has left a line unfinished.
	midLine, closed bool
}

// NewLive shows progress on out: redrawn in place on a terminal, and with a
// nil one as a plain line every few seconds.
func NewLive(out io.Writer, terminal *Terminal) *Live {
	return &Live{out: out, terminal: terminal, printed: time.Now()}
}

// A gauge is a figure of the time between two readings of progress.
type gauge struct {
	label   string
	unit    metric.Unit
	between func(before, now record.Progress) (float64, bool)
}

var gauges = [...]gauge{
	{"queue delay", metric.Milliseconds, func(a, b record.Progress) (float64, bool) { return b.QueueDelay.MeanSince(a.QueueDelay) }},
	{"corrections", metric.PerSecond, func(a, b record.Progress) (float64, bool) {
		return float64(b.Corrections-a.Corrections) / (b.BotSeconds - a.BotSeconds), b.Predicts && b.BotSeconds > a.BotSeconds
	}},
	{"rtt", metric.Milliseconds, func(a, b record.Progress) (float64, bool) { return b.RTT.MeanSince(a.RTT) }},
	{"tick time", metric.Milliseconds, func(a, b record.Progress) (float64, bool) { return b.TickTime.MeanSince(a.TickTime) }},
}

// Update shows p. Call it a few times a second.
func (l *Live) Update(p record.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed || l.midLine:
	case l.terminal != nil:
		l.sample(p)
		l.draw(p)
	case time.Since(l.printed) >= plainEvery:
		l.printLine(p)
	}
}

// Write puts other text, such as a warning, above the progress.
func (l *Live) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replace(nil)
	if len(text) > 0 {
		l.midLine = text[len(text)-1] != '\n'
	}
	return l.out.Write(text)
}

// Close takes the progress off a terminal, to make way for the summary.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replace(nil)
	l.closed = true
}

func (l *Live) printLine(p record.Progress) {
	parts := []string{clockOf(p), botsOf(p)}
	for _, g := range gauges {
		if value, ok := g.between(l.mark, p); ok {
			parts = append(parts, g.label+" "+result.Quantity(value, g.unit))
		}
	}
	fmt.Fprintln(l.out, strings.Join(append(parts, l.troubles()...), ", "))
	l.mark, l.printed = p, time.Now()
}

func clockOf(p record.Progress) string {
	if p.Duration == 0 {
		return result.Seconds(p.Elapsed.Truncate(time.Second)).String()
	}
	return fmt.Sprintf("%s of %s", result.Seconds(min(max(p.Elapsed, 0), p.Duration).Truncate(time.Second)), result.Seconds(p.Duration))
}

func botsOf(p record.Progress) string {
	text := whole(p.Connected) + " connected"
	if p.Failed > 0 {
		text += ", " + whole(p.Failed) + " failed"
	}
	if p.Dropped > 0 {
		text += ", " + whole(p.Dropped) + " dropped"
	}
	return text
}

// sample adds the columns that the run has passed, so that the sparklines keep
// pace with the bar. In a run of unknown length they scroll.
func (l *Live) sample(p record.Progress) {
	column := func(at time.Duration) int { return int(at / time.Second) }
	if p.Duration > 0 {
		column = func(at time.Duration) int { return int(min(at, p.Duration) * chartColumns / p.Duration) }
	}
	passed := min(column(p.Elapsed)-column(l.mark.Elapsed), chartColumns)
	if passed <= 0 || p.Elapsed-l.mark.Elapsed < shortestSlot {
		return
	}
	for i, g := range gauges {
		value, ok := g.between(l.mark, p)
		if !ok {
			value = math.NaN()
		}
		for range passed {
			l.history[i] = append(l.history[i], value)
		}
		l.history[i] = l.history[i][max(len(l.history[i])-chartColumns, 0):]
	}
	l.mark = p
}

func (l *Live) draw(p record.Progress) {
	theme := l.terminal.Theme
	var lines []string
	line := func(label, chart, text string) {
		// A line that wrapped would upset the count of lines to go back over.
		lines = append(lines, ansi.Truncate(indent+padRight(label, 13)+padRight(chart, chartColumns)+"  "+text, l.terminal.Width()-1, ""))
	}
	if p.Duration > 0 {
		line("running", theme.bar(float64(p.Elapsed)/float64(p.Duration), chartColumns), clockOf(p))
	} else {
		line("running", clockOf(p), "")
	}
	line("bots", botsOf(p), "")
	for i, g := range gauges {
		if chart := sparkline(l.history[i]); strings.TrimSpace(chart) != "" {
			text := "no samples"
			if last := l.history[i][len(l.history[i])-1]; !math.IsNaN(last) {
				text = result.Quantity(last, g.unit)
			}
			line(g.label, theme.in(cyan, chart), text)
		}
	}
	for _, trouble := range l.troubles() {
		lines = append(lines, ansi.Truncate(indent+theme.in(red, trouble), l.terminal.Width()-1, ""))
	}
	l.replace(lines)
}

// replace writes lines over those drawn last, in one write so that nothing flickers.
func (l *Live) replace(lines []string) {
	if l.drawn == 0 && len(lines) == 0 {
		return
	}
	frame := "\r"
	if l.drawn > 0 {
		frame += ansi.CursorUp(l.drawn)
	}
	for _, line := range lines {
		frame += strings.TrimRight(line, " ") + ansi.EraseLineRight + "\n"
	}
	_, _ = io.WriteString(l.out, frame+ansi.EraseScreenBelow) // Progress that cannot be shown is no reason to stop.
	l.drawn = len(lines)
}

// sparkline scales from 0, so that noise on a level figure does not look like a trend.
func sparkline(values []float64) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	top := math.SmallestNonzeroFloat64
	for _, value := range values {
		if value > top {
			top = value
		}
	}
	chart := make([]rune, len(values))
	for i, value := range values {
		chart[i] = ' '
		if value >= 0 {
			chart[i] = levels[int(value/top*float64(len(levels)-1)+0.5)]
		}
	}
	return string(chart)
}
