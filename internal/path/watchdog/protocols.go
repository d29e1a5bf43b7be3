package watchdog

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

type protocol uint8

const (
	overUDP protocol = iota
	overTCP
)

// playEvery is the longest mean gap of a client whose packets are play, though nothing ever answers them.
const playEvery = 100 * time.Millisecond

// protocols keeps apart the two conversations of a bot that uses both UDP and TCP, so that chat or a heartbeat
// on one cannot hide that play has died on the other.
type protocols [2]conversation

// use returns the protocol's own conversation, or nil while the bot uses no other.
func (w *Watchdog) use(p protocol, at time.Duration) *conversation {
	w.used[p] = true
	if w.apart == nil {
		if !w.used[1-p] || w.owner == nil {
			return nil
		}
		w.apart = new(protocols)
		w.apart[overUDP].restart(at)
		w.apart[overTCP].restart(at)
	}
	return &w.apart[p]
}

// pace is the mean gap of the busier side, while it sent.
func (c *conversation) pace() (pace time.Duration, ok bool) {
	for i := range c {
		if s := &c[i]; s.beats >= habitBeats && (!ok || (s.sent-s.began)/time.Duration(s.beats) < pace) {
			pace, ok = (s.sent-s.began)/time.Duration(s.beats), true
		}
	}
	return pace, ok
}

// suspects are those of the protocol that carries play, which is the one with the quicker pace.
func (ps *protocols) suspects(explained []blame.Interval, now time.Duration) []suspect {
	udp, tcpSuspects := ps[overUDP].suspects(explained, now), ps[overTCP].suspects(explained, now)
	udpPace, onUDP := ps[overUDP].pace()
	tcpPace, onTCP := ps[overTCP].pace()
	play, pace, suspects := &ps[overUDP], udpPace, udp
	if !onUDP || onTCP && tcpPace < udpPace {
		play, pace, suspects = &ps[overTCP], tcpPace, tcpSuspects
	}
	if !onUDP && !onTCP || pace > playEvery && play[tcp.Down].beats == 0 {
		return nil
	}
	// A lobby's connection falls quiet once play begins on the other protocol.
	other := &ps[overUDP]
	if play == other {
		other = &ps[overTCP]
	}
	if otherPace, ok := other.pace(); ok && otherPace <= playEvery {
		return slices.DeleteFunc(suspects, func(s suspect) bool { return !s.ignoring })
	}
	return suspects
}
