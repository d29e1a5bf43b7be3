//go:build long

package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

// A command is what --help prints with --json.
type command struct {
	Command  string
	Aliases  []string
	Flags    []struct{ Name, Short, Type, Default string }
	Commands []command
}

func (c command) lines() []string {
	lines := []string{c.Command + ": is a command"}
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

func describeFlags(t *testing.T) string {
	t.Helper()
	var out bytes.Buffer
	if code := cli.Run(t.Context(), []string{"--help", "--json"}, cli.Streams{Out: &out, Err: t.Output()}, drivers.Shipped()); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	var root command
	must(t, json.Unmarshal(out.Bytes(), &root))
	return strings.Join(slices.Sorted(slices.Values(root.lines())), "\n") + "\n"
}

func brokenFlags(_ *testing.T, released, current string) (broken []string) {
	lines := strings.Split(current, "\n")
	for line := range strings.Lines(released) {
		if line = strings.TrimSpace(line); !slices.Contains(lines, line) {
			broken = append(broken, "gone or changed: "+line)
		}
	}
	return broken
}

func TestFlagsMayOnlyBeAdded(t *testing.T) {
	const released = "run: --a int = 1\r\nrun: --b int = 1\r\nrun: --c int = 1\r\n"
	got := brokenFlags(t, released, "run: --a int = 1\nrun: --b int = 10\nrun: --d int = 1\n")
	if want := []string{"gone or changed: run: --b int = 1", "gone or changed: run: --c int = 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
