package record

import (
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// maxFoundTargets bounds the servers that get figures of their own by being
// named while a run lasts. Those that the Spec or a rule names always do.
const maxFoundTargets = 1000

// A targetList numbers the Spec's targets, and then those that are found.
type targetList struct {
	names []string
	index map[string]int
	// limit is the most names, and overflowed says that there were more.
	limit      int
	overflowed bool
}

func newTargetList(spec Spec) targetList {
	list := targetList{index: map[string]int{}, limit: math.MaxInt}
	for _, name := range spec.Targets {
		list.add(name)
	}
	return list
}

// add gives a name's number, or -1 if there is no room for it.
func (t *targetList) add(name string) int {
	if i, known := t.index[name]; known {
		return i
	}
	if len(t.names) == t.limit {
		t.overflowed = true
		return -1
	}
	t.index[name], t.names = len(t.names), append(t.names, name)
	return len(t.names) - 1
}

// targetNames lists those that are known so far. Later ones only come after them.
func (l *Layout) targetNames() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.targets.names
}

func (l *Layout) targetsOverflowed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.targets.overflowed
}

// A stay is what a bot that moves between targets had at one of them.
type stay struct {
	target int32
	botSegment
}

// MoveTo has the bot's further samples count for a target that it has been sent
// to, and counts it as started there. With an empty name, they count for none.
func (r *Recorder) MoveTo(at time.Duration, name string) {
	c, index := r.collector, -1
	if name != "" {
		c.layout.mu.Lock()
		index = c.layout.targets.add(name)
		c.layout.mu.Unlock()
	}
	if int32(index) == r.targetIndex {
		return
	}
	r.credit(at)
	r.endStay()
	r.trackConnected(at, -r.connected, true)
	r.setTarget(index)
	r.trackConnected(at, r.connected, true)
	if r.target != nil {
		r.target.counts[c.routes[metric.BotsStarted].slot]++
	}
}

func (r *Recorder) setTarget(index int) {
	r.target, r.targetIndex = nil, int32(index)
	if index < 0 {
		return
	}
	c := r.collector
	c.targets = append(c.targets, make([]*accumulator, max(index+1-len(c.targets), 0))...)
	if c.targets[index] == nil {
		c.targets[index] = c.layout.newAccumulator()
	}
	r.target = c.targets[index]
}

// endStay gives the bot's target all that no earlier one has had.
func (r *Recorder) endStay() {
	rest := r.sumOver(r.collector.layout.measuredSpan())
	for _, s := range r.stays {
		rest.corrections, rest.micros = rest.corrections-s.corrections, rest.micros-s.micros
	}
	if i := slices.IndexFunc(r.stays, func(s stay) bool { return s.target == r.targetIndex }); i >= 0 {
		rest = botSegment{rest.corrections + r.stays[i].corrections, rest.micros + r.stays[i].micros}
		r.stays = slices.Delete(r.stays, i, i+1)
	}
	r.stays = append(r.stays, stay{r.targetIndex, rest})
}

// lastTarget names the one on which the bot played last, if any.
func (r *Recorder) lastTarget() string {
	for _, s := range slices.Backward(r.stays) {
		if s.target >= 0 {
			return r.collector.layout.targetNames()[s.target]
		}
	}
	return ""
}

func (l *Layout) blankTarget() *result.Figures {
	return new(l.blank(func(r route) bool { return r.perTarget }))
}
