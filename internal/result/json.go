package result

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// metricJSON is a Metric as it is saved. The statistics are for readers:
// loadbot reads back the integers, and derives the rest again.
type metricJSON struct {
	Kind metric.Kind `json:"kind,omitempty"`
	Unit metric.Unit `json:"unit,omitempty"`

	Count  float64          `json:"count"`
	Rate   *float64         `json:"rate,omitempty"`
	Ratio  *float64         `json:"ratio,omitempty"`
	Causes map[string]int64 `json:"causes,omitempty"`
	Parts  Metrics          `json:"parts,omitempty"`

	Min     *float64 `json:"min,omitempty"`
	Mean    *float64 `json:"mean,omitempty"`
	P50     *float64 `json:"p50,omitempty"`
	P90     *float64 `json:"p90,omitempty"`
	P95     *float64 `json:"p95,omitempty"`
	P99     *float64 `json:"p99,omitempty"`
	P999    *float64 `json:"p999,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	Last    *float64 `json:"last,omitempty"`
	Growth  *float64 `json:"growth,omitempty"`
	Clamped int64    `json:"clamped,omitempty"`

	Base       string           `json:"base,omitempty"`
	Worse      metric.Direction `json:"worse,omitempty"`
	OpenCauses bool             `json:"open_causes,omitempty"`
	RealClock  bool             `json:"real_clock,omitempty"`
	Fractional bool             `json:"fractional,omitempty"`
	// KnownCauses is left out where it is just the keys of Causes.
	KnownCauses []string     `json:"known_causes,omitempty"`
	Label       string       `json:"label,omitempty"`
	Roles       metric.Roles `json:"roles,omitzero"`
	Help        string       `json:"help,omitempty"`

	// Thousandths is the exact count of a fractional counter.
	Thousandths int64 `json:"thousandths,omitempty"`
	// Sum, HDR and Bounds are in steps, of which Scale make a unit.
	Scale    float64 `json:"scale,omitempty"`
	Sum      int64   `json:"sum,omitempty"`
	HDR      string  `json:"hdr,omitempty"`
	Bounds   []int64 `json:"bounds,omitempty"`
	Readings string  `json:"readings,omitempty"`
}

// MarshalJSON writes the statistics that have samples, and what it takes to
// merge the metric exactly.
func (m *Metric) MarshalJSON() ([]byte, error) {
	stat := func(s Stat) *float64 {
		if value, ok := m.Stat(s); ok {
			return &value
		}
		return nil
	}
	saved := metricJSON{
		Unit: m.Unit, Count: *stat(Count), Rate: stat(Rate), Ratio: stat(Ratio), Causes: m.Causes,
		Min: stat(Min), Mean: stat(Mean), P50: stat(P50), P90: stat(P90), P95: stat(P95), P99: stat(P99), P999: stat(P999),
		Max: stat(Max), Last: stat(Last), Growth: stat(Growth), Parts: m.Parts, Clamped: m.Samples.Clamped, Sum: m.Samples.Sum,
		Bounds: m.Samples.Bounds,
	}
	if m.Fractional {
		saved.Thousandths = m.Count
	}
	if m.Kind == metric.Distribution {
		saved.Scale = m.Scale()
	}
	if m.described {
		saved.Kind, saved.Base, saved.Worse = m.Kind, m.Base, m.Worse
		saved.OpenCauses, saved.RealClock, saved.Help = m.OpenCauses, m.RealClock, m.Help
		saved.Label, saved.Roles, saved.Fractional = m.Label, m.Roles, m.Fractional
		if m.OpenCauses || m.Kind != metric.Counter {
			saved.KnownCauses = m.Definition.Causes
		}
	}
	if m.Count > 0 && m.Readings != nil {
		saved.Readings = m.Readings.Encode()
	}
	if m.Samples.Buckets != nil {
		saved.HDR = m.Samples.Encode()
	}
	return marshal(saved)
}

// UnmarshalJSON reads a metric. Reading its Result completes it.
func (m *Metric) UnmarshalJSON(data []byte) error {
	var saved metricJSON
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if saved.Count < 0 || saved.Count > math.MaxInt64/2 || saved.Thousandths == 0 && saved.Count != math.Trunc(saved.Count) {
		return errors.New("a metric's count is negative, too large, or not a whole number")
	}
	*m = Metric{Count: cmp.Or(saved.Thousandths, int64(saved.Count)), Causes: saved.Causes, Parts: saved.Parts, Definition: &metric.Definition{
		Kind: saved.Kind, Unit: saved.Unit, Whole: saved.Scale == 1, Base: saved.Base, Worse: saved.Worse,
		OpenCauses: saved.OpenCauses, RealClock: saved.RealClock, Help: saved.Help,
		Causes: saved.KnownCauses, Label: saved.Label, Roles: saved.Roles, Fractional: saved.Fractional,
	}}
	if !saved.OpenCauses && saved.KnownCauses == nil {
		m.Definition.Causes = sortedKeys(saved.Causes)
	}
	for _, n := range saved.Causes {
		if n < 0 || n > m.Count {
			return errors.New("a cause has more than its counter's count, or less than 0")
		}
	}
	switch {
	case m.Count < 0 || saved.Sum < 0 || saved.Clamped < 0:
		return errors.New("a metric has a negative count or sum")
	case saved.Readings != "":
		m.Readings = &aggregate.Gauge{}
		return m.Readings.Decode(saved.Readings)
	case saved.Scale == 0 || saved.Count == 0:
		return nil
	case saved.Min == nil || saved.Max == nil || *saved.Min < 0 || *saved.Min > *saved.Max || *saved.Max*m.Scale() > aggregate.MaxSteps+0.5:
		return errors.New("a distribution lacks a sound min and max")
	}
	m.Samples = aggregate.Histogram{
		Count: m.Count, Sum: saved.Sum, Clamped: saved.Clamped, Bounds: saved.Bounds,
		Min: int64(math.Round(*saved.Min * m.Scale())), Max: int64(math.Round(*saved.Max * m.Scale())),
	}
	if saved.HDR == "" {
		return nil
	}
	if err := m.Samples.Decode(saved.HDR); err != nil {
		return fmt.Errorf("a histogram is damaged: %w", err)
	}
	return nil
}

// marshal is json.Marshal that leaves the < of a rule as it is.
func marshal(v any) ([]byte, error) { return marshalIndent(v, "", "") }

func marshalIndent(v any, prefix, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

// WriteIndented writes the result's JSON a phase at a time. Package json would
// hold all of it twice over, and with many groups it is nearly all phases.
func (r *Result) WriteIndented(w io.Writer) error {
	const opening = "\n  \"phases\": {"
	rest := *r
	rest.Phases = map[string]*Phase{}
	text, err := marshalIndent(&rest, "", "  ")
	if err != nil {
		return err
	}
	head, tail, _ := bytes.Cut(text, []byte(opening))
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	fmt.Fprintf(out, "%s%s", head, opening)
	separator, closing := "", ""
	for _, name := range sortedKeys(r.Phases) {
		key, _ := marshal(name)
		if text, err = marshalIndent(r.Phases[name], "    ", "  "); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s: %s", separator, key, text)
		separator, closing = ",", "\n  "
	}
	fmt.Fprintf(out, "%s%s\n", closing, tail)
	return out.Flush()
}

// plainResult is a Result without its methods.
type plainResult Result

// UnmarshalJSON reads a result of this Format, and checks that it is whole.
func (r *Result) UnmarshalJSON(data []byte) error {
	*r = Result{}
	if err := json.Unmarshal(data, (*plainResult)(r)); err != nil {
		return err
	}
	if err := r.link(); err != nil {
		return err
	}
	r.derive()
	return nil
}
