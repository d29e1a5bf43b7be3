package watchdog

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	// waitsMax are kept for a server.
	waitsMax = 1 << 14
	// Among many losses, one fits a freeze by chance, but seldom several do. So n waits are believed only among n*n*lossesPerWait.
	lossesPerWait = 3
	// relayedWithin is how soon a server in lockstep goes on once it has what it waited for.
	relayedWithin = Noticeable / 2
	// leadMax is how long before the server needs an input it may be sent.
	leadMax = 2 * Noticeable
	// A game sends a lost packet again within resentWithin. A side that takes longer has stalled as well.
	resentWithin = time.Second + Noticeable
)

const (
	mayHaveWaited = "both sides fell silent on links that lost packets, and loadbot cannot tell whether a game in lockstep " +
		"was waiting for one of those; run again with --network lan to find out"
	endedInWait = "bots left during a silence that was no longer than the game's waits for lost packets, " +
		"and loadbot cannot tell whether it was one more of those; it weighs less in a longer run"
)

// Waits is what the bots of one server tell each other. In lockstep, the server has nothing to send while one bot's
// link keeps an input from it, and to each of the others it looks frozen. Its zero value is ready for any goroutine.
type Waits struct {
	mu sync.Mutex
	// all is sorted by Until.
	all []wait
	// losses counts the runs of drops on all of the bots' uplinks.
	losses atomic.Int64
}

// A wait is a time in which nothing came from a bot, after its link had lost a packet or held it back.
// If the server was waiting for that bot, it goes on between Until and latest.
type wait struct {
	blame.Interval
	link   blame.Party
	latest time.Duration
}

func (ws *Waits) search(until time.Duration) int {
	i, _ := slices.BinarySearchFunc(ws.all, until, func(w wait, until time.Duration) int { return cmp.Compare(w.Until, until) })
	return i
}

func (ws *Waits) add(w wait) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.all) == waitsMax {
		ws.all = slices.Delete(ws.all, 0, waitsMax/2)
	}
	ws.all = slices.Insert(ws.all, ws.search(w.Until), w)
}

// explain names the link if waits, one after the other, lasted from about the start of a silence to its very end.
// A packet that is lost near a freeze does not do that, unless it is sent again just as the server thaws.
func (ws *Waits) explain(silence blame.Interval) (link blame.Party) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	from := silence.Until
	for _, w := range slices.Backward(ws.all[ws.search(silence.From):ws.search(silence.Until+1)]) {
		if w.latest >= from {
			link, from = cmp.Or(link, w.link), min(from, w.From)
		}
	}
	if from-silence.From > Noticeable {
		return ""
	}
	return link
}

// drop takes a packet that a link has lost.
func (w *Watchdog) drop(d tcp.Direction, at time.Duration, why netem.Drop) {
	if d == tcp.Up && w.links[d].why == "" && w.owner != nil {
		if waits := w.owner.Waits(); waits != nil {
			waits.losses.Add(1)
		}
	}
	w.links[d].drop(at, why)
}

// noteWait comes as the server ends a long gap, and tells the other bots if this one may have caused it.
func (w *Watchdog) noteWait(now time.Duration) {
	server, waits := &w.sides[tcp.Down], w.owner.Waits()
	if turn := server.turn(now); turn.Length() > Noticeable && len(w.keptWaiting) < pausesMax {
		w.keptWaiting = append(w.keptWaiting, turn)
	}
	lull, answered := server.lull(now)
	// A client that merely sends at its own pace leaves a lull of two gaps when a packet is lost.
	if waits == nil || server.leads() || lull.Length() <= max(2*server.ticks.mean()+4*beatLength, relayedWithin) {
		return
	}
	found := wait{Interval: lull, latest: now + w.RoundTrip() + relayedWithin}
	if !answered { // The server has had to ask again, and cannot go on before the answer.
		found.Until += max(w.RoundTrip(), 2*beatLength)
	}
	// A frozen client is waited for too, but only once the server has used all of its inputs. If some were left, an earlier one was missing.
	since := server.sent - w.RoundTrip()
	if server.prompts > 1 {
		since -= leadMax + lull.Length()
	}
	if lull.From-server.sent <= min(time.Duration(server.prompts)*server.ticks.mean(), leadMax) {
		found.From = server.sent // The client ran ahead before it waited too.
	}
	for d := range w.links {
		l := &w.links[d]
		last := max(l.drops.Until, l.latest.Until)
		lost := l.why != "" || answered && last >= max(since, 1)
		if lost && now-max(last, lull.From) <= resentWithin+w.RoundTrip() {
			found.link = linkParties[d]
			waits.add(found)
			return
		}
	}
}

