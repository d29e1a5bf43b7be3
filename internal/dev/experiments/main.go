// Command experiments prints the tables of docs/arena/experiments.md and
// docs/arena/pacers.md. Each figure comes from whole runs of a shipped profile.
//
//	go run ./internal/dev/experiments [-seeds N] storm|pacers|networks [NETWORK...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/loadbot-project/loadbot/internal/report"
)

func main() {
	seeds := flag.Int("seeds", 0, "how many seeds to run (200 for storm, else 50)")
	flag.Parse()
	table, err := tabulate(context.Background(), flag.Args(), *seeds)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(table.Markdown())
}

func tabulate(ctx context.Context, args []string, seeds int) (report.Table, error) {
	seedsOr := func(usual int) int {
		if seeds > 0 {
			return seeds
		}
		return usual
	}
	switch {
	case len(args) == 1 && args[0] == "storm":
		return stormTable(ctx, seedsOr(200))
	case len(args) == 1 && args[0] == "pacers":
		return pacersTable(ctx, seedsOr(50))
	case len(args) >= 1 && args[0] == "networks":
		return networksTable(ctx, seedsOr(50), args[1:])
	default:
		return report.Table{}, errors.New("name a table: storm, pacers, or networks with any networks in place of the presets")
	}
}
