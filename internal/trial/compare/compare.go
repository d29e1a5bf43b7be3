// Package compare sets two results side by side, and finds the regressions:
// changes for the worse that are too large to tolerate and too steady to be noise.
package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// Format is the version of the JSON form of a Comparison.
const Format = 1

// A Comparison holds all that any report of two results needs.
type Comparison struct {
	Format  int            `json:"format"`
	Verdict result.Verdict `json:"verdict"`
	// Tolerance is a share of the old value.
	Tolerance float64 `json:"tolerance"`
	Old       Side    `json:"old"`
	New       Side    `json:"new"`
	// Changes are the figures that decide the verdict.
	Changes []Change `json:"changes"`
	// Others are shown beside them, and are never a regression.
	Others   []Change        `json:"others"`
	Settings []result.Change `json:"settings"`
	Warnings []string        `json:"warnings,omitempty"`
}

// A Side describes one of the two results.
type Side struct {
	Name    string         `json:"name"`
	Version string         `json:"version"`
	Verdict result.Verdict `json:"verdict"`
	Digest  string         `json:"digest,omitempty"`
	Runs    int            `json:"runs"`
	Labels  result.Labels  `json:"labels,omitempty"`
}

// An Input is a result, and what to call it.
type Input struct {
	Name string
	*result.Result
}

// Options say what counts as a regression.
type Options struct {
	// Figures replaces the default ones.
	Figures   []string
	Tolerance float64
}

// Results compares two results. Any error is a fault of the input.
func Results(old, current Input, options Options) (*Comparison, error) {
	if err := errors.Join(old.check(), current.check()); err != nil {
		return nil, err
	}
	pair := pair{old, current}
	c := &Comparison{
		Format: Format, Verdict: result.Pass, Tolerance: options.Tolerance,
		Old: old.side(), New: current.side(), Others: []Change{}, Settings: pair.settings(),
	}
	gated, err := c.chooseFigures(pair, options.Figures)
	if err != nil {
		return nil, err
	}
	family := pair.family(gated)
	for _, f := range gated {
		change, err := pair.change(f, family, options.Tolerance)
		if err != nil {
			return nil, err
		}
		if change.Regression = change.Outcome == Worse; change.Regression {
			c.Verdict = result.Fail
		}
		c.Changes = append(c.Changes, change)
	}
	for _, name := range namesOf(slices.Concat(result.Gated(old.Result, current.Result), result.Compared(old.Result, current.Result))) {
		if f, err := pair.parseFigure(name); err == nil && !slices.Contains(gated, f) {
			if change, err := pair.change(f, family, options.Tolerance); err == nil {
				c.Others = append(c.Others, change)
			}
		}
	}
	c.warn(pair)
	c.doubtTester(pair)
	return c, nil
}

func (in Input) check() error {
	switch {
	case len(in.Steering) > 0:
		return fmt.Errorf("%s was steered (at %s, %s), so it is not the run that its profile describes: run it again without steering", in.Name, in.Steering[0].At, in.Steering[0])
	case in.Partial:
		return fmt.Errorf("%s is partial, as its run was stopped early: run it again to the end", in.Name)
	case in.Shard != nil && in.Shard.Count > 1:
		return fmt.Errorf("%s is one shard of %d: merge them all with `loadbot report` first", in.Name, in.Shard.Count)
	case in.Verdict == result.Invalid:
		why := ""
		if len(in.Reasons) > 0 {
			why = " (" + units.Printable(in.Reasons[0].Text) + ")"
		}
		return fmt.Errorf("%s is invalid, so it proves nothing%s: mend that and run it again", in.Name, why)
	}
	return nil
}

func (in Input) side() Side {
	return Side{Name: in.Name, Version: in.Version, Verdict: in.Verdict, Digest: in.Digest, Runs: in.Runs(), Labels: in.Labels}
}

// settings leaves out a group's change that only follows the top level's,
// since a resolved profile spells out every group.
func (p pair) settings() []result.Change {
	changes := result.ProfileChanges(p.old.Result, p.current.Result)
	isChange := map[result.Change]bool{}
	for _, change := range changes {
		isChange[change] = true
	}
	return slices.DeleteFunc(append([]result.Change{}, changes...), func(change result.Change) bool {
		parts := strings.SplitN(change.Key, ".", 3)
		change.Key = parts[len(parts)-1]
		return len(parts) == 3 && parts[0] == "groups" && isChange[change]
	})
}

