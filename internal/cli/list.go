package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

func newListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list profiles|networks|formats|behaviours|metrics",
		Short: "Show what ships with loadbot",
		Args:  unknownCommand,
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		return badInput(errors.New("say what to list: profiles, networks, formats, behaviours or metrics"))
	}
	cmd.AddCommand(
		listing("profiles", "Profiles that can be run by name", a.listProfiles),
		listing("networks", "Networks that can be used by name", a.listNetworks),
		listing("formats", "Kinds of file that a network can be read from", a.listFormats),
		newListBehavioursCommand(a),
		listing("metrics", "Metrics that rules can name", a.listMetrics),
	)
	return cmd
}

func listing(plural, short string, list func() error) *cobra.Command {
	return &cobra.Command{
		Use:     plural,
		Aliases: []string{strings.TrimSuffix(plural, "s")},
		Short:   short,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return list() },
	}
}

// printList prints items as a JSON array, or as rows whose columns are parted by tabs.
func printList[T any](a *app, items []T, rows func(T) string) error {
	if a.json {
		return a.printJSON(items)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, item := range items {
		fmt.Fprintln(table, rows(item))
	}
	return table.Flush()
}

func (a *app) listProfiles() error {
	return printList(a, profiles.Shipped(), func(p profiles.Listing) string { return p.Name + "\t" + p.Summary })
}

type summarised struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func (s summarised) row() string { return s.Name + "\t" + s.Summary }

func (a *app) listNetworks() error {
	var entries []summarised
	for _, preset := range networks.Presets() {
		entries = append(entries, summarised{preset.Name, preset.Summary})
	}
	return printList(a, entries, summarised.row)
}

func (a *app) listFormats() error {
	var entries []summarised
	for name, summary := range recording.Formats {
		entries = append(entries, summarised{name, summary})
	}
	return printList(a, entries, summarised.row)
}

func (a *app) listMetrics() error {
	type entry struct {
		Name    string           `json:"name"`
		Kind    metric.Kind      `json:"kind"`
		Unit    metric.Unit      `json:"unit,omitempty"`
		Base    string           `json:"base,omitempty"`
		Worse   metric.Direction `json:"worse,omitempty"`
		Causes  []string         `json:"causes,omitempty"`
		Driver  string           `json:"driver,omitempty"`
		Summary string           `json:"summary"`
	}
	var entries []entry
	add := func(driver string, definitions []metric.Definition) {
		for _, d := range definitions {
			entries = append(entries, entry{d.Name, d.Kind, d.Unit, d.Base, d.Worse, d.Causes, driver, d.Help})
		}
	}
	add("", metric.Standard())
	for _, d := range a.drivers {
		add(d.Name(), ownMetrics(d))
	}
	return printList(a, entries, func(e entry) string {
		if e.Driver != "" {
			e.Summary += " (" + e.Driver + " only)"
		}
		what := map[metric.Kind]metric.Unit{metric.Counter: "counter", metric.Distribution: e.Unit, metric.Gauge: "gauge, " + e.Unit}[e.Kind]
		return fmt.Sprintf("%s\t%s\t%s", e.Name, what, e.Summary)
	})
}

// ownMetrics lists what a driver adds when it is given no options. For one that
// needs options, they are the profile's to declare.
func ownMetrics(d driver.Driver) []metric.Definition {
	p, err := profiles.Load(profiles.Request{})
	if err != nil {
		return nil
	}
	game, err := d.Prepare(p.Settings())
	if err != nil {
		return nil
	}
	return game.Metrics().Custom
}
