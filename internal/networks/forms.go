package networks

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/netem"
)

// forms has the ways in which a network's keys spell their values.
var forms = config.Forms{
	"delay":        ranged(parseDelay),
	"chance":       ranged(config.Tickless(units.ParseShare)),
	"burst":        ranged(parseBurst),
	"packets":      ranged(parseCount),
	"bit_rate":     ranged(parseRate),
	"size":         ranged(parseSize),
	"overhead":     ranged(parseOverhead),
	"mtu":          ranged(parseMTU),
	"backlog":      config.Parsed(parseBacklog),
	"distribution": config.Parsed(parseDistribution),
	"chain":        config.Parsed(config.Tickless(parseChain)),
	"time":         config.Parsed(parseMoment),
	"length":       config.Parsed(parseLength),
	"salt":         config.Parsed(config.Tickless(parseSeed)),
	"format":       config.Parsed(config.Tickless(recording.ParseFormat)),
	"unit":         config.Parsed(config.Tickless(recording.ParseUnit)),
}

// ranged makes the form of a value that may be a range, from the parser of one end.
func ranged(parse config.Parser[float64]) config.Form {
	return config.Parsed(func(text string, tick time.Duration) (netem.Range, error) { return parseRange(parse, text, tick) })
}

func parseRange(parse config.Parser[float64], text string, tick time.Duration) (netem.Range, error) {
	low, high, err := units.ParseRange(text, func(end string) (float64, error) { return parse(end, tick) })
	return netem.Range{Low: low, High: high}, err
}

func parseDistribution(text string, _ time.Duration) (netem.Distribution, error) {
	names := []string{netem.Uniform: "uniform", netem.Normal: "normal", netem.Pareto: "pareto", netem.ParetoNormal: "paretonormal", netem.Heavy: "heavy"}
	if i := config.Index(names, text); i >= 0 {
		return netem.Distribution(i), nil
	}
	return 0, fmt.Errorf("unknown distribution %s: %s", units.Quote(text), units.Suggest(text, names))
}

func parseBacklog(text string, tick time.Duration) (netem.Backlog, error) {
	if wait, err := parseRange(parseDelay, text, tick); err == nil {
		return netem.Backlog{Time: wait}, nil
	}
	if size, err := parseRange(parseSize, text, tick); err == nil && size.Low > 0 {
		return netem.Backlog{Bytes: size}, nil
	}
	return netem.Backlog{}, fmt.Errorf("expected a time such as 200ms, up to 1h, or a size such as 64kB, not %s; for a number of packets, use limit", units.Quote(text))
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("expected a whole number, 0 or more, not %s", units.Quote(text))
	}
	return seed, nil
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

func parseMoment(text string, tick time.Duration) (time.Duration, error) {
	return parseTime(text, tick, maxTime)
}

func parseLength(text string, tick time.Duration) (time.Duration, error) {
	d, err := parseMoment(text, tick)
	if err == nil && d == 0 {
		return 0, errors.New("the time must be above 0")
	}
	return d, err
}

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
	if err != nil || size <= netem.HeaderBytes || size > maxDatagram {
		return 0, fmt.Errorf("expected a size from %dB to %dB, headers included, not %s", netem.HeaderBytes+1, maxDatagram, units.Quote(text))
	}
	return float64(size), nil
}
