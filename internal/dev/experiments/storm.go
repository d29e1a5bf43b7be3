package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/loadbot-project/loadbot/internal/report"
)

// The figures of the tables.
const (
	repeats      = "inputs_repeated.count"
	corrections  = "corrections.count"
	depth        = "input_queue_depth.mean"
	depthInStorm = "input_queue_depth{phase=storm}.mean"
	depthInCalm  = "input_queue_depth{phase=calm}.mean"
	frozen       = "frozen_ticks{phase=moving}.count"
)

// storm counts frozen ticks over the span that the published figure covers.
var storm = experiment{"storm", []string{"phases.moving={from: 1s, until: 28s}"}}

// A stormRow is one line of the published table, which gives single runs.
type stormRow struct {
	name string
	// published has a figure for each of stormColumns, or "" where there is none.
	published [4]string
	settings  []string
}

var stormColumns = [...]struct {
	head, figure string
	decimals     int
}{{"Repeats", repeats, 0}, {"Corrections", corrections, 0}, {"Depth in storm", depthInStorm, 1}, {"Depth in calm", depthInCalm, 1}}

var stormRows = []stormRow{
	{"wait, fixed", [4]string{"0", "0", "0.6", "0.4"}, []string{"server.starved=wait", "client.pacer=fixed"}},
	{"repeat, fixed", [4]string{"3441", "291", "0.1", "0.2"}, []string{"client.pacer=fixed"}},
	{"dilation 1%", [4]string{"345", "37", "3.1", "1.1"}, []string{"client.max_dilation=1%"}},
	{"dilation 2%", [4]string{"246", "34", "3.0", "1.1"}, []string{"client.max_dilation=2%"}},
	{"dilation 5%", [4]string{"211", "33", "3.2", "2.1"}, nil},
	{"dilation 10%", [4]string{"250", "35", "3.3", "2.8"}, []string{"client.max_dilation=10%"}},
	{"dilation 20%", [4]string{"395", "56", "4.5", "4.0"}, []string{"client.max_dilation=20%"}},
	{"5%, decay 1", [4]string{"159", "18", "", "2.8"}, []string{"client.buffer_decay=1"}},
	{"5%, decay 4", [4]string{"268", "48", "", "1.5"}, []string{"client.buffer_decay=4"}},
}

// publishedFrozen is of the waiting server. No other freezes players.
const publishedFrozen = "930"

func (r stormRow) measure(ctx context.Context, seeds int) (map[string]spread, error) {
	return storm.with(r.settings...).measure(ctx, seeds, repeats, corrections, depthInStorm, depthInCalm, frozen)
}

// stormTable ends with a line for each row that has frozen ticks.
func stormTable(ctx context.Context, seeds int) (string, error) {
	table, freezes := report.Table{Head: []string{"Server, client"}}, ""
	for _, column := range stormColumns {
		table.Head = append(table.Head, column.head)
	}
	for _, r := range stormRows {
		m, err := r.measure(ctx, seeds)
		if err != nil {
			return "", err
		}
		cells := []string{r.name}
		for i, column := range stormColumns {
			cells = append(cells, m[column.figure].format(column.decimals, r.published[i]))
		}
		table.Rows = append(table.Rows, cells)
		if m[frozen].mean() > 0 {
			freezes += fmt.Sprintf("\nFrozen ticks with %s: %s\n", r.name, m[frozen].format(0, publishedFrozen))
		}
	}
	// These brackets make no link, so the page has them bare.
	return strings.ReplaceAll(table.Markdown(), `\`, "") + freezes, nil
}
