package result

import (
	"cmp"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// maxWorst is the length of the lists of worst bots and targets.
const maxWorst = 10

// A Bot is one of the bots that fared worst. A figure is nil if the run does
// not measure it, or the bot had no samples of it.
type Bot struct {
	Bot    int    `json:"bot"`
	Group  string `json:"group"`
	Target string `json:"target,omitempty"`
	// Seed tells the runs of a pooled result apart.
	Seed *uint64 `json:"seed,omitempty"`
	// Lost counts the times that it failed to join or was dropped.
	Lost             int64    `json:"lost"`
	ConnectedSeconds float64  `json:"connected_seconds"`
	Corrections      *int64   `json:"corrections,omitempty"`
	CorrectionRate   *float64 `json:"correction_rate,omitempty"`
	// InputsMissed counts its inputs that were late or lost.
	InputsMissed    *int64   `json:"inputs_missed,omitempty"`
	HitsDenied      *int64   `json:"hits_denied,omitempty"`
	MaxQueueDelayMs *float64 `json:"max_queue_delay_ms,omitempty"`
	MaxRTTMs        *float64 `json:"max_rtt_ms,omitempty"`
	// Own holds the driver's own figures that rank bots, as it lists them.
	Own []BotFigure `json:"own,omitempty"`
	// Recording is its story, if the run was recorded.
	Recording *Recording `json:"recording,omitempty"`
}

// A BotFigure is one bot's rate of a counter, or its greatest sample.
type BotFigure struct {
	Figure string      `json:"figure"`
	Value  float64     `json:"value"`
	Unit   metric.Unit `json:"unit,omitempty"`
	// NoSamples says that Value only stands in for the ranking.
	NoSamples bool `json:"no_samples,omitempty"`
}

// WorstBots keeps the worst of bots. The order is total, so the worst of
// several lists' worst are the worst of all.
func WorstBots(bots []Bot) []Bot {
	// A bot that played for an instant is rated as if for a second.
	rate := func(b Bot) float64 { return float64(orZero(b.Corrections)) / max(b.ConnectedSeconds, 1) }
	slices.SortFunc(bots, func(a, b Bot) int {
		return cmp.Or(
			cmp.Compare(b.Lost, a.Lost),
			slices.CompareFunc(b.Own, a.Own, func(b, a BotFigure) int { return cmp.Compare(b.Value, a.Value) }),
			cmp.Compare(rate(b), rate(a)),
			cmp.Compare(orZero(b.InputsMissed), orZero(a.InputsMissed)),
			cmp.Compare(orZero(b.MaxQueueDelayMs), orZero(a.MaxQueueDelayMs)),
			cmp.Compare(orZero(b.MaxRTTMs), orZero(a.MaxRTTMs)),
			cmp.Compare(orZero(a.Seed), orZero(b.Seed)),
			cmp.Compare(a.Bot, b.Bot),
		)
	})
	return append([]Bot{}, bots[:min(len(bots), maxWorst)]...)
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// A Target is one of the servers that fared worst, with the figure in which
// it stands out most from the others.
type Target struct {
	Target string  `json:"target"`
	Figure string  `json:"figure"`
	Value  float64 `json:"value"`
	// Typical is the median of the figure over all targets.
	Typical float64 `json:"typical"`
	// Excess is how far Value is above Typical: at 1, by as much again plus
	// the figure's floor of noise.
	Excess float64 `json:"excess"`
}

func (r *Result) worstTargets() []Target {
	worst := map[string]Target{}
	for _, s := range r.symptoms() {
		if s.Metric == NameOf(metric.FramesLate) {
			continue // It tells of the tester.
		}
		values := map[string]float64{}
		var all []float64
		for name, f := range r.Targets {
			if value, ok := f.Metrics[s.Metric].Stat(s.Stat); ok {
				values[name], all = value, append(all, value)
			}
		}
		typical := median(all)
		for name, value := range values {
			excess := (value - typical) / (math.Abs(typical) + r.noiseOf(s))
			if before, ok := worst[name]; !ok || excess > before.Excess {
				worst[name] = Target{name, s.String(), value, typical, excess}
			}
		}
	}
	targets := []Target{}
	for _, name := range sortedKeys(worst) {
		targets = append(targets, worst[name])
	}
	slices.SortStableFunc(targets, func(a, b Target) int { return cmp.Compare(b.Excess, a.Excess) })
	return targets[:min(len(targets), maxWorst)]
}

// median takes the lower of two middle values, so that the worse of two
// targets stands out.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}
