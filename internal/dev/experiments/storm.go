package main

import (
	"context"

	"github.com/loadbot-project/loadbot/internal/report"
)

// The figures of the tables.
const (
	repeats       = "inputs_repeated.count"
	repeatsInCalm = "inputs_repeated{phase=calm}.count"
	corrections   = "corrections.count"
	depth         = "input_queue_depth.mean"
	depthInStorm  = "input_queue_depth{phase=storm}.mean"
	depthInCalm   = "input_queue_depth{phase=calm}.mean"
	frozen        = "frozen_ticks{phase=moving}.count"
)

// storm counts frozen ticks over the span that the published figure covers.
var storm = trial{"storm", []string{"phases.moving={from: 1s, until: 28s}"}}

// A stormRow is one line of the published table, which gives single runs.
type stormRow struct {
	name      string
	settings  []string
	published struct{ repeats, corrections, depths, frozen string }
}

func row(name, repeats, corrections, depths, frozen string, settings ...string) stormRow {
	r := stormRow{name: name, settings: settings}
	r.published.repeats, r.published.corrections, r.published.depths, r.published.frozen = repeats, corrections, depths, frozen
	return r
}

var stormRows = []stormRow{
	row("wait, fixed", "0", "0", "0.6 / 0.4", "930", "server.starved=wait", "client.pacer=fixed"),
	row("repeat, fixed", "3,441", "291", "0.1 / 0.2", "0", "client.pacer=fixed"),
	row("dilation 1%", "345", "37", "3.1 / 1.1", "0", "client.max_dilation=1%"),
	row("dilation 2%", "246", "34", "3.0 / 1.1", "0", "client.max_dilation=2%"),
	row("dilation 5%", "211", "33", "3.2 / 2.1", "0"),
	row("dilation 10%", "250", "35", "3.3 / 2.8", "0", "client.max_dilation=10%"),
	row("dilation 20%", "395", "56", "4.5 / 4.0", "0", "client.max_dilation=20%"),
	row("5%, decay 1", "159", "18", "– / 2.8", "0", "client.buffer_decay=1"),
	row("5%, decay 4", "268", "48", "– / 1.5", "0", "client.buffer_decay=4"),
}

func (r stormRow) measure(ctx context.Context, seeds int) (map[string]spread, error) {
	return storm.with(r.settings...).measure(ctx, seeds, repeats, repeatsInCalm, corrections, depthInStorm, depthInCalm, frozen)
}

func stormTable(ctx context.Context, seeds int) (report.Table, error) {
	table := report.Table{Head: []string{
		"Server, client", "Repeats", "published", "Corrections", "published",
		"Depth in storm", "in calm", "published", "Frozen", "published",
	}}
	for _, r := range stormRows {
		m, err := r.measure(ctx, seeds)
		if err != nil {
			return table, err
		}
		table.Rows = append(table.Rows, []string{
			r.name, m[repeats].format(0), r.published.repeats, m[corrections].format(0), r.published.corrections,
			m[depthInStorm].format(1), m[depthInCalm].format(1), r.published.depths, m[frozen].format(0), r.published.frozen,
		})
	}
	return table, nil
}
