package result

import (
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// MetricName matches what a metric may be called.
var MetricName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Kinds lists the kinds of metric.
var Kinds = []metric.Kind{metric.Distribution, metric.Counter, metric.Gauge}

var standard = metric.Standard()

// NameOf returns the name of a standard metric.
func NameOf(id metric.ID) string { return standard[id].Name }

// standardID returns the ID of the standard metric with this name.
func standardID(name string) (metric.ID, bool) {
	i := slices.IndexFunc(standard, func(d metric.Definition) bool { return d.Name == name })
	return metric.ID(i), i >= 0
}

// IsStandard tells the catalogue's metrics from a driver's own.
func IsStandard(name string) bool {
	_, ok := standardID(name)
	return ok
}

// IsOwn tells a driver's own metric, which may have taken the name of one of metric.Wire.
func IsOwn(d *metric.Definition) bool {
	id, ok := standardID(d.Name)
	return !ok || slices.Contains(metric.Wire, id) && d.Roles.Order != standard[id].Roles.Order
}

// CountsBots tells the counters of bots themselves, which have no rate.
func CountsBots(name string) bool { return IsStandard(name) && strings.HasPrefix(name, "bots_") }

// CoversWholeRun tells the metrics of joining and leaving, which count in the
// warm-up and in the drain too: a bot that failed must never go unseen.
func CoversWholeRun(name string) bool {
	return CountsBots(name) || name == NameOf(metric.JoinTime) || name == NameOf(metric.SetupTime) || name == NameOf(metric.JoinRetries)
}
