//go:build long

package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

// A command is what --help prints with --json.
type command struct {
	Command, Usage string
	Aliases        []string
	Flags          []struct{ Name, Short, Type, Default string }
	Commands       []command
}

func (c command) lines() []string {
	lines := []string{fmt.Sprintf("%s: usage %s", c.Command, c.Usage)}
	for _, alias := range c.Aliases {
		lines = append(lines, fmt.Sprintf("%s: alias %s", c.Command, alias))
	}
	for _, f := range c.Flags {
		lines = append(lines, fmt.Sprintf("%s: --%s %s = %q", c.Command, f.Name, f.Type, f.Default))
		if f.Short != "" {
			lines = append(lines, fmt.Sprintf("%s: -%s is --%s", c.Command, f.Short, f.Name))
		}
	}
	for _, sub := range c.Commands {
		lines = append(lines, sub.lines()...)
	}
	return lines
}

func TestFlagsAreRecorded(t *testing.T) {
	var out bytes.Buffer
	if code := cli.Run(t.Context(), []string{"--help", "--json"}, cli.Streams{Out: &out, Err: t.Output()}, drivers.Shipped()); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	var root command
	if err := json.Unmarshal(out.Bytes(), &root); err != nil {
		t.Fatal(err)
	}
	assertRecorded(t, "flags.txt", root.lines())
}
