package engine

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

// missingStep is how finely missing ticks are spread over their time.
const missingStep = 100 * time.Millisecond

// SilencingStall is the least stall after which a silence may be the tester's own doing.
const SilencingStall = time.Second

const paused = "the client was frozen by client.pause"

// notTested begins each note on what the packets leave open.
const notTested = "not tested"

// missingCauses gives the cause of ticks_missing for each party that the watchdog names.
var missingCauses = map[blame.Party]string{
	blame.Server: metric.CauseServer, blame.Client: metric.CauseClient, blame.Uplink: metric.CauseNetwork, blame.Downlink: metric.CauseNetwork,
}

// A listener is a bot that can tell a snapshot from a packet that only keeps the connection alive.
type listener interface {
	// LastSnapshot is when the newest one arrived.
	LastSnapshot() time.Duration
}

// An accountant is a bot whose server keeps its figures, and which knows for how many ticks it has been told them.
type accountant interface {
	// Reported is the length of those ticks, and of the round trip before its first input ran.
	Reported() time.Duration
}

// An account is a life's. The time for which a bot was connected has figures, or is
// counted in ticks_missing, or is within the allowance for what is under way at any moment.
type account struct {
	// stopped is when the bot stopped playing, and Never until then.
	stopped time.Duration
	// open holds the stalls that it stopped in. Only the goodbye tells whether they cost it the connection.
	open []watchdog.Stall
	// counted is the time in ticks_missing after the warm-up, and inWarmup what an accountant lacked before.
	counted, inWarmup time.Duration
	// onLinks is how long its links were in trouble.
	onLinks time.Duration
}

// A watchdogOwner is a botState as its watchdog.Owner.
type watchdogOwner botState

func (o *watchdogOwner) TesterStalls(since time.Duration) []blame.Interval {
	return o.matchBots.worker.stallsSince(since)
}

func (o *watchdogOwner) Waits() *watchdog.Waits {
	if target := o.path.Target(); target != nil {
		return &target.Waits
	}
	return nil
}

func (o *watchdogOwner) Unsure(note string) { o.matchBots.worker.engine.noteHint(notTested, note) }

func (o *watchdogOwner) Stalled(stall watchdog.Stall) {
	s, a := (*botState)(o), &o.account
	if stall.Party.IsLink() {
		a.onLinks += stall.Length()
	}
	if stall.Party == blame.Client && s.isPause(stall) {
		stall.Text, stall.Lost = paused, 0
	}
	if stall.Until >= a.stopped || stall.Party.IsLink() && stall.Lost > 0 {
		a.open = append(a.open, stall)
	} else {
		s.countMissing(stall.Lost, stall.Until, missingCauses[stall.Party])
	}
	s.blame(stall.Span)
}

// LongGap counts a gap where most of it lies, and without its part in the warm-up. Each other phase that it reaches
// into gets its own part, or a rule on a phase that ends with an outage would not see that outage.
func (o *watchdogOwner) LongGap(id metric.ID, gap blame.Interval) {
	c := &o.matchBots.worker.engine.config
	whole := gap
	if warm := o.figures.WarmupEnd(); gap.Until > warm {
		whole.From = max(gap.From, warm)
	}
	middle := min(whole.From+whole.Length()/2, c.Duration-1)
	o.recorder.Observe(id, middle, metric.Ms(whole.Length()))
	for segment := range c.Layout.Segments() {
		part := blame.Interval{From: max(gap.From, segment.From), Until: min(gap.Until, segment.Until)}
		if part.Length() > watchdog.Noticeable && (middle < segment.From || middle >= segment.Until) {
			o.recorder.Observe(id, part.From, metric.Ms(part.Length()))
		}
	}
}

// isPause reports whether the profile has asked for a client's stall.
func (s *botState) isPause(stall watchdog.Stall) bool {
	return s.group.Client.Pause.For > 0 && stall.Lost <= s.group.Client.Pause.For+watchdog.Noticeable
}

func (s *botState) blame(span blame.Span) {
	if s.stage != playing || span.Until > s.figures.WarmupEnd() {
		s.matchBots.worker.blame.Add(span, s.number)
	}
}

// unreported is how much of a bot's time until then has no figures.
func (s *botState) unreported(bot accountant, until time.Duration) time.Duration {
	return until - s.joined - bot.Reported()
}

