package report

import (
	"bytes"
	"fmt"
	"io"

	"github.com/loadbot-project/loadbot/internal/result"
)

// totalTag begins the tag of a histogram that covers the whole run.
const totalTag = "total."

// writeHistogramLog writes HdrHistogram's interval log: the timeline's
// histograms, tagged by metric, and then the overall ones. The library's own
// writer cuts the base time to seconds, and takes every value for nanoseconds.
func writeHistogramLog(w io.Writer, r *result.Result) error {
	var log bytes.Buffer
	log.WriteString("#[Histogram log format version 1.3]\n")
	started := 0.0
	if !r.Run.Started.IsZero() {
		started = float64(r.Run.Started.UnixMilli()) / 1000
	}
	fmt.Fprintf(&log, "#[StartTime: %.3f (seconds since epoch)]\n#[BaseTime: %.3[1]f (seconds since epoch)]\n", started)
	for _, name := range r.Metrics.Names() {
		if m := r.Metrics[name]; m.Histogram() != nil {
			fmt.Fprintf(&log, "# %s: divide values by %g for %q\n", name, m.Scale(), m.Unit)
		}
	}
	log.WriteString(`"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"` + "\n")
	for i, point := range r.Timeline {
		if err := logInterval(&log, "", r.PointStart(i), point.At, point.Metrics); err != nil {
			return err
		}
	}
	if err := logInterval(&log, totalTag, min(r.Run.Warmup, r.Run.Elapsed), r.Run.Elapsed, r.Metrics); err != nil {
		return err
	}
	_, err := log.WriteTo(w)
	return err
}

func logInterval(log *bytes.Buffer, prefix string, from, until result.Seconds, metrics result.Metrics) error {
	for _, name := range metrics.Names() {
		h := metrics[name].Histogram()
		if h == nil {
			continue
		}
		encoded, err := h.EncodeV2()
		if err != nil {
			return err
		}
		most, _ := metrics[name].Stat(result.Max)
		fmt.Fprintf(log, "Tag=%s%s,%.3f,%.3f,%.3f,%s\n", prefix, name, from.Float(), (until - from).Float(), most, encoded)
	}
	return nil
}
