package report

import (
	"fmt"
	"path"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// gauge shows where a level stood, and how it moved.
func (o *outline) gauge(m *result.Metric) {
	o.shown[m] = true
	if m.Count == 0 {
		o.add(row{label: m.Name, facts: []fact{{after: "no samples"}}})
		return
	}
	o.facts(m.Name, each([]result.Stat{result.Mean, result.Max, result.Last, result.Growth}, func(stat result.Stat) fact {
		return fact{before: string(stat) + " ", figure: statText(m, stat)}
	})...)
}

// serverTable sets the phases side by side by the server's load, if that was watched.
func serverTable(r *result.Result, verbose bool) Table {
	const most = 3
	columns := slices.DeleteFunc(r.ServerFigures(), func(f result.Figure) bool { return f.Metric == result.NameOf(metric.TickTime) })
	if len(columns) == 0 {
		return Table{}
	}
	return sideBySide([]string{"Server load", "span"}, columns[:min(len(columns), most)], phasesInOrder(r), verbose, spanAndFigures(r))
}

// profileTables list the functions that took most of a server's CPU and heap.
func profileTables(p *result.ServerProfile, verbose bool) []Table {
	if p == nil {
		return nil
	}
	table := func(title string, functions []result.Function, scale float64, unit metric.Unit) Table {
		functions, _ = firstOf(functions, 5, verbose)
		return Table{Head: []string{title, "itself", "share", "with callees"}, Rows: each(functions, func(f result.Function) []string {
			return []string{
				path.Base(f.Name), result.Quantity(float64(f.Flat)*scale, unit),
				result.Quantity(f.Share, result.Share), result.Quantity(f.CumulativeShare, result.Share),
			}
		})}
	}
	return []Table{
		table(fmt.Sprintf("Server CPU, %s–%s", p.From, p.Until), p.CPU, 1e-6, metric.Milliseconds),
		table("Server heap at "+p.Until.String(), p.Heap, 1, metric.Bytes),
	}
}

// profileFiles are for "go tool pprof". A result that was read has none.
func profileFiles(p *result.ServerProfile) (files []File) {
	add := func(name string, data []byte) {
		if data != nil {
			files = append(files, Bytes(name, data))
		}
	}
	if p != nil {
		add("server-cpu.pprof", p.CPUFile)
		add("server-heap.pprof", p.HeapFile)
	}
	return files
}
