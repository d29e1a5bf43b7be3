//go:build long && linux

package kits

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

// A line is one that a kit prints. A value that is no number is nil.
type line struct {
	Metric, Cause, Peer, Connect string
	Values                       []*float64
	Bot, Joined, Left            *int
	View                         *view
	Track                        *track
}

type track struct {
	Position, From [3]float64
	Ago            float64
	Others         []struct{ ID int }
}

type view struct {
	Self   entity
	Others []entity
	Events []event
}

type entity struct {
	ID       uint32
	Position [3]float64
	Alive    *bool
	Stats    map[string]float64
}

type event struct {
	Kind  string
	Other uint32
	Value float64
}

// A game is a running program, to which the test speaks as loadbot does.
type game struct {
	t *testing.T
	// ctx ends a program that takes too long.
	ctx    context.Context
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
	lines  []line
	errors strings.Builder
}

// A build is a program that uses a kit.
type build struct {
	dir     string
	command []string
	// release is the command of a release build, if the test has one.
	release []string
}

func (b build) start(t *testing.T, env ...string) *game {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	g := &game{t: t, ctx: ctx, cmd: exec.CommandContext(ctx, b.command[0], b.command[1:]...)}
	g.cmd.Dir, g.cmd.Env, g.cmd.Stderr, g.cmd.WaitDelay = b.dir, append(child.Env(), env...), &g.errors, time.Second
	var err error
	if g.input, err = g.cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	output, err := g.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := g.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.cmd.Wait() }) // for a test that ends early
	g.output = bufio.NewScanner(output)
	return g
}

func (g *game) tell(format string, values ...any) { fmt.Fprintf(g.input, format+"\n", values...) }

// read takes the kit's next line, and passes over the engine's own.
func (g *game) read() bool {
	for g.output.Scan() {
		if text := g.output.Text(); strings.HasPrefix(text, "{") {
			var l line
			if err := json.Unmarshal([]byte(text), &l); err != nil {
				g.t.Fatalf("%v: %s", err, text)
			}
			g.lines = append(g.lines, l)
			return true
		}
	}
	return false
}

func (g *game) await(what string, has func() bool) {
	g.t.Helper()
	for !has() {
		if !g.read() {
			err := g.cmd.Wait()
			g.t.Fatalf("it ended (%v) before %s: %s", err, what, g.errors.String())
		}
	}
}

// finish reads until the program ends, and tells how it did.
func (g *game) finish() error {
	for g.read() {
	}
	return g.cmd.Wait()
}

func (g *game) matching(match func(line) bool) []line {
	return slices.DeleteFunc(slices.Clone(g.lines), func(l line) bool { return !match(l) })
}

func is(number *int, bot int) bool { return number != nil && *number == bot }

func (g *game) samples(bot int, metric string) []line {
	return g.matching(func(l line) bool { return is(l.Bot, bot) && l.Metric == metric })
}

func (g *game) views(bot int) []line {
	return g.matching(func(l line) bool { return is(l.Bot, bot) && l.View != nil })
}

// story tells a bot's joins and leavings in order.
func (g *game) story(bot int) string {
	var words []string
	for _, l := range g.lines {
		switch {
		case is(l.Joined, bot):
			words = append(words, "joined")
		case is(l.Left, bot):
			words = append(words, "left")
		}
	}
	return strings.Join(words, " ")
}

func (g *game) awaitStory(bot int, want string) {
	g.t.Helper()
	g.await(fmt.Sprintf("bot %d had %s", bot, want), func() bool { return g.story(bot) == want })
}

// awaitSum waits for a metric's values to add up to want, and fails if they go beyond.
func (g *game) awaitSum(bot int, metric string, want float64) {
	g.t.Helper()
	g.await(fmt.Sprintf("bot %d's %s came to %v", bot, metric, want), func() bool { return sum(g.samples(bot, metric)) >= want })
	if got := sum(g.samples(bot, metric)); got != want {
		g.t.Errorf("bot %d's %s came to %v, want %v", bot, metric, got, want)
	}
}

// sum leaves out the lines that loadbot would reject.
func sum(lines []line) (total float64) {
	for _, l := range lines {
		if !slices.Contains(l.Values, nil) {
			for _, value := range l.Values {
				total += *value
			}
		}
	}
	return total
}
