// Command experiments prints the tables of docs/arena/experiments.md and
// docs/arena/pacers.md. Each figure comes from whole runs of a shipped profile.
//
//	go run ./internal/dev/experiments [-seeds N] storm|pacers|networks NETWORK...
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	seeds := flag.Uint("seeds", 0, "how many seeds to run (200 for storm, else 50)")
	flag.Parse()
	table, err := tabulate(context.Background(), flag.Args(), int(*seeds))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(table)
}

func tabulate(ctx context.Context, args []string, seeds int) (string, error) {
	switch {
	case len(args) == 1 && args[0] == "storm":
		return stormTable(ctx, cmp.Or(seeds, 200))
	case len(args) == 1 && args[0] == "pacers":
		return pacersTable(ctx, cmp.Or(seeds, 50), pacerExperiments, tabledNetworks)
	case len(args) > 1 && args[0] == "networks":
		return pacersTable(ctx, cmp.Or(seeds, 50), nil, args[1:])
	}
	return "", errors.New("name a table: storm, pacers, or networks with some networks")
}
