package survey

import (
	"encoding/json"
	"math"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/netem"
)

type document struct {
	Format    int            `json:"format"`
	Network   string         `json:"network"`
	Notes     []string       `json:"notes"`
	Warnings  []string       `json:"warnings"`
	Test      testJSON       `json:"test"`
	Up        linkJSON       `json:"up"`
	Down      linkJSON       `json:"down"`
	Recording *recordingJSON `json:"recording,omitempty"`
}

type testJSON struct {
	Protocol string  `json:"protocol"`
	Clients  int     `json:"clients"`
	Size     int     `json:"size_bytes"`
	Interval float64 `json:"interval_ms"`
	Duration float64 `json:"duration_ms"`
}

type linkJSON struct {
	Link
	Causes map[string]float64 `json:"loss_causes"`
	Trace  *traceJSON         `json:"trace,omitempty"`
}

type traceJSON struct {
	Lines    int     `json:"lines"`
	Duration float64 `json:"duration_ms"`
	BitRate  float64 `json:"mean_bps"`
}

type recordingJSON struct {
	Format string `json:"format"`
	*roundTripsJSON
}

type roundTripsJSON struct {
	Sent       int     `json:"sent"`
	Replies    int     `json:"replies"`
	Duplicates int     `json:"duplicates"`
	Min        float64 `json:"min_ms"`
	Mean       float64 `json:"mean_ms"`
	Max        float64 `json:"max_ms"`
	Duration   float64 `json:"duration_ms"`
}

// MarshalJSON writes the document of "network --json".
func (s Survey) MarshalJSON() ([]byte, error) {
	r, f := s.network.Recording, s.network.Recording.Figures
	d := document{
		Format: 1, Network: s.network.String(),
		Notes: append([]string{}, s.notes...), Warnings: append([]string{}, s.warnings...),
		Test: testJSON{s.protocol(), s.Clients, s.Plan.Size, metric.Ms(s.Plan.Interval), metric.Ms(s.Plan.Duration)},
		Up:   s.Up.asJSON(r.Capacity[0]), Down: s.Down.asJSON(r.Capacity[1]),
	}
	if r.Format != "" {
		d.Recording = &recordingJSON{Format: r.Format}
	}
	if f.Sent > 0 {
		d.Recording.roundTripsJSON = &roundTripsJSON{f.Sent, f.Replies, f.Duplicates, metric.Ms(f.Min), metric.Ms(f.Mean), metric.Ms(f.Max), metric.Ms(r.Length)}
	}
	return json.Marshal(d)
}

func (l Link) asJSON(trace netem.Capacity) linkJSON {
	j := linkJSON{Link: l, Causes: map[string]float64{}}
	j.BitRate = math.Round(l.BitRate)
	for cause, share := range l.Drops {
		j.Causes[cause.String()] = share
	}
	if len(trace) > 0 {
		j.Trace = &traceJSON{len(trace), metric.Ms(trace.Length()), math.Round(trace.MeanBitRate())}
	}
	return j
}

// MarshalJSON gives milliseconds.
func (d *Delay) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]float64{"min": metric.Ms(d.Min), "mean": metric.Ms(d.Mean), "p50": metric.Ms(d.P50), "p99": metric.Ms(d.P99), "max": metric.Ms(d.Max)})
}

func (s Survey) protocol() string {
	if s.Up.Stream != nil {
		return "tcp"
	}
	return "udp"
}
