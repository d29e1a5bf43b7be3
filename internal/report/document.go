package report

import (
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Document is what a command has to say, in plain text that Text, Markdown
// and HTML each escape. The fields of its parts are exported for the page's template.
type Document struct {
	Command string
	// Verdict is empty for a document that judges nothing.
	Verdict result.Verdict
	// Headline is the title, and then its details.
	Headline []string
	// Remarks stand right under the headline.
	Remarks  []remark
	Sections []section
	// Tiles and Footer are for the page alone.
	Tiles  []bar
	Footer []string
	// Caveat stands in the page's badge, after the verdict.
	Caveat string
	// Live is set in an update of the live page, and Connects in the page that asks for them.
	Live     *livePanel
	Connects bool
	// assets name the scripts and style sheets that the page needs besides those of every page.
	assets []string

	// Data is the JSON form, and records the CSV one.
	Data    any
	records Table
	// attached are saved beside the document.
	attached []File
}

// A section's title, playback, timeline and charts are for the page alone.
type section struct {
	Title    string
	Playback *plot.Playback
	Timeline *chart.Timeline
	Charts   []*chart.Chart
	Blocks   []block
}

// A block is a paragraph, or a card on the page. It shows the parts that it has, in this order.
type block struct {
	Title   string
	Topics  []topic
	Table   Table
	Bars    []bar
	Legend  []string
	Code    string
	Remarks []remark
	// Folder is where the command in Code is to be run. The page, which is read elsewhere, begins it with a cd.
	Folder string
	// Narrow lets cards stand side by side. A Folded block shows only on the page, once it is opened.
	Narrow, Folded bool
	// Compact has a terminal shorten a wide table's labels, where it would split the table.
	Compact bool
}

// A topic is a title with facts beside it, or with rows under it.
type topic struct {
	title string
	facts []fact
	rows  []row
}

// A row has a label, and either stats or facts.
type row struct {
	label string
	// stats are a distribution's shownStats, in unit.
	stats []string
	unit  string
	facts []fact
	// share is set where the row is a part of the one above, from 0 to 1.
	share *float64
}

// A fact is a figure between the words that explain it.
type fact struct{ before, figure, after string }

// A bar is a named figure for the page: a part of a whole, or a tile.
type bar struct {
	Name, Value, Detail string
	Share               float64
	// Colour is that of a tile which judges.
	Colour chart.Colour
}

// A remark is a sentence behind a mark. At is a time to set before it, and Value a figure after it.
type remark struct {
	Mark, Text string
	Colour     chart.Colour
	At, Value  string
}

func judged(v result.Verdict, text string) remark {
	return remark{Mark: markOf(v), Colour: plot.ColourOf(v), Text: text}
}

func tied(text string) remark { return remark{Mark: tiedMark, Colour: yellow, Text: text} }

func warning(text string) remark { return remark{Mark: "!", Colour: yellow, Text: text} }

func note(text string) remark { return remark{Mark: "·", Colour: cyan, Text: text} }

func warningf(format string, args ...any) remark { return warning(fmt.Sprintf(format, args...)) }

// add appends a section of those blocks that have something to show.
func (d *Document) add(title string, blocks ...block) {
	blocks = slices.DeleteFunc(blocks, func(b block) bool {
		return len(b.Topics)+len(b.Table.Rows)+len(b.Bars)+len(b.Code)+len(b.Remarks) == 0
	})
	if len(blocks) > 0 {
		d.Sections = append(d.Sections, section{Title: title, Blocks: blocks})
	}
}

// draw appends a section of a timeline or of charts, if there are any.
func (d *Document) draw(title string, timeline *chart.Timeline, charts ...*chart.Chart) {
	if timeline != nil || len(charts) > 0 {
		d.Sections = append(d.Sections, section{Title: title, Timeline: timeline, Charts: charts})
	}
}

// printed lists the blocks that text and Markdown show.
func (d *Document) printed() (blocks []block) {
	for _, s := range d.Sections {
		blocks = append(blocks, s.Blocks...)
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.Folded })
}

// each maps items to what f makes of them.
func each[T, U any](items []T, f func(T) U) []U {
	made := make([]U, len(items))
	for i, item := range items {
		made[i] = f(item)
	}
	return made
}

// firstOf returns the first most items, or all of them, and how many are left out.
func firstOf[T any](items []T, most int, all bool) ([]T, int) {
	if all || len(items) <= most {
		return items, 0
	}
	return items[:most], len(items) - most
}
