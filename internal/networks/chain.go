package networks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// parseChain reads one of tc's two loss models, with tc's defaults.
func parseChain(text string) (netem.Chain, error) {
	words := strings.Fields(text)
	if len(words) < 2 {
		return netem.Chain{}, errChainForm
	}
	given := make([]float64, len(words)-1)
	for i, word := range words[1:] {
		var err error
		if given[i], err = units.ParseShare(word); err != nil {
			return netem.Chain{}, err
		}
	}
	switch {
	case words[0] == "gemodel" && len(given) <= 4:
		p := [4]float64{1: 1 - given[0], 2: 1}
		copy(p[:], given)
		return netem.Chain{Move: [4][4]float64{{1: p[0]}, {0: p[1]}}, Loss: [4]float64{p[3], p[2]}}, nil
	case words[0] == "state" && len(given) <= 5:
		p := [5]float64{1: 1 - given[0], 3: 1}
		copy(p[:], given)
		return fourStates(p[0], p[1], p[2], p[3], p[4])
	}
	return netem.Chain{}, errChainForm
}

var errChainForm = errors.New(`write "gemodel P [R [1-H [1-K]]]" or "state P13 [P31 [P32 [P23 [P14]]]]", as in "gemodel 1% 10%"`)

// fourStates numbers its arguments from 1, as tc does: 1 is good, 2 is good
// within a burst, 3 is lost within a burst, and 4 is an isolated loss.
func fourStates(p13, p31, p32, p23, p14 float64) (netem.Chain, error) {
	const rounding = 1e-9
	if p13+p14 > 1+rounding || p31+p32 > 1+rounding {
		return netem.Chain{}, fmt.Errorf("the chances of leaving a state add up to over 100%%: P13 + P14 is %.4g%% and P31 + P32 is %.4g%%",
			100*(p13+p14), 100*(p31+p32))
	}
	return netem.Chain{
		Move: [4][4]float64{{2: p13, 3: p14}, {2: p23}, {0: p31, 1: p32}, {0: 1}},
		Loss: [4]float64{2: 1, 3: 1},
	}, nil
}