func namesOf(figures []result.Figure) (names []string) {
	for _, f := range figures {
		names = append(names, f.String())
	}
	return names
}

// defaultFigures passes over one that the game does not have, or the old release did not measure, but never one that only one result has lost.
func (c *Comparison) defaultFigures(p pair) (names []string) {
	for _, f := range result.Gated(p.old.Result, p.current.Result) {
		declared := p.old.Metrics[f.Metric] != nil
		switch inOld, inNew := p.old.measures(f), p.current.measures(f); {
		case !declared && inNew && (p.old.Version != p.current.Version || isFromWire(f)):
			c.Warnings = append(c.Warnings, fmt.Sprintf("only the new result measures %s, so it is not gated: make the baseline again", f))
		case inOld || inNew:
			names = append(names, f.String())
		case declared:
			c.Warnings = append(c.Warnings, fmt.Sprintf("neither result measures %s, so it is not gated", f))
		}
	}
	return names
}

// isFromWire tells the metrics that an earlier build lacks, even if it has the same version.
func isFromWire(f result.Figure) bool {
	return slices.ContainsFunc(metric.Wire, func(id metric.ID) bool { return result.NameOf(id) == f.Metric })
}

// family counts the figures that could raise a false alarm. One that is the same in every run cannot.
func (p pair) family(figures []result.Figure) (n int) {
	for _, f := range figures {
		if values := stats.Known(slices.Concat(p.old.BySeed(f), p.current.BySeed(f))); len(slices.Compact(values)) > 1 {
			n++
		}
	}
	return max(n, 1)
}

func (in Input) measures(f result.Figure) bool {
	_, ok := in.Lookup(f)
	return ok && in.Run.Lacks(f) == ""
}

func (c *Comparison) chooseFigures(p pair, asked []string) ([]result.Figure, error) {
	if len(asked) == 0 {
		asked = c.defaultFigures(p)
	}
	if len(asked) == 0 {
		return nil, fmt.Errorf("neither result measures %s: choose what to compare with --figure", units.Or(namesOf(result.Gated(p.old.Result, p.current.Result))))
	}
	var figures []result.Figure
	for _, text := range asked {
		f, err := p.parseFigure(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(figures, f) {
			figures = append(figures, f)
		}
	}
	return figures, nil
}

// doubtTester withholds a verdict that a tester near its limit may have caused.
// It makes figures worse: in the new result that looks like a regression, and in the old it hides one.
func (c *Comparison) doubtTester(p pair) {
	verdict := c.Verdict
	for i, in := range []Input{p.old, p.current} {
		if !in.Distorted && in.Ratio(metric.FramesLate) <= result.DistortingLateFrames {
			continue
		}
		warning := fmt.Sprintf("over %s of the frames of %s began late, which makes its figures worse", result.Quantity(result.DistortingLateFrames, result.Share), in.Name)
		if verdict == []result.Verdict{result.Pass, result.Fail}[i] {
			c.Verdict = result.Invalid
			warning += ", so this proves nothing: run it again with fewer bots, or on a quieter machine"
		}
		c.Warnings = append(c.Warnings, warning)
	}
}

func (c *Comparison) warn(p pair) {
	warn := func(format string, args ...any) { c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...)) }
	runs := min(c.Old.Runs, c.New.Runs)
	if max(c.Old.Runs, c.New.Runs) < seedsToShowNoise {
		warn("one or two seeds do not show the noise, so a count is only held against chance, and for the rest the tolerance alone decides; `loadbot run --seeds 20` shows it")
	} else if slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Outcome == Noise }) {
		warn("a change beyond the tolerance may be only noise: more than %d seeds a side would tell", runs)
	}
	if p.old.Run.Clock != p.current.Run.Clock {
		warn("the old result is from the %s clock, and the new one from the %s clock", p.old.Run.Clock, p.current.Run.Clock)
	}
	if c.Old.Version != c.New.Version {
		warn("the old result is from loadbot %s, and the new one from %s", c.Old.Version, c.New.Version)
	}
	if c.New.Verdict == result.Fail {
		warn("the new run's own verdict is fail, which this comparison does not judge")
	}
}
