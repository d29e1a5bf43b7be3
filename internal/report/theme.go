package report

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Columns is the width that terminal output keeps within.
const Columns = 80

// A Theme colours text for a terminal. The zero value leaves it plain.
type Theme struct {
	// Paint is the caller's, so that a test that prints a summary links no terminal library.
	Paint func(text string, style Style) string
}

// A Style is how a terminal shows some text.
type Style struct {
	Bold, Faint, Reverse bool
	// Colour is the number of one of the terminal's own, or empty.
	Colour string
}

const red, green, yellow, cyan = chart.Red, chart.Green, chart.Amber, chart.Blue

// palette is the terminal's own, which suits both light and dark backgrounds.
var palette = map[chart.Colour]string{red: "1", green: "2", yellow: "3", cyan: "6"}

func (t Theme) paint(text string, style Style) string {
	if t.Paint == nil || text == "" {
		return text
	}
	return t.Paint(text, style)
}

func (t Theme) bold(text string) string { return t.paint(text, Style{Bold: true}) }

func (t Theme) faint(text string) string { return t.paint(text, Style{Faint: true}) }

func (t Theme) in(colour chart.Colour, text string) string {
	return t.paint(text, Style{Colour: palette[colour]})
}

// badge writes the verdict so that it stands out, in colour or without.
func (t Theme) badge(v result.Verdict) string {
	text := markOf(v) + " " + strings.ToUpper(string(v))
	// Reversed, the text would otherwise touch the badge's edges.
	badge := t.paint(" "+text+" ", Style{Bold: true, Reverse: true, Colour: palette[plot.ColourOf(v)]})
	return strings.TrimSpace(badge)
}

func markOf(v result.Verdict) string {
	return map[result.Verdict]string{result.Pass: "✓", result.Fail: "✗", result.Invalid: "?", result.Unjudged: "•"}[v]
}

func width(text string) int { return ansi.StringWidth(text) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

func padRight(text string, columns int) string { return text + spaces(columns-width(text)) }

func padLeft(text string, columns int) string { return spaces(columns-width(text)) + text }

// shorten cuts the middle out of text, since names and addresses may differ
// at either end.
func shorten(text string, columns int) string {
	if width(text) <= columns {
		return text
	}
	head := ansi.Truncate(text, columns/2, "") + "…"
	for cut := width(text) - (columns - width(head)); ; cut++ {
		// A wide character that straddles the cut is kept whole.
		if tail := ansi.TruncateLeft(text, cut, ""); width(head+tail) <= columns || tail == "" {
			return head + tail
		}
	}
}

// fold joins pieces into lines of at most columns. A piece is broken at its
// spaces only if no line could hold it, and a word only if none could hold that.
func fold(pieces []string, joint string, columns int) []string {
	var lines []string
	for _, piece := range pieces {
		switch last := len(lines) - 1; {
		case last >= 0 && width(lines[last]+joint+piece) <= columns:
			lines[last] += joint + piece
		case width(piece) <= columns:
			lines = append(lines, piece)
		case strings.Contains(piece, " "):
			lines = append(lines, fold(strings.Split(piece, " "), " ", columns)...)
		default:
			lines = append(lines, strings.Split(ansi.Hardwrap(piece, columns, true), "\n")...)
		}
	}
	return lines
}

// bar draws a share from 0 to 1 as its filled and its empty part.
func (t Theme) bar(share float64, columns int) string {
	filled := min(max(int(share*float64(columns)+0.5), 0), columns)
	return t.in(cyan, strings.Repeat("█", filled)) + t.faint(strings.Repeat("░", columns-filled))
}
