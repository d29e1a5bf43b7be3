package netem

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// Place is a set of the places in a network's mapping where a key may stand.
type Place uint8

// The places.
const (
	// InNetwork is the top of the mapping.
	InNetwork Place = 1 << iota
	// InDirection is under up and down.
	InDirection
	// InEvent is in an item of events.
	InEvent

	anywhere = InNetwork | InDirection | InEvent
)

// A Key is one of a network's settings. Besides these, a network's mapping has
// the mappings up and down, and the list events.
type Key struct {
	Name, Help string
	// Example is a valid value.
	Example string
	Place   Place
	// read is nil for the keys that are not part of the link model.
	read reader
}

// A reader puts the text of a value into the link model.
type reader func(c *conditions, text string, tick time.Duration) error

// Keys lists the settings of a network.
func Keys() []Key { return slices.Clone(keys) }

var keys = []Key{
	{"base", "the network to start from, in place of perfect", "wifi", InNetwork, nil},
	{"rtt", "the round trip, half each way", "80ms", InNetwork | InEvent, readRTT},
	{"delay", "the time one way", "40ms", anywhere, ranged(delay, parseDelay)},
	{"extra_delay", "added to the time one way, as for a spike", "40ms", anywhere, ranged(extraDelay, parseDelay)},
	{"jitter", "how far each packet's delay varies, either way", "10ms", anywhere, ranged(jitter, parseDelay)},
	{"distribution", "the shape of jitter: " + units.Or(distributionNames), "normal", anywhere, readDistribution},
	{"jitter_correlation", "the chance that a packet has the same jitter as the last", "25%", anywhere, ranged(jitterCorrelation, parseShare)},
	{"keep_order", "true: a packet waits for those sent before it", "true", anywhere, switched(keepOrder)},
	{"loss", "the share of packets that are lost, each way", "1%", anywhere, readLoss},
	{"burst", "the mean number of packets in a run of losses", "3", anywhere, ranged(burst, parseBurst)},
	{"loss_model", "one of tc's Markov models, in place of loss and burst", "gemodel 1% 10% 70% 0.1%", anywhere, readLossModel},
	{"extra_loss", "a further share that is lost, independently of loss or loss_model", "0.1%", anywhere, ranged(extraLoss, parseShare)},
	{"duplicate", "the share of packets that arrive twice", "1%", anywhere, ranged(duplicate, parseShare)},
	{"reorder", "the share of packets that skip the delay, and so overtake others", "5%", anywhere, ranged(reorder, parseShare)},
	{"reorder_gap", "the least number of packets from one that skips the delay to the next", "5", anywhere, ranged(reorderGap, parseCount)},
	{"corrupt", "the share of packets that have one bit flipped", "0.1%", anywhere, ranged(corrupt, parseShare)},
	{"rate", "the speed of the line, counting 28 B of headers a packet", "1Mbit", anywhere, ranged(rate, parseRate)},
	{"overhead", "bytes that the line adds to each packet, or with a minus, saves", "14B", anywhere, ranged(overhead, parseOverhead)},
	{"bucket", "the bytes that may pass at once after a lull, as through a token bucket", "4kB", anywhere, ranged(bucket, parseSize)},
	{"queue", "how much may wait for the line, as a time or a size", "200ms", anywhere, readQueue},
	{"limit", "the most packets in the link at once, delayed ones included", "1000", anywhere, ranged(limit, parseCount)},
	{"mtu", "the largest packet, with 28 B of headers; larger ones are dropped", "1280B", anywhere, ranged(mtu, parseMTU)},
	{"slot", "the wait for the medium, after which all waiting packets leave together", "15ms", anywhere, ranged(slot, parseDelay)},
	{"slot_overlap", "true: that wait runs during the delay, as in tc, and not after it", "true", anywhere, switched(slotOverlap)},
	{"slot_jitter", "how far that wait varies, either way", "5ms", anywhere, ranged(slotJitter, parseDelay)},
	{"seed", "mixed into the run's seed, for other weather on this network alone", "7", InNetwork, nil},

	{"recording", "a file that describes a network, such as the output of ping or mtr, a table or a tc script", "ping.txt", InNetwork, nil},
	{"format", "the recording's format, where it cannot be told", "table", InNetwork, nil},
	{"host", "in a recording of several hosts, hops, devices or profiles, the one to use", "game.example.com", InNetwork, nil},
	{"interval", "the time between a recording's probes", "200ms", InNetwork, nil},
	{"offset", "where every bot starts in the recording; left out, each draws its own", "0s", InNetwork, nil},
	{"column", "the name or number of a table's column of round trips", "ping", InNetwork, nil},
	{"unit", "the unit of a table's round trips: s, ms, us or ns", "ms", InNetwork, nil},

	{"from", "when the event first begins, from the start of the run", "5s", InEvent, nil},
	{"until", "when the event ends for good", "15s", InEvent, nil},
	{"every", "the time from one beginning to the next", "2s", InEvent, nil},
	{"for", "how long the event lasts each time", "200ms", InEvent, nil},
	{"stagger", "true: each bot draws its own moment within every", "true", InEvent, nil},
	{"direction", "up, down or both", "up", InEvent, nil},
	{"rebind", "true: the bot's source port changes each time that the event begins", "true", InEvent, nil},
}

