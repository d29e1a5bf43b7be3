package live

import "github.com/loadbot-project/loadbot/driver/metric"

// A unit is how the samples of one metric.Unit appear in Prometheus, which
// wants base units and their names, in American spelling, as suffixes.
type unit struct {
	suffix  string
	scale   float64
	buckets []float64
}

var (
	// timeBuckets reach from a quick tick to a time-out, and are closest where
	// delays of a few ticks fall.
	timeBuckets = []float64{
		0.00001, 0.000025, 0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.012, 0.017, 0.025,
		0.034, 0.05, 0.067, 0.085, 0.1, 0.125, 0.15, 0.2, 0.25, 0.35, 0.5, 1, 2.5, 5, 10,
	}
	countBuckets = []float64{0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128}
	// anyBuckets serve a driver's own unit, whose range nobody told us.
	anyBuckets = []float64{0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6}
)

func unitOf(u metric.Unit) unit {
	switch u {
	case metric.Milliseconds:
		return unit{"_seconds", 0.001, timeBuckets}
	case metric.Metres:
		return unit{"_meters", 1, []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25}}
	case metric.Percent:
		return unit{"_ratio", 0.01, []float64{0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1}}
	case metric.Bytes:
		return unit{"_bytes", 1, []float64{16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1200, 1500}}
	case metric.Inputs, metric.Ticks:
		return unit{"", 1, countBuckets}
	}
	return unit{"", 1, anyBuckets}
}