// excuseWarmup keeps the ticks that went missing so far out of the figures.
func (s *botState) excuseWarmup() {
	if bot, ok := s.bot.(accountant); ok && s.stage == playing {
		s.account.inWarmup = max(s.unreported(bot, s.now), 0)
	}
}

// stopPlaying has the watchdog judge the life, when a bot leaves or is dropped.
func (s *botState) stopPlaying(at time.Duration) {
	dog, a := &s.path.Watchdog, &s.account
	a.stopped = at
	dog.Stop(at)
	if a.counted+a.lostAtEnd()+a.onLinks == 0 { // Trouble would pass for a slow pace.
		s.matchBots.worker.engine.paces.Add(s.number, dog, at)
	}
	if s.trouble != nil {
		s.trouble.Stop(at)
	}
	heard := dog.Heard()
	if heard.Packets == 0 && !dog.HasSent() {
		return
	}
	if spoken := dog.Spoken(); at-spoken.Last >= s.group.Client.Timeout && at-heard.Last < s.group.Client.Timeout && spoken.Last < s.joined+time.Second {
		s.matchBots.worker.engine.noteHint("some clients only listened", "they sent nothing after their first second; if they should have, put a rule on client_gap.max")
	}
	silence := blame.Interval{From: max(heard.Last, s.joined), Until: at}
	bot, listens := s.bot.(listener)
	if listens {
		silence.From = bot.LastSnapshot()
	}
	// A bot reports a gap when it ends, so the one that it leaves in would go unmeasured.
	if silence.Length() > min(heard.Allowance(), max(heard.Longest, 2*heard.Mean(), 2*s.tick)) {
		s.recorder.Observe(metric.SnapshotGap, min(at, s.matchBots.worker.end-1), metric.Ms(silence.Length()))
	}
	if lost := silence.Outside(s.matchBots.worker.stallsSince(s.joined)); listens && a.lostAtEnd() == 0 && lost > heard.Allowance() {
		span, _ := dog.Silence(s.joined, at)
		span.Interval = silence
		(*watchdogOwner)(s).Stalled(watchdog.Stall{Span: span, Lost: lost})
	}
}

func (a *account) lostAtEnd() (lost time.Duration) {
	for _, stall := range a.open {
		lost += stall.Lost
	}
	return lost
}

// closeAccount counts the silence that the bot stopped in. It comes after the goodbye, during which reports may still arrive.
func (s *botState) closeAccount(dropped bool) {
	a := &s.account
	bot, keepsAccount := s.bot.(accountant)
	for _, stall := range a.open {
		switch {
		case keepsAccount && stall.Party != blame.Server:
		case dropped:
			s.countMissing(stall.Lost, a.stopped, metric.CauseDropped)
		default:
			s.countMissing(stall.Lost, a.stopped, missingCauses[stall.Party])
		}
	}
	if !keepsAccount {
		return
	}
	missing := s.unaccounted(bot, a.stopped)
	switch {
	case missing <= s.path.Watchdog.Heard().Allowance():
	case dropped:
		s.countMissing(missing, a.stopped, metric.CauseDropped)
	case a.onLinks >= missing/2:
		s.countMissing(missing, a.stopped, metric.CauseNetwork)
	default:
		s.countMissing(missing, a.stopped, metric.CauseServer)
		s.blame(s.gaveUpTicks(a.stopped))
	}
}

// unaccounted is the part of what is unreported that nothing explains.
func (s *botState) unaccounted(bot accountant, until time.Duration) time.Duration {
	life := blame.Interval{From: s.joined, Until: until}
	byTester := life.Length() - life.Outside(s.matchBots.worker.stallsSince(s.joined))
	return s.unreported(bot, until) - s.account.inWarmup - s.account.counted - byTester
}

func (s *botState) gaveUpTicks(until time.Duration) blame.Span {
	return blame.Span{Party: blame.Server, Interval: blame.Interval{From: s.joined, Until: until}, Text: "the server gave up ticks"}
}

// countMissing stamps the ticks before a time with when they were due, so that a phase or a window gets its own.
func (s *botState) countMissing(lost, until time.Duration, cause string) {
	s.account.counted += min(lost, max(until-s.figures.WarmupEnd(), 0))
	step := int(max(missingStep/s.tick, 1))
	for ticks := int(lost / s.tick); ticks > 0; ticks -= step {
		s.recorder.CountCause(metric.TicksMissing, until-time.Duration(ticks)*s.tick, cause, min(ticks, step))
	}
}
