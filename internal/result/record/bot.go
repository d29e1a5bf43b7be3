package record

import (
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// blame indexes the few figures that are kept for each bot. Counters add up,
// and distributions keep their maximum.
type blame uint8

const (
	// blameNothing takes the other metrics, which saves the recorder a branch.
	blameNothing blame = iota
	blameLost
	blameMissed
	blameDenied
	blameQueueDelay
	blameRTT
	blameCount
)

var blames = map[metric.ID]blame{
	metric.BotsFailed: blameLost, metric.BotsDropped: blameLost,
	metric.InputsLate: blameMissed, metric.InputsLost: blameMissed,
	metric.HitsDenied: blameDenied, metric.InputQueueDelay: blameQueueDelay, metric.RTT: blameRTT,
}

type botTally [blameCount]int64

// A botSegment is what one bot's rate of corrections is made of.
type botSegment struct{ corrections, micros int64 }

func (s botSegment) rate() float64 { return float64(s.corrections) * 1e6 / float64(max(s.micros, 1)) }

func (r *Recorder) sumOver(span result.Span) (sum botSegment) {
	for i, segment := range r.segments {
		if r.collector.layout.within(i, span) {
			sum.corrections += segment.corrections
			sum.micros += segment.micros
		}
	}
	return sum
}

func (l *Layout) describeBot(r *Recorder) result.Bot {
	sum := r.sumOver(l.measuredSpan())
	bot := result.Bot{
		Bot: int(r.number), Group: l.spec.Groups[r.group], Lost: r.own[blameLost], ConnectedSeconds: float64(sum.micros) / 1e6,
	}
	if r.target != nil {
		bot.Target = l.spec.Targets[r.targetIndex]
	}
	if l.routes[metric.Corrections].counter {
		bot.Corrections, bot.CorrectionRate = new(sum.corrections), new(sum.rate())
	}
	if l.routes[metric.InputsLate].counter || l.routes[metric.InputsLost].counter {
		bot.InputsMissed = new(r.own[blameMissed])
	}
	if l.routes[metric.HitsDenied].counter {
		bot.HitsDenied = new(r.own[blameDenied])
	}
	if l.routes[metric.InputQueueDelay].distribution {
		bot.MaxQueueDelayMs = new(float64(r.own[blameQueueDelay]) / aggregate.StepsPerUnit)
	}
	if l.routes[metric.RTT].distribution {
		bot.MaxRTTMs = new(float64(r.own[blameRTT]) / aggregate.StepsPerUnit)
	}
	return bot
}
