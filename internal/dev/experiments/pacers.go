package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/report"
)

// A duel is one experiment under the default decay pacer, and under the adaptive one.
type duel struct{ decay, adaptive map[string]spread }

func (e experiment) duel(ctx context.Context, seeds int) (d duel, err error) {
	if d.decay, err = e.measure(ctx, seeds, repeats, corrections, depth); err != nil {
		return d, err
	}
	d.adaptive, err = e.with("client.pacer=adaptive").measure(ctx, seeds, repeats, corrections, depth)
	return d, err
}

var pacerExperiments = []experiment{{"storm", []string{"client.start_lead=true"}}, {profile: "spikes"}, {profile: "steady"}}

// tabledNetworks leaves out the presets on which neither pacer has anything to do.
var tabledNetworks = []string{"wifi", "congested", "4g", "5g", "broadband", "intercontinental", "satellite", "bad"}

// pacersTable has a row for each profile, and for the bots of steady on each network.
func pacersTable(ctx context.Context, seeds int, profiles []experiment, networks []string) (string, error) {
	var names []string
	for _, t := range profiles {
		names = append(names, t.profile)
	}
	names, trials := append(names, networks...), slices.Clone(profiles)
	for _, network := range networks {
		trials = append(trials, experiment{"steady", []string{"network=" + network}})
	}
	table := report.Table{Head: []string{"On", "Repeats", "Corrections", "Mean depth"}}
	for i, t := range trials {
		d, err := t.duel(ctx, seeds)
		if err != nil {
			return "", err
		}
		both := func(figure string, decimals int) string {
			return fmt.Sprintf("%.*f, %.*f", decimals, d.decay[figure].mean(), decimals, d.adaptive[figure].mean())
		}
		table.Rows = append(table.Rows, []string{names[i], both(repeats, 1), both(corrections, 1), both(depth, 2)})
	}
	return table.Markdown(), nil
}
