package record

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Missing is a stretch of one bot's ticks that ticks_missing has yet to count.
type Missing struct {
	blame.Interval
	tick          time.Duration
	cause         string
	group, target int32
}

// Missing describes such a stretch, and records nothing.
func (r *Recorder) Missing(lost blame.Interval, tick time.Duration, cause string) Missing {
	return Missing{lost, tick, cause, r.group, r.targetIndex}
}

// gatherMissing counts the ticks from some time on in this result alone, since the engine may yet find otherwise.
func (l *Layout) gatherMissing(r *result.Result, all []Missing, from time.Duration) {
	c := l.newCollector()
	for _, m := range all {
		recorder := c.newRecorder(-1, int(m.group), int(m.target))
		recorder.setTarget(int(m.target))
		for segment := range l.Segments() {
			part := blame.Interval{From: max(m.From, segment.From, from), Until: min(m.Until, segment.Until)}
			if part.Length() > 0 {
				recorder.CountCause(metric.TicksMissing, part.Until-1, m.cause, int(part.Length()/m.tick))
			}
		}
	}
	l.gatherAccumulators(r, &c.samples)
}
