// Package drivertest runs a driver through the whole tester, for its tests.
package drivertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// Prepare checks a profile file, or with "" the defaults, after applying
// settings as --set does.
func Prepare(d driver.Driver, file string, settings ...string) (*run.Test, error) {
	p, err := profiles.Parse([]byte(`{"driver": "`+d.Name()+`"}`), "")
	if file != "" {
		p, err = profiles.Load(profiles.Request{Name: file})
	}
	if err != nil {
		return nil, err
	}
	if p, err = p.With(settings...); err != nil {
		return nil, err
	}
	if with, ok := d.(WithStarter); ok {
		return run.Prepare(p, []driver.Driver{with.Driver, with.Starter})
	}
	return run.Prepare(p, []driver.Driver{d})
}

// WithStarter is a driver, and another that starts its options.server.
type WithStarter struct {
	driver.Driver
	Starter driver.Driver
}

// A Result is a run's result, with checks that fail the test.
type Result struct {
	*result.Result
	tb testing.TB
}

// Run runs what Prepare returns, and ends the test if it gives no result.
func Run(tb testing.TB, d driver.Driver, file string, settings ...string) Result {
	tb.Helper()
	test, err := Prepare(d, file, settings...)
	if err != nil {
		tb.Fatal(err)
	}
	r, err := test.Run(tb.Context(), run.Options{})
	if r == nil {
		tb.Fatal(err)
	} else {
		tb.Logf("verdict %s %q, notes %q, error %v", r.Verdict, r.Reasons, r.Notes, err)
	}
	return Result{r, tb}
}

// Figure returns a figure with all of its samples, however busy the machine was. It ends the test if it has no samples.
func (r Result) Figure(name string) float64 {
	r.tb.Helper()
	value, err := rule.Value(r.WithLeftOut(), name)
	if err != nil {
		r.tb.Fatal(err)
	}
	r.tb.Logf("%s is %v", name, value)
	return value
}

// Want checks that a figure lies within bounds.
func (r Result) Want(figure string, least, most float64) {
	r.tb.Helper()
	if value := r.Figure(figure); value < least || value > most {
		r.tb.Errorf("%s must be from %v to %v", figure, least, most)
	}
}

// WantNote checks that a note contains text.
func (r Result) WantNote(text string) {
	r.tb.Helper()
	if !slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, text) }) {
		r.tb.Errorf("no note says %q", text)
	}
}
