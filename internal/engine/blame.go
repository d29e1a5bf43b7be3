package engine

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

// A witness is a bot that knows whether the client or the server ended its life.
type witness interface {
	// Culprit is "" if it does not.
	Culprit() blame.Party
}

// blameLoss names the party for a life that went wrong, and reports whether the driver's advice on it holds.
func (s *botState) blameLoss(status driver.Status) (advise bool) {
	if status.State == driver.Left || status.Reason == driver.TargetNotAllowed {
		return true
	}
	w := s.matchBots.worker
	if s.stage == playing {
		s.stopPlaying(min(s.now, w.end))
	}
	span, sure := s.path.Watchdog.Silence(s.started, s.now)
	// The bot's time may have run out while the tester stood still.
	lately := blame.Interval{From: min(span.From, s.now-2*watchdog.Noticeable), Until: s.now}
	if lately.Outside(w.stallsSince(lately.From)) < lately.Length()/2 {
		return false
	}
	var culprit blame.Party
	if bot, ok := s.bot.(witness); ok {
		culprit = bot.Culprit()
	}
	if s.serverExited() {
		culprit = blame.Server
	}
	reason := " (" + units.Printable(status.Reason) + ")"
	stalledByOther := slices.ContainsFunc(s.account.open, func(stall watchdog.Stall) bool { return stall.Party != blame.Client })
	switch silent := slices.Contains([]string{driver.TimedOut, driver.NoAnswer, watchdog.ClientHung}, status.Reason); {
	case s.bot == nil:
		span.Party, span.Text = blame.Server, "a bot's setup failed"+reason
	case culprit == blame.Client && stalledByOther:
		return true // It gave up on that.
	case silent, sure && culprit != blame.Server:
	case culprit == "" && s.group.Client.Pause.For > 0 && s.now-s.path.Watchdog.Spoken().Last > watchdog.Noticeable:
		span.Party, span.From, span.Text = blame.Client, s.path.Watchdog.Spoken().Last, paused
	case culprit == blame.Client:
		span.Party, span.Text = blame.Client, "the client gave up"+reason
	case culprit == blame.Server || span.Party == blame.Server || span.Party == blame.Client && span.Length() <= watchdog.Noticeable:
		span.Party, span.Text = blame.Server, "the server refused or dropped bots"+reason
	}
	if status.Reason == driver.TimedOut && span.Party == blame.Server && s.path.Watchdog.Resting() {
		w.engine.noteHint(status.Reason, "the client was silent too; if the game is quiet for so long by nature, raise client.timeout")
	}
	w.blame.Add(span, s.number)
	return true
}

// blameWait names the party that kept a bot from playing until the run was over.
func (s *botState) blameWait() {
	span := blame.Span{Party: blame.Server, Text: "the server kept bots waiting"}
	wait := blame.Interval{From: s.firstTried, Until: s.now}
	if trouble, ok := s.path.Watchdog.LinkTrouble(wait); ok {
		span = trouble
	} else if s.path.Watchdog.Spoken().First > s.started+wait.Length()/2 {
		span = blame.Span{Party: blame.Client, Text: "the client was slow to start"}
	}
	span.Interval = wait
	s.blame(span)
}