// rivals names the key that each key cannot be given with, and so replaces in a base.
var rivals = map[string]string{"rtt": "delay", "delay": "rtt", "loss": "loss_model", "loss_model": "loss"}

// misplaced has the remedy for a word that is not a key where it stands.
var misplaced = map[string]string{
	"rtt":       "one direction has no round trip: write delay, for the time one way",
	"latency":   "write rtt for the round trip, or delay for the time one way",
	"ping":      "write rtt for the round trip, or recording for a file of ping's output",
	"bandwidth": `did you mean "rate"?`,
}

func findKey(name string, place Place) (Key, error) {
	var names []string
	var elsewhere Place
	for _, key := range keys {
		matches := units.Fold(key.Name) == units.Fold(name)
		switch {
		case matches && key.Place&place != 0:
			return key, nil
		case matches:
			elsewhere = key.Place
		case key.Place&place != 0:
			names = append(names, key.Name)
		}
	}
	if place == InNetwork {
		names = append(names, "up", "down", "events")
	}
	remedy, known := misplaced[units.Fold(name)]
	switch {
	case known:
	case config.Mistyped(name) != "":
		remedy = config.Mistyped(name)
	case elsewhere == InEvent:
		remedy = "it belongs in an item of events"
	case elsewhere != 0:
		remedy = "it belongs at the top of the network"
	default:
		remedy = units.Suggest(name, names)
	}
	return Key{}, fmt.Errorf("unknown key %s: %s", units.Quote(name), remedy)
}

// A parser reads one end of a range.
type parser func(text string, tick time.Duration) (float64, error)

func (p parser) parseRange(text string, tick time.Duration) (low, high float64, err error) {
	return units.ParseRange(text, func(end string) (float64, error) { return p(end, tick) })
}

func ranged(p param, parse parser) reader {
	return func(c *conditions, text string, tick time.Duration) error {
		low, high, err := parse.parseRange(text, tick)
		c.set(p, low, high)
		return err
	}
}

func readRTT(c *conditions, text string, tick time.Duration) error {
	low, high, err := parser(parseDelay).parseRange(text, tick)
	c.set(delay, low/2, high/2)
	return err
}

func readDistribution(c *conditions, text string, _ time.Duration) error {
	name, ok := units.Match(text, distributionNames)
	if !ok {
		return fmt.Errorf("unknown distribution %s: %s", units.Quote(text), units.Suggest(text, distributionNames))
	}
	index := float64(slices.Index(distributionNames, name))
	c.set(shape, index, index)
	return nil
}

func switched(p param) reader {
	return func(c *conditions, text string, _ time.Duration) error {
		on, err := units.ParseBool(text)
		c.set(p, 0, 0)
		if on {
			c.set(p, 1, 1)
		}
		return err
	}
}

