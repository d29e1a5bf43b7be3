package main

import (
	"context"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/netem"
)

// A duel is one trial under the default decay pacer, and under the adaptive one.
type duel struct{ decay, adaptive map[string]spread }

func (t trial) duel(ctx context.Context, seeds int) (d duel, err error) {
	if d.decay, err = t.measure(ctx, seeds, repeats, corrections, depth); err != nil {
		return d, err
	}
	d.adaptive, err = t.with("client.pacer=adaptive").measure(ctx, seeds, repeats, corrections, depth)
	return d, err
}

var pacerTrials = []trial{{"storm", []string{"client.start_lead=true"}}, {profile: "spikes"}, {profile: "steady"}}

func pacersTable(ctx context.Context, seeds int) (report.Table, error) {
	var names []string
	for _, t := range pacerTrials {
		names = append(names, t.profile)
	}
	return duelTable(ctx, seeds, "Profile", names, pacerTrials)
}

// networksTable puts the bots of steady on other networks.
func networksTable(ctx context.Context, seeds int, networks []string) (report.Table, error) {
	if len(networks) == 0 {
		for _, preset := range netem.Presets() {
			networks = append(networks, preset.Name)
		}
	}
	var trials []trial
	for _, network := range networks {
		trials = append(trials, trial{"steady", []string{"network=" + network}})
	}
	return duelTable(ctx, seeds, "Network", networks, trials)
}

func duelTable(ctx context.Context, seeds int, label string, names []string, trials []trial) (report.Table, error) {
	table := report.Table{Head: []string{
		label, "Repeats: decay", "adaptive", "Corrections: decay", "adaptive", "Mean depth: decay", "adaptive",
	}}
	for i, t := range trials {
		d, err := t.duel(ctx, seeds)
		if err != nil {
			return table, err
		}
		cells := []string{names[i]}
		for _, column := range []struct{ figure, format string }{{repeats, "%.1f"}, {corrections, "%.1f"}, {depth, "%.2f"}} {
			cells = append(cells,
				fmt.Sprintf(column.format, d.decay[column.figure].mean()), fmt.Sprintf(column.format, d.adaptive[column.figure].mean()))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table, nil
}
