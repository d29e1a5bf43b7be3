package netem

import "time"

// lossState is where a link is in its loss model. Every model starts in state
// 0, in which the link is good.
type lossState uint8

// defaultBurstIdle is longer than a game waits between its packets, and shorter than
// it waits to repeat a handshake.
const defaultBurstIdle = 250 * time.Millisecond

// remembers reports whether a link that has been idle for so long is still in, or between, its bursts.
func (l *Link) remembers(c *conditions, idle time.Duration) bool {
	if c.has(burstIdle) {
		return l.sent > 1 && idle <= l.duration(c, burstIdle)
	}
	return l.sent > 1 && idle <= defaultBurstIdle
}

// lose steps a loss model by one packet, which follows an idle time.
func (l *Link) lose(c *conditions, idle time.Duration, state *lossState, draw, step purpose) Drop {
	share, length := l.value(c, loss), l.value(c, burst)
	switch {
	case c.chain != nil:
		*state = c.chain.step(*state, uniform(l.seed, step, l.sent))
		share = c.chain.Loss[*state]
	case share >= 1:
		return Outage
	case length > 0 && share > 0 && l.remembers(c, idle):
		// A Gilbert chain: a burst ends with chance 1/length, and begins as
		// often as the share of loss demands.
		length = max(length, ShortestBurst(share))
		if *state == 0 {
			share /= length * (1 - share)
		} else {
			share = 1 - 1/length
		}
	}
	lost := l.chance(draw, share)
	if c.chain == nil {
		*state = 0
		if lost {
			*state = 1
		}
	}
	if lost {
		return Lost
	}
	return 0
}

// ShortestBurst is the mean length of bursts that have one packet between them.
func ShortestBurst(share float64) float64 { return share / (1 - share) }

// A Chain is a Markov model of loss, which takes a step for each packet.
type Chain struct {
	// Move[i][j] is the chance of going from state i to another state j.
	Move [4][4]float64
	// Loss[i] is the chance that a packet is lost in state i.
	Loss [4]float64
}

func (c *Chain) step(from lossState, u float64) lossState {
	for to, chance := range &c.Move[from] {
		u -= chance
		if u < 0 {
			return lossState(to)
		}
	}
	return from
}
