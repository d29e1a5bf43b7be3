package watchdog

import (
	"cmp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// judge reports the links' troubles and the stalls among the pauses that are set aside, and returns the stalls.
func (w *Watchdog) judge(now time.Duration) (stalls []blame.Interval) {
	troubles := slices.Concat(w.links[tcp.Up].troubles, w.links[tcp.Down].troubles)
	w.links[tcp.Up].troubles, w.links[tcp.Down].troubles = nil, nil
	w.reportTroubles(troubles)
	explained := append(w.owner.TesterStalls(w.joined), w.streams.refused...)
	stalls, w.streams.refused = w.streams.refused, nil
	for _, trouble := range slices.Concat(troubles, w.openTroubles(now), []blame.Span{w.links[tcp.Up].latest, w.links[tcp.Down].latest}) {
		explained = append(explained, trouble.Interval)
	}
	if w.rebound > 0 {
		// The server sends to the old address until it learns the new one, if it ever does.
		explained = append(explained, blame.Interval{From: w.rebound, Until: max(w.served, w.rebound)})
		if w.served < w.rebound+w.RoundTrip()+Noticeable {
			explained[len(explained)-1].Until = now
		}
	}
	for i := range explained {
		explained[i].Until += w.RoundTrip()
	}
	slices.SortFunc(explained, blame.ByStart)

	// Of two sides that fell silent, the first to break off is to blame. The server can owe an answer only once the
	// client's last packet has reached it.
	suspects := w.judgeApart(slices.Concat(w.sides.suspects(explained, now), w.channels.suspects(explained, now)), explained, now)
	began := func(s suspect) time.Duration {
		if s.party == blame.Server {
			return s.From - w.RoundTrip() - Noticeable/2
		}
		return s.From
	}
	suspects = w.findWaits(suspects)
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(began(a), began(b)) })
	for _, s := range suspects {
		switch own := s.Outside(explained); {
		case own <= s.allowance:
		case s.unsure:
			w.owner.Unsure(mayBeDone)
		default:
			w.report(s, own)
			stalls = append(stalls, s.Interval)
			explained = append(explained, blame.Interval{From: s.From, Until: s.Until + w.RoundTrip()})
			slices.SortFunc(explained, blame.ByStart)
		}
	}
	return stalls
}

// report takes a suspect of which too much is unexplained.
func (w *Watchdog) report(s suspect, lost time.Duration) {
	if s.waitedFor == "" {
		w.owner.Stalled(Stall{blame.Span{Party: s.party, Interval: s.Interval, Text: s.describe()}, lost})
		if w.mayHaveWaited(s) {
			w.owner.Unsure(mayHaveWaited)
		}
		return
	}
	stall := Stall{Span: blame.Span{Party: s.waitedFor, Interval: s.Interval, Text: blame.WaitedForLink}}
	if s.open {
		stall.Lost = lost
		w.owner.Unsure(endedInWait)
	}
	w.owner.Stalled(stall)
}

// reportTroubles passes over what is the tester's doing, since no packet leaves a link while that stands still.
func (w *Watchdog) reportTroubles(troubles []blame.Span) {
	for _, trouble := range troubles {
		if trouble.Outside(w.owner.TesterStalls(trouble.From)) > Noticeable {
			w.owner.Stalled(Stall{Span: trouble})
		}
	}
}

func (s suspect) describe() string {
	if s.hungUp {
		return "the " + ServerHungUp
	}
	return s.text
}

// conclude judges what is left of a life, and the silence that it ends in.
func (w *Watchdog) conclude(now time.Duration) {
	life := blame.Interval{From: w.joined, Until: now}
	if !w.HasSent() && w.heard.Packets == 0 && life.Length() > Noticeable {
		w.owner.Stalled(Stall{blame.Span{Party: blame.Client, Interval: life, Text: "the client sent nothing over its link"}, life.Length()})
		return
	}
	w.endRefusal(now)
	silence := blame.Interval{From: max(w.served, w.joined), Until: now}
	trouble, troubled := w.LinkTrouble(silence)
	open := w.openTroubles(now)
	stalls := w.judge(now)
	w.reportTroubles(open)
	stalls = append(stalls, w.owner.TesterStalls(w.joined)...)
	slices.SortFunc(stalls, blame.ByStart)
	if lost := silence.Outside(stalls); troubled && lost > w.heard.Allowance() {
		w.owner.Stalled(Stall{trouble, lost})
	}
}
