package rule

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// A Vocabulary holds the names that the figures of one run may use.
type Vocabulary struct {
	result *result.Result
	// AnyTarget, unless nil, lets a figure select a target that the run has yet to
	// find, and has the metrics that will be kept for it.
	AnyTarget *result.Figures
	// AnyKind names the metrics whose kinds only the run will show, so that any statistic may be theirs.
	AnyKind []string
}

// For returns the vocabulary of a result, which may have no samples yet.
func For(r *result.Result) *Vocabulary { return &Vocabulary{result: r} }

// ServerFigures is that of the vocabulary's result.
func (v *Vocabulary) ServerFigures() []result.Figure { return v.result.ServerFigures() }

// Value returns the figure of r that text names.
func Value(r *result.Result, text string) (float64, error) {
	f, err := For(r).ParseFigure(text)
	if err != nil {
		return 0, err
	}
	value, ok := r.Lookup(f)
	if !ok {
		return 0, fmt.Errorf("%s has no samples", f)
	}
	return value, nil
}

// ParseFigure reads a figure, and checks that the run can measure it.
func (v *Vocabulary) ParseFigure(text string) (result.Figure, error) {
	f, rest, err := cutFigure(text)
	if err == nil {
		err = v.check(&f)
	}
	if err == nil && rest != "" {
		err = fmt.Errorf("%s follows it: write %s alone", units.Quote(rest), f)
	}
	if err == nil && f.Window != "" {
		f.Worse = ""
		if kept := v.result.Window(f); kept != nil {
			f.Worse = kept.Worse
		} else {
			err = fmt.Errorf("a run keeps a window only for its rules: add a threshold on %s", f)
		}
	}
	if err != nil {
		return result.Figure{}, fmt.Errorf("figure %s: %w", units.Quote(text), err)
	}
	return f, nil
}

// check puts the figure's words in their proper spelling, and gives it its
// unit and direction.
func (v *Vocabulary) check(f *result.Figure) error {
	d, err := v.findMetric(f.Metric)
	if err != nil {
		return err
	}
	if slices.Contains(v.AnyKind, d.Name) {
		d = withStat(*d, spell(f.Stat))
	}
	f.Metric, f.Worse = d.Name, d.Worse
	if err := v.checkSelectors(f, d); err != nil {
		return err
	}
	if err := checkStat(f, d); err != nil {
		return err
	}
	f.Unit = result.UnitOf(d, f.Stat)
	if f.Stat == result.Count && d.Kind == metric.Distribution {
		f.Worse = ""
	}
	return v.checkWindow(f)
}

func (v *Vocabulary) findMetric(word string) (*metric.Definition, error) {
	names := slices.Sorted(maps.Keys(v.result.Metrics))
	if name, ok := match(word, names); ok {
		return v.result.Metrics[name].Definition, nil
	}
	for _, d := range metric.Standard() {
		switch {
		case units.Fold(d.Name) != units.Fold(word):
		case d.RealClock && v.result.Run.Clock == clock.Virtual:
			return nil, fmt.Errorf("%s is not measured on the virtual clock: use --clock real, or leave it out", d.Name)
		default:
			return nil, fmt.Errorf("%s is not measured in this run, with its driver and settings: leave it out", d.Name)
		}
	}
	if nearest, ok := units.Nearest(word, names); ok {
		return nil, fmt.Errorf("unknown metric %s: did you mean %q?", units.Quote(word), nearest)
	}
	return nil, fmt.Errorf("unknown metric %s: `loadbot list metrics` shows them all", units.Quote(word))
}

// match prefers the exact name, since users' own names may differ in case alone.
func match(word string, known []string) (string, bool) {
	if slices.Contains(known, word) {
		return word, true
	}
	return units.Match(word, known)
}

