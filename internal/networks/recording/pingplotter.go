package recording

import (
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// PingPlotter lists the hops, and then has a row for each time, with a column for each hop.
const (
	plotterHosts   = "Host Information"
	plotterSamples = "Sample Information"
)

var plotterMark = newMark(plotterSamples, `^`+plotterSamples+`[",;|\t ]*$`)

func isPingPlotter(in *input) bool {
	return plotterMark.in(in.text) && strings.Contains(in.text, plotterHosts)
}

func (r *Recording) readPingPlotter(in *input) error {
	_, below, _ := strings.Cut(in.text, plotterHosts)
	if strings.Contains(below, plotterHosts) {
		return atLine(strings.Count(in.text[:strings.LastIndex(in.text, plotterHosts)], "\n")+1, "another export begins here: keep one in a file")
	}
	separator, err := findSeparator(below, Options{})
	if err != nil {
		return err
	}
	var hops []hop
	err = plotterRows(in.text, separator, func(section string, row row) error {
		if section == plotterHosts && isNumber(row.cells[0]) {
			hops = append(hops, hop{number: int(atoi(row.cells[0])), names: hopNames(strings.Join(row.cells[1:], " "))})
		} else if section == plotterSamples && isSample(row) {
			for i, text := range row.cells[1:min(len(row.cells), len(hops)+1)] {
				if isNumber(text) && text[0] != '-' {
					hops[i].received++
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var all routes
	if len(hops) > 0 {
		all = routes{{hops: hops}}
	}
	chosen, err := r.chooseHops(all, in.Host)
	if err != nil {
		return err
	}
	return r.readPlotterColumn(in, separator, 1+slices.IndexFunc(hops, func(h hop) bool { return h.number == chosen[0].number }), len(hops))
}

func (r *Recording) readPlotterColumn(in *input, separator rune, column, hops int) error {
	t := &table{layout: &layout{separator: separator}, rttAt: column}
	t.rtts.index = map[string]uint32{}
	err := plotterRows(in.text, separator, func(section string, row row) error {
		switch c := row.cell(column); {
		case section != plotterSamples || !isSample(row):
		case len(row.cells) <= hops || strings.Join(row.cells[hops+1:], "") != "":
			return atLine(row.line, "the row has %s for %s: export again, with the same hops throughout", units.Plural(len(row.cells)-1, "sample"), units.Plural(hops, "hop"))
		case c.text == "" || strings.EqualFold(c.text, "N/A"): // No probe was sent.
		case isNumber(c.text) || marksLoss(c.text) || c.text == "ERR":
			t.rtts.add(c)
			t.times = append(t.times, row.cell(0))
		default:
			return atLine(row.line, "expected a round trip or *, not %s", units.Quote(c.text))
		}
		return nil
	})
	if err != nil {
		return err
	}
	probes, err := t.readRoundTrips(new(Recording), time.Millisecond) // Its remarks are about a user's table.
	if err != nil {
		return err
	}
	t.readTimes(r, probes, in.Interval)
	return r.fromProbes(series{probes: probes, interval: in.Interval})
}

// isSample tells a row of samples, which begins with a time, from a row of headings.
func isSample(r row) bool { return strings.ContainsAny(r.cells[0], "0123456789") }

func plotterRows(text string, separator rune, take func(section string, r row) error) error {
	section := ""
	for row := range rows(text, separator) {
		if row.err != nil {
			return row.err
		}
		if first := row.cells[0]; first == plotterHosts || first == plotterSamples {
			section = first
		} else if row.comment {
			continue
		} else if err := take(section, row); err != nil {
			return err
		}
	}
	return nil
}