// lull gives the last time in which no prompt came to a side that is about to send, and whether it answers the prompt that ended it.
func (s *side) lull(now time.Duration) (_ blame.Interval, answered bool) {
	switch {
	case s.prompts == 0 || now-s.lastPrompt > min(2*s.turns.mean()+4*beatLength, relayedWithin):
		return blame.Interval{From: max(s.sent, s.lastPrompt), Until: now}, false
	case s.prompts == 1:
		return blame.Interval{From: s.sent, Until: s.lastPrompt}, true
	}
	return blame.Interval{From: s.priorPrompt, Until: s.lastPrompt}, true
}

// findWaits marks the suspects that were waits for a link, and adds the freezes that hid among such waits.
//
// Once the server is known to wait, so is a client that was silent in a wait, and a server in whose silence the life ended
// before anything could end it. Neither may have lasted longer than a wait does.
func (w *Watchdog) findWaits(suspects []suspect) []suspect {
	waits := w.owner.Waits()
	if waits == nil {
		return suspects
	}
	losses := waits.losses.Load() - w.lossesJudged
	w.lossesJudged += losses
	var longest blame.Span
	var found int64
	var others []blame.Interval
	for _, turn := range w.keptWaiting {
		link := waits.explain(turn)
		if link == "" {
			others = append(others, turn)
			continue
		}
		found++
		if turn.Length() > longest.Length() {
			longest = blame.Span{Party: link, Interval: turn}
		}
	}
	w.keptWaiting = nil
	if found == 0 || found*found*lossesPerWait < losses {
		return suspects
	}
	for i := range suspects {
		s := &suspects[i]
		if s.party == blame.Server && !s.hungUp {
			s.waitedFor = waits.explain(s.Interval)
		}
		switch {
		case s.waitedFor != "" || s.hungUp || s.Length() > longest.Length()+relayedWithin:
		case s.open:
			s.waitedFor = longest.Party
		case s.party == blame.Client:
			s.waitedFor = waits.explain(blame.Interval{From: s.From, Until: s.Until + w.RoundTrip() + relayedWithin/2})
		}
	}
	if found > int64(len(others)) {
		suspects = addFreezes(suspects, others, max(2*longest.Length(), resentWithin)+relayedWithin)
	}
	return suspects
}

// addFreezes takes the server's turns that were no waits, where most were. Waits may leave it no cadence to break, and are no habit of its own.
func addFreezes(suspects []suspect, turns []blame.Interval, allowance time.Duration) []suspect {
	for _, turn := range turns {
		known := slices.ContainsFunc(suspects, func(s suspect) bool { return s.party == blame.Server && s.Until == turn.Until })
		if !known && turn.Length() > allowance {
			suspects = append(suspects, suspect{pause: pause{Interval: turn}, rules: &serverRules, allowance: allowance})
		}
	}
	return suspects
}

// mayHaveWaited reports whether a stall looks like lockstep on a lossy link, though no wait explains it.
func (w *Watchdog) mayHaveWaited(s suspect) bool {
	server := &w.sides[tcp.Down]
	pace := max(server.ticks.mean(), w.sides[tcp.Up].ticks.mean()) // A server that ticks slowly has no short turns to give one.
	slowed := s.prompts < ignoredPrompts || time.Duration(s.prompts)*pace < s.Length()*2/3
	return w.isLossy() && slowed && (s.rules == &serverRules || s.rules == &clientRules) && !server.leads()
}
