// Package loadbottest runs load tests from go test, in the manner of httptest.
//
// By default a run is on the virtual clock. A server or bots that are functions,
// as in package funcs, then run inside a testing/synctest bubble, where time
// moves only when every goroutine is blocked. A minute of play takes seconds,
// and a busy machine changes no figure.
//
// A test links only what it uses. A shipped driver needs a blank import of
// loadbottest/drivers, and a behaviour in another process one of loadbottest/plugins.
package loadbottest

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/loadbottest/internal/linked"
)

// Config says what to run.
type Config struct {
	// Driver takes the place of the profile's. It may be nil for one that ships with
	// loadbot, if the test imports loadbottest/drivers.
	Driver driver.Driver
	// Profile is a path, or the name of a shipped profile. Left out, every key has its default.
	Profile string
	// Settings are each KEY=VALUE, as for --set.
	Settings []string
	// Thresholds are rules beside the profile's.
	Thresholds []string
	// Seeds, above 1, has Run pool so many runs, as --seeds does. Compare needs that to see the noise.
	Seeds int
	// RealClock takes the place of the profile's clock. Targets, plugin
	// processes and figures such as tick_time need it.
	RealClock bool
	// Out, unless empty, is a folder for the usual files, such as t.ArtifactDir().
	Out string
}

// A Result is a run's figures.
type Result struct {
	t      *testing.T
	result *result.Result
}

// Run runs a profile and logs its summary. A verdict other than pass fails the
// test, and an error in the profile ends it.
func Run(t *testing.T, config Config) *Result {
	t.Helper()
	base, runner := config.prepare(t)
	res, err := config.play(t, runner, base.Seed)
	if res == nil {
		t.Fatalf("loadbot: %v", err)
	}
	if err != nil {
		t.Errorf("loadbot: %v", err)
	}
	config.save(t, report.Files(res, shell.Absolute(filepath.Join(config.Out, result.FileName))))
	conclude(t, res.Verdict, report.Summary(res, report.Options{}))
	return &Result{t, res}
}

func (c Config) play(t *testing.T, runner *trial.Runner, seed uint64) (res *result.Result, err error) {
	t.Helper()
	if c.Seeds < 0 || c.Seeds > trial.PoolMax {
		return nil, fmt.Errorf("Config.Seeds must be from 0 to %d", trial.PoolMax)
	}
	if c.Seeds > 1 {
		return runner.Pool(t.Context(), finding.Seeds{First: seed, Count: c.Seeds}, func(int, int) {})
	}
	err = runner.Each(t.Context(), []trial.Trial{{Seed: seed}}, func(_ int, r *result.Result, err error) error {
		res = r
		return err
	})
	return res, err
}

// Value returns a figure such as "input_queue_delay{group=home}.p99", in its
// metric's unit. One that is unknown or has no samples ends the test.
func (r *Result) Value(figure string) float64 {
	r.t.Helper()
	value, err := rule.Value(r.result, figure)
	if err != nil {
		r.t.Fatalf("loadbot: %v", err)
	}
	return value
}

// check ends the test on an error.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("loadbot: %v", err)
	}
}

func conclude(t *testing.T, verdict result.Verdict, summary string) {
	t.Helper()
	t.Log("\n" + summary)
	if verdict != result.Pass {
		t.Fail()
	}
}

func (c Config) save(t *testing.T, files []report.File) {
	t.Helper()
	if c.Out == "" {
		return
	}
	err := report.Prepare(c.Out)
	if err == nil {
		err = report.Save(c.Out, files...)
	}
	if err != nil {
		t.Errorf("loadbot: Config.Out: %v", err)
	}
}

func (c Config) load(t *testing.T) (*profiles.Profile, []driver.Driver) {
	t.Helper()
	request, all := profiles.Request{Name: c.Profile}, slices.Clone(linked.Drivers)
	if c.Profile == "" {
		request.Name, request.Stdin = "-", strings.NewReader("{}")
	}
	for i, setting := range c.Settings {
		request.Overrides = append(request.Overrides, profiles.Override{Setting: setting, Source: fmt.Sprintf("Config.Settings[%d]", i)})
	}
	for i, text := range c.Thresholds {
		request.Thresholds = append(request.Thresholds, profiles.Threshold{Rule: text, Pos: config.Pos{Source: fmt.Sprintf("Config.Thresholds[%d]", i)}})
	}
	clock := profiles.Override{Setting: "clock=virtual", Source: "a Config without RealClock"}
	if c.RealClock {
		clock = profiles.Override{Setting: "clock=real", Source: "Config.RealClock"}
	}
	request.Overrides = append(request.Overrides, clock)
	if c.Driver != nil {
		request.Overrides = append(request.Overrides, profiles.Override{Setting: "driver=" + c.Driver.Name(), Source: "Config.Driver"})
		all = slices.Insert(all, 0, driver.Driver(inBubble{c.Driver}))
	}
	base, err := profiles.Load(request)
	check(t, err)
	return base, all
}

func (c Config) prepare(t *testing.T) (*profiles.Profile, *trial.Runner) {
	t.Helper()
	base, all := c.load(t)
	// Labels cost a little in every tick, and only a CPU profile shows them.
	profiled := flag.Lookup("test.cpuprofile")
	runner := trial.Over(base, all, run.Options{Record: c.Out != "", Profiler: probe.New(profiled != nil && profiled.Value.String() != "", nil)})
	prepare := runner.Prepare
	runner.Prepare = func(tr trial.Trial) (trial.Test, error) {
		test, err := prepare(tr)
		if checked, ok := test.(interface{ Lineup() *participant.Lineup }); ok && checked.Lineup().Bubble {
			test = bubbledTest{test, t}
		}
		return test, err
	}
	return base, runner
}
