package main

import (
	"cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// metricTables has a table for each kind of metric.
func metricTables() map[string]string {
	rows := map[metric.Kind][][]string{}
	for _, d := range metric.Standard() {
		rows[d.Kind] = append(rows[d.Kind], []string{code(d.Name), string(d.Unit), code(d.Base), meaning(d)})
	}
	tables := map[string]string{}
	for kind := range rows {
		tables[string(kind)+"s"] = table([]string{"Metric", "Unit", "Base", "Meaning"}, rows[kind])
	}
	return tables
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
