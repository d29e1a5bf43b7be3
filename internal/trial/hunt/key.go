package hunt

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/quantity"
)

// The keys that are the hunt's own. Any other is the profile's.
const (
	loss   = "loss"
	jitter = "jitter"
	rate   = "rate"
	rtt    = "rtt"
	spike  = "spike"
	outage = "outage"
)

// networkKeys are in the order in which shrinking tries to do without them.
// What is drawn at random goes first, since its draws shift when packets do.
var networkKeys = []string{loss, jitter, rate, rtt, spike, outage}

// UsualKeys are the hunt's own, with the ranges that players commonly meet.
var UsualKeys = []struct{ Name, Range, Help string }{
	{rtt, "0..300ms", "it replaces each network's own round trip"},
	{jitter, "0..50ms", "it replaces each network's own jitter"},
	{loss, "0..10%", "it replaces each network's own loss"},
	{rate, "256kbit..10Mbit", "it replaces each network's own bandwidth, starting from the top of the range"},
	{outage, "0..1s", "it adds one outage of that length"},
	{spike, "0..500ms", "it adds that much delay once, for " + units.FormatDuration(spikeLength)},
}

// spikeLength is how long a spike's extra delay lasts.
const spikeLength = 500 * time.Millisecond

// A key is one thing that a hunt varies.
type key struct {
	name string
	// ladder runs from the mildest value to the harshest. Its first rung, the
	// level 0, stands for the key as the profile has it.
	ladder []rung
	bounds finding.Bounds
}

type rung struct {
	value finding.Value
	// harshness is the share of the way from the mild end of the range to the other.
	harshness float64
}

func (k *key) top() int { return len(k.ladder) - 1 }

func (k *key) isEvent() bool { return k.name == outage || k.name == spike }

func (k *key) isNetwork() bool { return slices.Contains(networkKeys, k.name) }

// length is how long an event lasts at this level.
func (k *key) length(level int) time.Duration {
	if k.name == spike {
		return spikeLength
	}
	length, _ := units.ParseDuration(string(k.ladder[level].value), 0) // parseKey has checked it
	return length
}

// levelAt finds the harshest level that is at most this harsh, or else the mildest.
func (k *key) levelAt(harshness float64) int {
	level := k.top()
	for level > 1 && k.ladder[level].harshness > harshness {
		level--
	}
	return level
}

// between finds the level halfway from low to high, if there is one.
func (k *key) between(low, high int) (level int, ok bool) {
	half := k.levelAt((k.ladder[low].harshness + k.ladder[high].harshness) / 2)
	return min(max(half, low+1), high-1), high-low > 1
}

// turn makes the mild end the harsh one.
func (k *key) turn() {
	slices.Reverse(k.ladder[1:])
	for i := range k.ladder[1:] {
		k.ladder[i+1].harshness = 1 - k.ladder[i+1].harshness
	}
}

// parseKeys reads the values of --within.
func parseKeys(flags []string) ([]*key, error) {
	if len(flags) > maxKeys {
		return nil, fmt.Errorf("--within is given %d times, and a hunt varies at most %d keys", len(flags), maxKeys)
	}
	var keys []*key
	for _, flag := range flags {
		k, err := parseKey(flag)
		if err == nil && slices.ContainsFunc(keys, func(other *key) bool { return other.name == k.name }) {
			err = errors.New("this key is given twice; give it one range")
		}
		if err != nil {
			return nil, fmt.Errorf("--within %s: %w", units.Quote(flag), err)
		}
		keys = append(keys, k)
	}
	return keys, nil
}

func parseKey(flag string) (*key, error) {
	name, bounds, _ := strings.Cut(flag, "=")
	lowText, highText, _ := strings.Cut(bounds, "..")
	low, lowOK := quantity.Parse(lowText)
	high, highOK := quantity.Parse(highText)
	if name = strings.TrimSpace(name); name == "" || !lowOK || !highOK {
		return nil, errors.New("write KEY=LOW..HIGH, as in rtt=20ms..300ms")
	}
	if own, ok := units.Match(strings.TrimPrefix(name, "network."), networkKeys); ok {
		name = own
	} else if units.Fold(name) == "seed" {
		return nil, errors.New("a hunt varies the seed itself; use --seed for the first")
	}
	if err := quantity.ShareUnit(&low, &high); err != nil {
		return nil, err
	}
	if low.Amount.Cmp(high.Amount) >= 0 {
		return nil, errors.New("HIGH must be above LOW: put the smaller end first")
	}
	k := &key{name: name, ladder: newLadder(low, high, !strings.Contains(lowText+highText, "."))}
	k.bounds = finding.Bounds{Key: name, Low: k.ladder[1].value, High: k.ladder[k.top()].value}
	if _, err := units.ParseDuration(string(k.bounds.High), 0); k.isEvent() && (err != nil || low.Amount.Sign() < 0) {
		return nil, fmt.Errorf("write times of 0 or more, as in %s=0..500ms", name)
	}
	if name == rate {
		if low.Amount.Sign() <= 0 {
			return nil, errors.New("a rate is above 0: write the range as in rate=256kbit..10Mbit")
		}
		// Halving a rate is as harsh from any height.
		ratio, _ := new(big.Rat).Quo(high.Amount, low.Amount).Float64()
		for i, r := range k.ladder {
			k.ladder[i].harshness = math.Log1p(r.harshness*(ratio-1)) / math.Log(ratio)
		}
		k.turn()
	}
	return k, nil
}

// newLadder lists round values from low to high, about two digits apart. Ends
// that are written as whole numbers, with no unit or in ticks, give whole ones.
func newLadder(low, high quantity.Quantity, writtenWhole bool) []rung {
	from, _ := low.Amount.Float64()
	span, _ := new(big.Rat).Sub(high.Amount, low.Amount).Float64()
	finest := math.Floor(math.Log10(span)) - 2
	if span <= math.Pow(10, finest+2) {
		finest--
	}
	if writtenWhole && (low.Unit == "" || low.Unit == "B" || strings.HasPrefix(low.Unit, "tick")) {
		finest = max(finest, 0)
	}
	ladder := []rung{{}}
	for at := low; at.Amount.Cmp(high.Amount) < 0; {
		amount, _ := at.Amount.Float64()
		ladder = append(ladder, rung{tidy(at), (amount - from) / span})
		step, _ := new(big.Rat).SetString(fmt.Sprintf("1e%.0f", max(finest, math.Floor(math.Log10(amount-from)+1e-9)-1)))
		steps := new(big.Rat).Quo(at.Amount, step)
		steps.SetInt(new(big.Int).Div(steps.Num(), steps.Denom()))
		at.Amount = steps.Mul(steps.Add(steps, big.NewRat(1, 1)), step)
	}
	return append(ladder, rung{tidy(high), 1})
}

// tidy writes 0.066s as 66ms, and 10000kbit as 10Mbit.
func tidy(q quantity.Quantity) finding.Value {
	text := q.String()
	if d, err := units.ParseDuration(text, 0); err == nil && q.Unit != "" {
		text = units.FormatDuration(d)
	} else if bits, err := units.ParseBitRate(text); err == nil && q.Unit != "" {
		text = units.FormatBitRate(bits)
	}
	return finding.Value(text)
}
