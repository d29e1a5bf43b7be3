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
	Delay     *delayJSON         `json:"delay_ms"`
	Loss      float64            `json:"loss"`
	Causes    map[string]float64 `json:"loss_causes"`
	MeanBurst float64            `json:"mean_burst"`
	Duplicate float64            `json:"duplicate"`
	Reorder   float64            `json:"reorder"`
	Corrupt   float64            `json:"corrupt"`
	BitRate   float64            `json:"rate_bps"`
	Trace     *traceJSON         `json:"trace,omitempty"`
	Stream    *streamJSON        `json:"stream,omitempty"`
}

type streamJSON struct {
	Datagram      *delayJSON `json:"datagram_delay_ms"`
	Held          float64    `json:"held"`
	PacketLoss    float64    `json:"packet_loss"`
	Retransmitted float64    `json:"retransmitted"`
}

type delayJSON struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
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
	r, _ := s.network.Recording()
	d := document{
		Format: 1, Network: s.network.String(),
		Notes: append([]string{}, s.notes...), Warnings: append([]string{}, s.warnings...),
		Test: testJSON{s.protocol(), s.Clients, s.Plan.Size, metric.Ms(s.Plan.Interval), metric.Ms(s.Plan.Duration)},
		Up:   s.Up.asJSON(r.Up), Down: s.Down.asJSON(r.Down),
	}
	if format := s.network.Format(); format != "" {
		d.Recording = &recordingJSON{Format: format}
	}
	if r.Sent > 0 {
		d.Recording.roundTripsJSON = &roundTripsJSON{r.Sent, r.Replies, r.Duplicates, metric.Ms(r.Min), metric.Ms(r.Mean), metric.Ms(r.Max), metric.Ms(r.Length)}
	}
	return json.Marshal(d)
}

func (l Link) asJSON(trace netem.Trace) linkJSON {
	j := linkJSON{
		Delay: l.Delay.asJSON(), Loss: l.Loss, Causes: map[string]float64{}, MeanBurst: l.MeanBurst,
		Duplicate: l.Duplicate, Reorder: l.Reorder, Corrupt: l.Corrupt, BitRate: math.Round(l.BitRate),
	}
	if s := l.Stream; s != nil {
		j.Stream = &streamJSON{s.Datagram.asJSON(), s.Held, s.PacketLoss, s.Retransmitted}
	}
	for cause, share := range l.Drops {
		j.Causes[cause.String()] = share
	}
	if trace.Lines > 0 {
		j.Trace = &traceJSON{trace.Lines, metric.Ms(trace.Length), math.Round(trace.BitRate)}
	}
	return j
}

func (d *Delay) asJSON() *delayJSON {
	if d == nil {
		return nil
	}
	return &delayJSON{metric.Ms(d.Min), metric.Ms(d.Mean), metric.Ms(d.P50), metric.Ms(d.P99), metric.Ms(d.Max)}
}

func (s Survey) protocol() string {
	if s.Up.Stream != nil {
		return "tcp"
	}
	return "udp"
}
