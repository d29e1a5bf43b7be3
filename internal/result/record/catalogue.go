package record

import (
	"fmt"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

var standard = metric.Standard()

// maxCustomMetrics bounds what a driver may add to every group, phase and point.
const maxCustomMetrics = 256

// resolve lists the metrics of set in the order of their IDs.
func resolve(set metric.Set, virtual bool) ([]Measured, error) {
	if err := CheckCustom(set.Custom); err != nil {
		return nil, err
	}
	ids := slices.DeleteFunc(slices.Clone(set.Standard), func(id metric.ID) bool {
		replaced := func(d metric.Definition) bool { return d.Name == standard[id].Name }
		return id == metric.CorrectionRate || slices.Contains(metric.Wire, id) && slices.ContainsFunc(set.Custom, replaced)
	})
	if slices.Contains(ids, metric.Corrections) {
		ids = append(ids, metric.CorrectionRate)
	}
	slices.Sort(ids)
	var all []Measured
	for _, id := range slices.Compact(ids) {
		if int(id) >= len(standard) {
			return nil, fmt.Errorf("the driver lists %d as a standard metric, and there is none with that ID", id)
		}
		all = append(all, Measured{id, set.Definition(id)})
	}
	for i, d := range set.Custom {
		all = append(all, Measured{metric.Custom(i), d})
	}
	all = slices.DeleteFunc(all, func(m Measured) bool { return virtual && m.RealClock })
	for i := range all {
		if !slices.ContainsFunc(all, func(base Measured) bool { return base.Name == all[i].Base }) {
			all[i].Base = ""
		}
	}
	return all, nil
}

// CheckCustom finds the faults of the metrics that a driver or a user adds.
func CheckCustom(custom []metric.Definition) error {
	if len(custom) > maxCustomMetrics {
		return fmt.Errorf("the driver adds %d metrics, and the limit is %d", len(custom), maxCustomMetrics)
	}
	all := slices.Concat(standard, custom)
	for _, id := range metric.Wire {
		all[id].Name = "" // A driver's own may take its place.
	}
	find := func(name string) int {
		return slices.IndexFunc(all, func(d metric.Definition) bool { return d.Name == name })
	}
	ranking := 0
	for i, d := range custom {
		if d.Roles.RanksBots {
			ranking++
		}
		problem := ""
		switch base := find(d.Base); {
		case !result.MetricName.MatchString(d.Name):
			problem = "needs a name of lower-case letters, digits and underscores"
		case find(d.Name) != len(standard)+i:
			problem = "has a name that another metric has"
		case !slices.Contains(result.Kinds, d.Kind):
			problem = "must be a distribution, a counter or a gauge"
		case d.Worse != "" && d.Worse != metric.Higher && d.Worse != metric.Lower:
			problem = "must be worse when higher, when lower, or neither"
		case d.Kind != metric.Counter && d.Base != "":
			problem = "is a " + string(d.Kind) + ", and only a counter has a base"
		case d.Kind == metric.Gauge && (len(d.Causes) > 0 || d.OpenCauses):
			problem = "is a gauge, which has no causes"
		case d.Label != "" && (!result.MetricName.MatchString(d.Label) || slices.Contains([]string{"group", "phase", "target", "window"}, d.Label)):
			problem = "needs a label of lower-case letters, other than group, phase, target and window"
		case ranking > maxOwnPerBot:
			problem = fmt.Sprintf("ranks bots, as %d others do, which is the limit", maxOwnPerBot)
		case d.Base != "" && (base < 0 || all[base].Kind != metric.Counter):
			problem = "has the base " + units.Quote(d.Base) + ", which is not a counter"
		default:
			problem = problemOfRoles(&d)
		}
		if problem != "" {
			return fmt.Errorf("the metric %s %s", units.Quote(d.Name), problem)
		}
	}
	return nil
}

func problemOfRoles(d *metric.Definition) string {
	var known []string
	for _, stat := range result.StatsOf(d) {
		known = append(known, string(stat))
	}
	roles := d.Roles
	for _, stat := range []metric.Stat{roles.Headline, roles.Gate, roles.Compare, roles.Symptom} {
		if stat != "" && !slices.Contains(known, string(stat)) {
			return fmt.Sprintf("has a role for %s, which is none of its statistics: choose from %s", units.Quote(string(stat)), units.Or(known))
		}
	}
	switch {
	case roles.RanksBots && d.Kind == metric.Gauge:
		return "is a gauge, which cannot rank bots"
	case (roles.RanksBots || roles.Symptom != "") && d.Worse != metric.Higher:
		return "ranks bots or is a symptom, so it must be worse when higher"
	case !(roles.Noise >= 0) || math.IsInf(roles.Noise, 0):
		return "needs a noise of 0 or more"
	}
	return ""
}
