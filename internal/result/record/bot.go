package record

import (
	"cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// maxOwnPerBot is how many of a driver's own metrics may rank bots.
const maxOwnPerBot = 4

// A botTally holds one bot's count or greatest sample of each metric that
// ranks bots: eight standard ones, and the driver's. Its first place takes all
// other metrics, which saves the recorder a branch. A greatest sample is held
// plus 1, so that 0 means none.
type botTally [1 + 8 + maxOwnPerBot]int64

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
	total := func(ids ...metric.ID) (sum *int64) {
		for _, id := range ids {
			if place := l.routes[id].perBot; place > 0 {
				sum = cmp.Or(sum, new(int64))
				*sum += r.own[place]
			}
		}
		return sum
	}
	greatest := func(id metric.ID) *float64 {
		steps := total(id)
		switch {
		case steps == nil || *steps == 0:
			return nil
		case l.routes[id].whole:
			return new(float64(*steps - 1))
		}
		return new(float64(*steps-1) / aggregate.StepsPerUnit)
	}
	sum := r.sumOver(l.measuredSpan())
	bot := result.Bot{
		Bot: int(r.number), Group: l.spec.Groups[r.group], Target: r.lastTarget(), ConnectedSeconds: float64(sum.micros) / 1e6,
		Lost:         *cmp.Or(total(metric.BotsFailed, metric.BotsDropped), new(int64)),
		InputsMissed: total(metric.InputsLate, metric.InputsLost), HitsDenied: total(metric.HitsDenied),
		MaxQueueDelayMs: greatest(metric.InputQueueDelay), MaxRTTMs: greatest(metric.RTT),
	}
	if bot.Corrections = total(metric.Corrections); bot.Corrections != nil {
		bot.CorrectionRate = new(sum.rate())
	}
	for _, m := range l.perBot {
		switch {
		case m.ID < metric.Custom(0):
		case m.Kind == metric.Counter:
			rate := float64(*total(m.ID)) / max(bot.ConnectedSeconds, 1)
			bot.Own = append(bot.Own, result.BotFigure{Figure: m.Name + ".rate", Value: rate, Unit: metric.PerSecond, NoSamples: sum.micros == 0 && rate == 0})
		case greatest(m.ID) == nil:
			bot.Own = append(bot.Own, result.BotFigure{Figure: m.Name + ".max", Unit: m.Unit, NoSamples: true})
		default:
			bot.Own = append(bot.Own, result.BotFigure{Figure: m.Name + ".max", Value: *greatest(m.ID), Unit: m.Unit})
		}
	}
	return bot
}
