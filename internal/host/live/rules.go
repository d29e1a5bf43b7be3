package live

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loadbot-project/loadbot/internal/result"
)

var (
	ruleBroken = prometheus.NewDesc(namespace+"_rule_broken", "1 if the run so far breaks the rule, and 0 if not", []string{"rule"}, nil)
	ruleValue  = prometheus.NewDesc(namespace+"_rule_value", "the rule's figure so far, in the unit that the result gives it", []string{"rule"}, nil)
)

// rules is the prometheus.Collector of the latest thresholds.
type rules struct {
	latest atomic.Pointer[[]result.Threshold]
}

// ShowRules replaces the state of the rules.
func (m *Metrics) ShowRules(thresholds []result.Threshold) { m.rules.latest.Store(&thresholds) }

func (*rules) Describe(to chan<- *prometheus.Desc) {
	to <- ruleBroken
	to <- ruleValue
}

// Collect leaves out a rule with nothing to judge, which must not look like one that holds.
func (r *rules) Collect(to chan<- prometheus.Metric) {
	latest := r.latest.Load()
	if latest == nil {
		return
	}
	shown := map[string]bool{}
	for _, t := range *latest {
		if t.Value == nil || shown[t.Rule] {
			continue
		}
		shown[t.Rule] = true
		broken := 0.0
		if t.Broken() {
			broken = 1
		}
		to <- prometheus.MustNewConstMetric(ruleBroken, prometheus.GaugeValue, broken, labelValue(t.Rule))
		to <- prometheus.MustNewConstMetric(ruleValue, prometheus.GaugeValue, *t.Value, labelValue(t.Rule))
	}
}
