package netem

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// lossState is where a link is in its loss model. Every model starts in state
// 0, in which the link is good.
type lossState uint8

// lose steps a loss model by one packet.
func (l *Link) lose(c *conditions, state *lossState, draw, step purpose) Drop {
	share, length := l.value(c, loss), l.value(c, burst)
	switch {
	case c.chain != nil:
		*state = c.chain.step(*state, uniform(l.seed, step, l.sent))
		share = c.chain.loss[*state]
	case share >= 1:
		return Outage
	case length > 0 && share > 0 && l.sent > 1:
		// A Gilbert chain: a burst ends with chance 1/length, and begins as
		// often as the share of loss demands.
		length = max(length, shortestBurst(share))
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

// shortestBurst is the mean length of bursts that have one packet between them.
func shortestBurst(share float64) float64 { return share / (1 - share) }

// A chain is a Markov model of loss, which takes a step for each packet.
type chain struct {
	// move[i][j] is the chance of going from state i to another state j.
	move [4][4]float64
	// loss[i] is the chance that a packet is lost in state i.
	loss [4]float64
}

func (c *chain) step(from lossState, u float64) lossState {
	for to, chance := range &c.move[from] {
		if u -= chance; u < 0 {
			return lossState(to)
		}
	}
	return from
}

// parseChain reads one of tc's two loss models, with tc's defaults.
func parseChain(text string) (*chain, error) {
	words := strings.Fields(text)
	if len(words) < 2 {
		return nil, errChainForm
	}
	given := make([]float64, len(words)-1)
	for i, word := range words[1:] {
		var err error
		if given[i], err = units.ParseShare(word); err != nil {
			return nil, err
		}
	}
	switch {
	case words[0] == "gemodel" && len(given) <= 4:
		p := [4]float64{1: 1 - given[0], 2: 1}
		copy(p[:], given)
		return &chain{move: [4][4]float64{{1: p[0]}, {0: p[1]}}, loss: [4]float64{p[3], p[2]}}, nil
	case words[0] == "state" && len(given) <= 5:
		p := [5]float64{1: 1 - given[0], 3: 1}
		copy(p[:], given)
		return fourStates(p[0], p[1], p[2], p[3], p[4])
	}
	return nil, errChainForm
}

var errChainForm = errors.New(`write "gemodel P [R [1-H [1-K]]]" or "state P13 [P31 [P32 [P23 [P14]]]]", as in "gemodel 1% 10%"`)

// fourStates numbers its arguments from 1, as tc does: 1 is good, 2 is good
// within a burst, 3 is lost within a burst, and 4 is an isolated loss.
func fourStates(p13, p31, p32, p23, p14 float64) (*chain, error) {
	const rounding = 1e-9
	if p13+p14 > 1+rounding || p31+p32 > 1+rounding {
		return nil, fmt.Errorf("the chances of leaving a state add up to over 100%%: P13 + P14 is %.4g%% and P31 + P32 is %.4g%%",
			100*(p13+p14), 100*(p31+p32))
	}
	return &chain{
		move: [4][4]float64{{2: p13, 3: p14}, {2: p23}, {0: p31, 1: p32}, {0: 1}},
		loss: [4]float64{2: 1, 3: 1},
	}, nil
}
