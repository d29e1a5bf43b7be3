package recording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var (
	mtrHeading = newMark("Snt", `(?i)^host\b.*\s(Avg|Best|Wrst|Loss%)(\s|$)`)
	mtrCSV     = newMark("MTR.", `(^|[,;\t|"])MTR\.\d`)
	mtrJSON    = newMark(`"hubs"`, `hubs"\s*:\s*\[`)
	mtrHop     = regexp.MustCompile("^(\\d{1,3})\\.(?:\\|--|`\\|--)?\\s(.*)")
	mtrColumns = strings.Fields("Loss% Drop Rcv Snt Last Best Avg Wrst StDev Gmean Jttr Javg Jmax Jint")
)

func isMTR(in *input) bool {
	return mtrHeading.in(in.text) || mtrCSV.in(in.text) || mtrJSON.in(in.text)
}

func (r *Recording) readMTR(in *input) error {
	read := mtrText
	if mtrCSV.in(in.text) {
		read = mtrRows
	} else if mtrJSON.in(in.text) {
		read = mtrDocuments
	}
	all, err := read(in.text)
	if err != nil {
		return err
	}
	return r.fromRoutes(all, in)
}

// newMTRHop reads a hop's figures by the names of their columns, which mtr --order chooses.
func newMTRHop(number int, host string, figure func(column string) string) (hop, error) {
	h := hop{number: number, names: hopNames(host)}
	var err error
	value := func(column string) float64 {
		text := strings.TrimSuffix(figure(column), "%")
		v, fault := parseDecimal(text)
		if text == "" {
			err = cmp.Or(err, fmt.Errorf("mtr's column %s is missing: record without --order", column))
		} else if fault != nil || !(v >= 0 && v <= math.MaxInt32) || column == "Loss%" && v > 100 {
			err, v = cmp.Or(err, fmt.Errorf("expected mtr's %s, not %s: copy its output again, whole", column, units.Quote(figure(column)))), 0
		}
		return v
	}
	h.sent = int(value("Snt"))
	switch {
	case figure("Rcv") != "":
		h.received = int(value("Rcv"))
	case figure("Drop") != "":
		h.received = max(h.sent-int(value("Drop")), 0)
	default:
		h.received = int(math.Round(float64(h.sent) * (1 - value("Loss%")/100)))
	}
	h.min, h.mean, h.max = fromMillis(value("Best")), fromMillis(value("Avg")), fromMillis(value("Wrst"))
	h.hasTimes, h.hasDeviation = true, figure("StDev") != ""
	if h.hasDeviation {
		h.deviation = fromMillis(value("StDev"))
	}
	return h, err
}

func byColumn(names, cells []string) func(string) string {
	return func(name string) string {
		if at := slices.IndexFunc(names, func(other string) bool { return units.Fold(other) == units.Fold(name) }); at >= 0 && at < len(cells) {
			return cells[at]
		}
		return ""
	}
}

// mtrText reads reports, and screens that were copied.
func mtrText(text string) (all routes, _ error) {
	var columns []string
	next := 0 // the number of the next hop, or 0 for any
	for l := range lines(text) {
		if mtrHeading.match(l.text) != nil {
			columns = slices.DeleteFunc(strings.Fields(l.text), func(word string) bool { return !slices.Contains(mtrColumns, word) })
			columns, next = columns[:min(len(columns), len(mtrColumns))], 0
			continue
		}
		m := mtrHop.FindStringSubmatch(l.text)
		if m == nil || columns == nil {
			continue
		}
		number, words := int(atoi(m[1])), strings.Fields(m[2])
		if number < next {
			continue // another address of a hop, or a list in the text below
		}
		next = number + 1
		h, figures := hop{number: number}, len(words)-len(columns)
		if silent := len(hopNames(m[2])) == 0 || strings.Contains(m[2], "(waiting for reply)") || strings.Contains(m[2], "(no route to host)"); !silent {
			if figures < 1 {
				return nil, atLine(l.number, "the hop has fewer figures than mtr's heading has columns: copy its output again, whole and with no line wrapped")
			}
			var err error
			if h, err = newMTRHop(number, strings.Join(words[:figures], " "), byColumn(columns, words[figures:])); err != nil {
				return nil, atLine(l.number, "%w", err)
			}
		}
		all.add(h, nil)
	}
	return all, nil
}

func mtrRows(text string) (all routes, _ error) {
	separator, err := findSeparator(text, Options{})
	if err != nil {
		return nil, err
	}
	var columns []string
	for row := range rows(text, separator) {
		switch {
		case row.err != nil:
			return nil, row.err
		case slices.ContainsFunc(row.cells, func(name string) bool { return strings.EqualFold(name, "Snt") }):
			columns = slices.Clone(row.cells[:min(len(row.cells), 2*len(mtrColumns))])
		case columns != nil && slices.ContainsFunc(row.cells, func(text string) bool { return strings.HasPrefix(text, mtrCSV.word) }):
			figure := byColumn(columns, row.cells)
			if extra := row.cells[min(len(columns), len(row.cells)):]; strings.Join(extra, "") != "" {
				return nil, atLine(row.line, "the row has more cells than mtr's heading has columns: record again with LC_ALL=C")
			}
			h, err := newMTRHop(int(atoi(figure("Hop"))), figure("Ip"), figure)
			if err != nil {
				return nil, atLine(row.line, "%w", err)
			}
			all.add(h, nil)
		}
	}
	return all, nil
}

// mtrDocuments takes numbers as strings too, which mtr wrote before 0.94.
func mtrDocuments(text string) (all routes, _ error) {
	documents, err := decodeAll[struct {
		Report struct{ Hubs []map[string]json.RawMessage }
	}](text)
	if err != nil {
		return nil, fmt.Errorf("mtr's JSON is damaged (%w): save it again, with nothing else in the file", err)
	}
	for _, document := range documents {
		for _, hub := range document.Report.Hubs {
			figure := func(name string) string { return strings.Trim(string(hub[name]), `"`) }
			h, err := newMTRHop(int(atoi(figure("count"))), figure("host"), figure)
			if err != nil {
				return nil, err
			}
			all.add(h, nil)
		}
	}
	return all, nil
}
