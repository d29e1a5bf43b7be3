package exec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Every pattern is tried on every line, so these bound the work.
const (
	maxPatterns     = 100
	maxPatternBytes = 2000
)

type patternOptions struct {
	Match  string  `key:"match" help:"a Go regular expression, whose groups value, cause, bot and peer fill the sample"`
	Metric string  `key:"metric" help:"the metric that a matching line is a sample of"`
	Scale  float64 `key:"scale" help:"what the value is multiplied by, to be in the metric's unit"`
}

// presets hold what engines print for a correction. Quake's unit is about an inch, and Unreal's is a centimetre.
var presets = map[string][]patternOptions{
	"quake3": {
		{Match: `Prediction miss: `, Metric: "corrections"},
		{Match: `Prediction miss: (?P<value>[0-9.]+)`, Metric: "correction_distance", Scale: 0.0254},
	},
	"unreal": {
		// The engine repeats a correction with an error of 0 until the server has heard of it.
		{Match: `\*\*\* Client: Error for .* at Time=\S+ is [0.]*[1-9]`, Metric: "corrections"},
		{Match: `\*\*\* Client: Error for .* at Time=\S+ is (?P<value>[0.]*[1-9][0-9.]*)`, Metric: "correction_distance", Scale: 0.01},
	},
}

var patternGroups = []string{"value", "cause", "bot", "peer"}

// A pattern makes a sample of each line that it matches.
type pattern struct {
	expression *regexp.Regexp
	metric     *declared
	scale      float64
}

// compilePatterns also declares the metrics that the patterns name.
func (c *catalogue) compilePatterns(preset string, own []patternOptions) (patterns []pattern, err error) {
	ready, known := presets[preset]
	switch {
	case preset != "" && !known:
		return nil, fmt.Errorf("options.preset: unknown preset %s: %s", units.Quote(preset), units.Suggest(preset, slices.Sorted(maps.Keys(presets))))
	case len(own) > maxPatterns:
		return nil, fmt.Errorf("options.patterns: there are %d, and the limit is %d", len(own), maxPatterns)
	}
	for i, o := range slices.Concat(ready, own) {
		p, err := c.compilePattern(o)
		if err != nil {
			return nil, fmt.Errorf("options.patterns.%d%w", i-len(ready), err)
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}

// compilePattern returns errors that read on from the pattern's key.
func (c *catalogue) compilePattern(o patternOptions) (p pattern, err error) {
	switch {
	case o.Match == "" || o.Metric == "":
		return p, errors.New(": it needs a match and a metric, as in {match: 'Prediction miss', metric: corrections}")
	case len(o.Match) > maxPatternBytes:
		return p, fmt.Errorf(".match: it has %d bytes, and the limit is %d", len(o.Match), maxPatternBytes)
	case o.Scale < 0:
		return p, errors.New(".scale: must be more than 0")
	}
	if p.expression, err = regexp.Compile(o.Match); err != nil {
		return p, fmt.Errorf(".match: %s (to match such a character itself, put \\ before it)", units.Printable(err.Error()))
	}
	for _, name := range p.expression.SubexpNames() {
		if name != "" && !slices.Contains(patternGroups, name) {
			return p, fmt.Errorf(".match: the group %s fills nothing: %s", units.Quote(name), units.Suggest(name, patternGroups))
		}
	}
	p.scale = cmp.Or(o.Scale, 1)
	hasValue := p.takesValue()
	if p.metric, err = c.declareFor(o.Metric, hasValue); err != nil {
		return p, fmt.Errorf(".metric: %w", err)
	}
	if !hasValue && p.metric.kind != metric.Counter {
		return p, fmt.Errorf(".match: %s is a %s, so it needs a number from the line: add a group such as (?P<value>[0-9.]+)", p.metric.name, p.metric.kind)
	}
	return p, nil
}

// declareFor finds or declares a pattern's metric. One of the user's own is a
// distribution if the pattern takes a value, and otherwise a counter.
func (c *catalogue) declareFor(name string, hasValue bool) (_ *declared, err error) {
	switch {
	case c.byName[name] != nil:
	case declare.IsStandard(name):
		err = c.AddStandard(name)
	case hasValue:
		err = c.AddCustom(name, declare.Custom{Kind: string(metric.Distribution)})
	default:
		err = c.AddCustom(name, declare.Custom{Kind: string(metric.Counter)})
	}
	c.index()
	return c.byName[name], err
}

func (p pattern) equal(other pattern) bool {
	return p.expression.String() == other.expression.String() && p.metric == other.metric && p.scale == other.scale
}

func (p pattern) takesValue() bool { return p.expression.SubexpIndex("value") >= 0 }

// match returns the line's sample, or why it has none although it matches. What
// it said is the line from the match on, and nil if there is no match.
func (p pattern) match(line []byte) (b batch, problem *rejection, said []byte) {
	line = child.Plain(line)
	found := p.expression.FindSubmatchIndex(line)
	if found == nil {
		return batch{}, nil, nil
	}
	groups := map[string]string{}
	if p.metric.kind == metric.Counter {
		groups["value"] = "1"
	}
	for i, name := range p.expression.SubexpNames() {
		if from, until := found[2*i], found[2*i+1]; name != "" && from >= 0 {
			groups[name] = string(line[from:until])
		}
	}
	said = line[found[0]:]
	value, err := strconv.ParseFloat(groups["value"], 64)
	if err != nil {
		return batch{metric: p.metric}, &rejection{causeBadValue, "the group value of the pattern for " + p.metric.name + " must take a number"}, said
	}
	b, problem = p.metric.newBatch([]float64{value * p.scale}, groups["cause"], owner{groups["bot"], groups["peer"]})
	return b, problem, said
}