func readLoss(c *conditions, text string, tick time.Duration) error {
	c.chain = nil
	return ranged(loss, parseShare)(c, text, tick)
}

func readLossModel(c *conditions, text string, _ time.Duration) (err error) {
	c.set(loss, 0, 0)
	c.chain, err = parseChain(text)
	return err
}

func readQueue(c *conditions, text string, tick time.Duration) error {
	if low, high, err := parser(parseDelay).parseRange(text, tick); err == nil {
		c.set(queueTime, low, high)
		c.set(queueBytes, 0, 0)
		return nil
	}
	low, high, err := units.ParseRange(text, units.ParseSize)
	if err != nil || low == 0 {
		return fmt.Errorf("expected a time such as 200ms, up to 1h, or a size such as 64kB, not %s; for a number of packets, use limit", units.Quote(text))
	}
	c.set(queueTime, maxQueueTime, maxQueueTime)
	c.set(queueBytes, float64(low), float64(high))
	return nil
}

// Limits on values, which also keep the model's arithmetic from overflowing.
const (
	maxDelay    = time.Hour
	maxTime     = 365 * 24 * time.Hour
	maxCount    = 1_000_000
	maxDatagram = 65535
)

func parseTime(text string, tick, most time.Duration) (time.Duration, error) {
	d, err := units.ParseDuration(text, tick)
	if err == nil && d > most {
		return 0, fmt.Errorf("%s is over the limit of %s", units.Quote(text), units.FormatDuration(most))
	}
	return d, err
}

func parseDelay(text string, tick time.Duration) (float64, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "+") {
		return 0, fmt.Errorf("%s has a plus sign: leave it out, and to add to the delay, use extra_delay", units.Quote(text))
	}
	d, err := parseTime(text, tick, maxDelay)
	return float64(d), err
}

func parseShare(text string, _ time.Duration) (float64, error) { return units.ParseShare(text) }

func parseBurst(text string, _ time.Duration) (float64, error) {
	length, err := units.ParseFloat(strings.TrimSuffix(text, "packets"))
	if err != nil || length < 1 || length > maxCount {
		return 0, fmt.Errorf("expected a number of packets from 1 to %d, not %s", maxCount, units.Quote(text))
	}
	return length, nil
}

func parseCount(text string, _ time.Duration) (float64, error) {
	n, err := units.ParseInt(strings.TrimSuffix(text, "packets"))
	if err != nil || n < 1 || n > maxCount {
		return 0, fmt.Errorf("expected a whole number of packets from 1 to %d, not %s", maxCount, units.Quote(text))
	}
	return float64(n), nil
}

func parseRate(text string, _ time.Duration) (float64, error) {
	if units.Fold(text) == "unlimited" {
		return 0, nil
	}
	bitRate, err := units.ParseBitRate(text)
	if err == nil && bitRate == 0 {
		return 0, fmt.Errorf(`a rate of %s could mean two things: write "unlimited", or for an outage, loss: 100%%`, units.Quote(text))
	}
	return float64(bitRate), err
}

func parseSize(text string, _ time.Duration) (float64, error) {
	size, err := units.ParseSize(text)
	return float64(size), err
}

func parseOverhead(text string, _ time.Duration) (float64, error) {
	magnitude, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	size, err := units.ParseSize(magnitude)
	if err == nil && size > maxDatagram {
		return 0, fmt.Errorf("%s is over the limit of %dB", units.Quote(text), maxDatagram)
	}
	if negative {
		size = -size
	}
	return float64(size), err
}

// parseMTU takes a bare number, since an MTU is only ever given in bytes.
func parseMTU(text string, _ time.Duration) (float64, error) {
	size, err := units.ParseSize(text)
	if err != nil {
		size, err = units.ParseSize(text + "B")
	}
	if err != nil || size <= headerBytes || size > maxDatagram {
		return 0, fmt.Errorf("expected a size from %dB to %dB, headers included, not %s", headerBytes+1, maxDatagram, units.Quote(text))
	}
	return float64(size), nil
}
