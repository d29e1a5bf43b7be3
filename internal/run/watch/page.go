package watch

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A page is one scrape, in Prometheus's text format or in OpenMetrics. A line is
// parsed only when its name is asked for, so a fault in another does no harm.
// Package expfmt would refuse the whole page, and many that Prometheus accepts.
type page struct {
	// types holds what each "# TYPE" line says, and lines the samples of each name.
	types map[string]string
	lines map[string][]string
}

// A series is a name with its labels.
type series struct {
	name   string
	labels map[string]string
}

// A sample is the value of a series.
type sample struct {
	series
	value float64
}

const (
	bareName = `[a-zA-Z_:][\w:.]*`
	quoted   = `"(?:[^"\\]|\\.)*"`
)

var (
	// The name stands first, or in quotes within the braces.
	namePattern  = regexp.MustCompile(`^(?:(` + bareName + `)(?:\s*\{|\s|$)|\{\s*(` + quoted + `)\s*[,}])`)
	labelPattern = regexp.MustCompile(`^\s*(` + bareName + `|` + quoted + `)\s*=\s*(` + quoted + `)\s*(?:,|(\}))`)
	typePattern  = regexp.MustCompile(`^#\s*TYPE\s+(` + bareName + `|` + quoted + `)\s+(\w+)`)

	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
)

func unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	return unescaper.Replace(text[1 : len(text)-1])
}

// parsePage fails only for a text that has not one sound sample.
func parsePage(text string) (page, error) {
	p, sound := page{types: map[string]string{}, lines: map[string][]string{}}, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if found := typePattern.FindStringSubmatch(line); found != nil {
			p.types[unquote(found[1])] = strings.ToLower(found[2])
		} else if found := namePattern.FindStringSubmatch(line); found != nil {
			name := found[1] + unquote(found[2])
			p.lines[name] = append(p.lines[name], line)
			sound = sound || isSample(line)
		}
	}
	if !sound && len(p.types) == 0 {
		return p, errors.New("it has no series in Prometheus's text format")
	}
	return p, nil
}

func isSample(line string) bool {
	_, ok := parseSample(line)
	return ok
}

// samples returns those of one name. Of a series that is repeated, Prometheus keeps the first.
func (p page) samples(name string) (all []sample, _ error) {
	seen := map[string]bool{}
	for _, line := range p.lines[name] {
		s, ok := parseSample(line)
		if !ok {
			return nil, fmt.Errorf("the line %s is not in Prometheus's text format", units.Quote(line))
		}
		if key := s.String(); !seen[key] {
			all, seen[key] = append(all, s), true
		}
	}
	return all, nil
}

// parseSample ignores what follows the value: a timestamp or an exemplar.
func parseSample(line string) (sample, bool) {
	s, rest, ok := cutSeries(line)
	fields := strings.Fields(rest)
	if !ok || len(fields) == 0 {
		return sample{}, false
	}
	value, err := strconv.ParseFloat(fields[0], 64)
	return sample{s, value}, err == nil
}

// cutSeries reads the name and the labels with which a text begins.
func cutSeries(text string) (s series, rest string, ok bool) {
	found := namePattern.FindStringSubmatch(text)
	if found == nil {
		return s, "", false
	}
	s, rest = series{found[1] + unquote(found[2]), map[string]string{}}, text[len(found[0]):]
	for open := strings.HasSuffix(found[0], "{") || strings.HasSuffix(found[0], ","); open; {
		if after, closed := strings.CutPrefix(strings.TrimSpace(rest), "}"); closed {
			return s, after, true
		}
		label := labelPattern.FindStringSubmatch(rest)
		if label == nil {
			return s, "", false
		}
		s.setLabel(unquote(label[1]), unquote(label[2]))
		rest, open = rest[len(label[0]):], label[3] == ""
	}
	return s, rest, true
}

// setLabel spells numbers one way, since one server writes le="1" and another le="1.0".
func (s series) setLabel(name, value string) {
	number, err := strconv.ParseFloat(value, 64)
	if err == nil && (name == "le" || name == "quantile") {
		value = strconv.FormatFloat(number, 'g', -1, 64)
	}
	s.labels[name] = value
}

func (s series) String() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(s.labels)) {
		labels = append(labels, name+"="+strconv.Quote(s.labels[name]))
	}
	if labels == nil {
		return s.name
	}
	return s.name + "{" + strings.Join(labels, ",") + "}"
}