func (v *Vocabulary) checkSelectors(f *result.Figure, d *metric.Definition) error {
	label := cmp.Or(d.Label, "cause")
	if typed := cmp.Or(f.Label, "cause"); f.Cause != "" && typed != label {
		return unknownSelector(typed, result.Figure{Label: d.Label})
	}
	f.Cause = aggregate.CleanCause(f.Cause)
	choose := func(kind string, value *string, known []string, none string) error {
		if *value == "" {
			return nil
		}
		name, ok := match(*value, known)
		switch {
		// Addresses that differ by a hyphen are different servers.
		case ok && (kind != "target" || strings.EqualFold(name, *value)):
			*value = name
			return nil
		case kind == label && d.OpenCauses, kind == "target" && v.AnyTarget != nil:
			return nil
		case len(known) == 0:
			return fmt.Errorf("%s: leave out %s=", none, kind)
		}
		return fmt.Errorf("unknown %s %s: %s", kind, units.Quote(*value), units.Suggest(*value, known))
	}
	for _, err := range []error{
		choose("group", &f.Group, v.result.Run.Groups, "the run has no groups"),
		choose("phase", &f.Phase, slices.Sorted(maps.Keys(v.result.Phases)), "the profile has no phases"),
		choose(label, &f.Cause, d.Causes, d.Name+" is not split by cause"),
		choose("target", &f.Target, slices.Sorted(maps.Keys(v.result.Targets)), "the run has no target"),
	} {
		if err != nil {
			return err
		}
	}
	switch target := cmp.Or(v.result.Targets[f.Target], v.AnyTarget); {
	case f.Target == "":
	case f.Group != "" || f.Phase != "":
		return errors.New("a target's figures are not split further: select the target alone, or leave it out")
	case target.Metrics[d.Name] == nil:
		kept := slices.DeleteFunc(target.Metrics.Names(), func(name string) bool { return v.result.Metrics[name].Kind == metric.Counter })
		return fmt.Errorf("%s is not kept for each target: choose %s", d.Name, units.Or(append(kept, "any counter")))
	}
	return nil
}

// otherSpellings holds the names that k6 and others give to our statistics.
var otherSpellings = map[string]result.Stat{"avg": result.Mean, "average": result.Mean, "med": result.P50, "median": result.P50, "p99.9": result.P999, "p100": result.Max}

func spell(typed result.Stat) result.Stat {
	word := strings.NewReplacer("(", "", ")", "").Replace(strings.ToLower(string(typed)))
	return cmp.Or(otherSpellings[word], result.Stat(word))
}

// withStat gives a metric a kind that has the statistic: its own, if that does or if none does.
func withStat(d metric.Definition, stat result.Stat) *metric.Definition {
	other := d
	for _, other.Kind = range append([]metric.Kind{d.Kind}, result.Kinds...) {
		if slices.Contains(result.StatsOf(&other), stat) {
			return &other
		}
	}
	return &d
}

func checkStat(f *result.Figure, d *metric.Definition) error {
	typed := string(f.Stat)
	f.Stat = spell(f.Stat)
	var known []string
	for _, stat := range result.StatsOf(d) {
		if stat != result.Rate || !result.CountsBots(d.Name) {
			known = append(known, string(stat))
		}
	}
	switch {
	case slices.Contains(known, string(f.Stat)):
		return nil
	case f.Stat == result.Rate && result.CountsBots(d.Name):
		return fmt.Errorf("rate is a count per bot per second, which says nothing of bots themselves: write %s", inPlaceOfRate(*f, d))
	case typed == "":
		return fmt.Errorf("%s needs a statistic after a dot: choose from %s", d.Name, units.Or(known))
	case d.Name == result.NameOf(metric.Corrections) && result.IsPercentile(f.Stat):
		return fmt.Errorf("corrections is a counter: for the unluckiest bots, write correction_rate.%s", f.Stat)
	}
	return fmt.Errorf("%s is a %s with no %s: choose from %s", d.Name, d.Kind, units.Quote(typed), units.Or(known))
}

// inPlaceOfRate returns what a user of k6, where a rate is a share, has in mind.
func inPlaceOfRate(f result.Figure, d *metric.Definition) result.Figure {
	f.Stat = result.Ratio
	if d.Base == "" {
		f.Stat = result.Count
	}
	return f
}
