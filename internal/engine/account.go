package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path"
)

// A bot reports a silence when it ends, so the one that it leaves in would go
// unmeasured. The engine closes that account for it: the time for which a bot
// was connected is reported, or counted in ticks_missing, or within the
// allowance for what is under way at any moment.
const (
	allowanceMin  = 250 * time.Millisecond
	allowanceGaps = 4
	// missingStep is how finely missing ticks are spread over their time.
	missingStep = 100 * time.Millisecond
	// A client counts as hung when it has kept a rhythm for hungAfterPackets and
	// then sent nothing for hungAfter, and for allowanceGaps of its longest gaps.
	hungAfter        = 500 * time.Millisecond
	hungAfterPackets = 10
	// outageNear is how long before a silence an outage may end and still explain it.
	outageNear = time.Second
)

// SilencingStall is the least stall after which a silence may be the tester's own doing.
const SilencingStall = time.Second

// A listener is a bot that knows better than its path what it has heard.
type listener interface {
	// LastSnapshot is when the newest one arrived.
	LastSnapshot() time.Duration
}

// An accountant is a bot that knows which of the server's ticks it has reported.
type accountant interface {
	// Reported is the length of those ticks, and of the round trip before its first input ran.
	Reported() time.Duration
}

// An account is a life's.
type account struct {
	// inWarmup is what an accountant lacked when it last heard in the warm-up.
	inWarmup time.Duration
	// stopped is when the bot stopped playing, and Never until then.
	stopped time.Duration
	// silence is what was open then, and cause says whose it was.
	silence, allowance time.Duration
	cause              string
}

// unreported is how much of a bot's time until then has no figures.
func (s *seat) unreported(bot accountant, until time.Duration) time.Duration {
	return until - s.joined - bot.Reported()
}

// excuseWarmup keeps the ticks that went missing so far out of the figures.
func (s *seat) excuseWarmup() {
	if bot, ok := s.bot.(accountant); ok && s.stage == playing {
		s.account.inWarmup = max(s.unreported(bot, s.now), 0)
	}
}

// stopPlaying measures the silence that is open when a bot leaves or is dropped.
func (s *seat) stopPlaying(at time.Duration) {
	h, a := &s.path.History, &s.account
	a.stopped = at
	if h.Heard.Packets+h.Sent.Packets == 0 {
		return // its game does not go by this path's datagrams
	}
	heard := h.Heard.Last
	l, expectsSnapshots := s.bot.(listener)
	if expectsSnapshots {
		heard = l.LastSnapshot()
	} else if h.Heard.Packets == 0 {
		heard = s.joined
	}
	a.silence, a.allowance = max(at-heard, 0), max(allowanceMin, allowanceGaps*h.Heard.MeanGap())
	// A gap that was cut short only tells something if it is already a long one.
	if a.silence > min(a.allowance, max(h.Heard.LongestGap, 2*h.Heard.MeanGap(), 2*s.tick)) {
		s.recorder.Observe(metric.SnapshotGap, min(at, s.squad.worker.end-1), metric.Ms(a.silence))
	}
	// A server that sends in bursts has been this quiet before, and more than once.
	if !expectsSnapshots && s.linkTrouble(s.joined) == "" {
		a.allowance = max(a.allowance, 2*h.Heard.SecondLongestGap)
	}

	_, keepsAccount := s.bot.(accountant)
	mute := at - h.Sent.Last
	switch {
	case !keepsAccount && h.Sent.Last < heard && h.Sent.Packets >= hungAfterPackets && mute > max(hungAfter, allowanceGaps*h.Sent.LongestGap):
		a.silence, a.cause = mute, metric.CauseClient
	case s.linkTrouble(heard) != "" || h.Arrived > heard+a.silence/2:
		a.cause = metric.CauseNetwork
	default:
		a.cause = metric.CauseServer
	}
}

// closeAccount counts the ticks that the bot never reported. It comes after the
// goodbye, during which reports may still arrive.
func (s *seat) closeAccount(dropped bool) {
	a, drops := &s.account, &s.path.History.Drops
	missing, cause := a.silence, a.cause
	if bot, ok := s.bot.(accountant); ok {
		missing = s.unreported(bot, a.stopped) - a.inWarmup
	}
	switch {
	case missing <= a.allowance || cause == "":
		return
	case dropped:
		cause = metric.CauseDropped
	case a.silence >= missing/2:
	case drops[path.Up].Held()+drops[path.Down].Held() >= missing/2:
		cause = metric.CauseNetwork
	default:
		cause = metric.CauseServer
	}
	s.countMissing(int(missing/s.tick), cause)
	if cause == metric.CauseNetwork {
		s.squad.worker.engine.noteHint("ticks missing", s.linkTrouble(s.joined))
	}
}

// countMissing stamps the life's last ticks with when they were due, so that a
// phase or a window gets its own.
func (s *seat) countMissing(ticks int, cause string) {
	for step := int(max(missingStep/s.tick, 1)); ticks > 0; ticks -= step {
		s.recorder.CountCause(metric.TicksMissing, s.account.stopped-time.Duration(ticks)*s.tick, cause, min(ticks, step))
	}
}

// hint adds what the path has seen to the driver's advice on a life that went wrong.
func (s *seat) hint(status driver.Status) string {
	h := &s.path.History
	trouble := s.linkTrouble(max(h.Heard.Last, s.started))
	switch {
	case status.State == driver.Left:
		return status.Hint
	case s.squad.worker.longestStall >= max(min(s.group.JoinTimeout, s.group.Client.Timeout), SilencingStall):
		return trouble // The bot's time ran out while the tester stood still.
	case status.Hint != "" && trouble != "":
		return trouble + "; " + status.Hint
	case trouble != "":
		return trouble
	case status.Hint != "" || status.Reason != driver.TimedOut && status.Reason != driver.NoAnswer || h.Sent.Packets == 0:
		return status.Hint
	case s.squad.worker.longestStall >= allowanceMin:
		return "" // The silence may be the tester's own.
	case s.account.cause == metric.CauseClient:
		return "the client stopped sending before its server did"
	case h.Arrived > h.Heard.Last && h.Drops[path.Down].Until == 0:
		return "the server sent packets, but the downlink held them back or lost them"
	}
	return "the server fell silent, and the simulated network is not to blame"
}

// linkTrouble describes what the links have done that could explain a silence
// from the given time on, or is empty.
func (s *seat) linkTrouble(since time.Duration) string {
	var troubles []string
	if at := s.path.History.Rebound; at > 0 && at >= since-outageNear {
		troubles = append(troubles, "the bot's address changed in a rebind")
	}
	for direction, name := range [...]string{path.Up: "uplink", path.Down: "downlink"} {
		switch d := &s.path.History.Drops[direction]; {
		case d.Until == 0 || d.Until < since-outageNear:
		case d.TooBig > 0:
			troubles = append(troubles, fmt.Sprintf("the %s dropped packets that were larger than its MTU", name))
		case d.Outage:
			troubles = append(troubles, fmt.Sprintf("the %s had an outage", name))
		default:
			troubles = append(troubles, fmt.Sprintf("the %s lost many packets in a row", name))
		}
	}
	return strings.Join(troubles, ", and ")
}
