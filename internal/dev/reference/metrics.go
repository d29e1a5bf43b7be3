package main

import (
	"cmp"

	"github.com/loadbot-project/loadbot/bots/teeworlds"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// metricTables has a table for each kind of standard metric, and one of Teeworlds' own.
func metricTables() map[string]string {
	byKind := map[metric.Kind][]metric.Definition{}
	for _, d := range metric.Standard() {
		byKind[d.Kind] = append(byKind[d.Kind], d)
	}
	game := optionsOf(teeworlds.Driver).(interface{ Metrics() metric.Set })
	tables := map[string]string{"teeworlds metrics": metricTable(game.Metrics().Custom)}
	for kind, definitions := range byKind {
		tables[string(kind)+"s"] = metricTable(definitions)
	}
	return tables
}

func metricTable(definitions []metric.Definition) string {
	var rows [][]string
	for _, d := range definitions {
		rows = append(rows, []string{code(d.Name), string(d.Unit), code(d.Base), meaning(d)})
	}
	return table([]string{"Metric", "Unit", "Base", "Meaning"}, rows)
}

func meaning(d metric.Definition) string {
	text, label := sentence(d.Help), code(cmp.Or(d.Label, "cause"))
	if len(d.Causes) > 0 {
		text += " It is split by " + label + ": " + code(d.Causes...) + "."
	} else if d.OpenCauses {
		text += " It is split by " + label + "."
	}
	if d.RealClock {
		text += " Only the real clock has it."
	}
	return text
}
