package profiles

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// forms has the ways in which a profile's keys spell their values, besides those of their Go types.
var forms = config.Forms{
	"share":    config.Quantity(config.Tickless(units.ParseShare), units.FormatShare),
	"drift":    config.Quantity(config.Tickless(units.ParsePPM), units.FormatPPM),
	"distance": config.Quantity(config.Tickless(units.ParseDistance), units.FormatDistance),
	"rate":     config.Quantity(parsePeriod, units.FormatPeriod),
	"tick":     config.Quantity(config.Tickless(parseTick), units.FormatPeriod),
	"ticks":    config.Quantity(config.Tickless(parseTicks), strconv.Itoa),
	"seed":     config.Parsed(config.Tickless(ParseSeed)),
	"word":     config.Parsed(config.Tickless(parseWord)),
	"url":      config.Parsed(config.Tickless(parseURL)),
	"words":    config.NewForm(readWords, nil),
	"rules":    config.NewForm(readRules, nil),
	"path":     config.NewForm(readPath, writePath),
	"params":   config.NewForm(readBlock, nil),
	"options":  config.NewForm(readBlock, writeOptions),
	// Networks are read once all of them are known.
	"network":  config.NewForm(readAsIs, writeNetwork),
	"networks": config.NewForm(readAsIs, writeNetworks),
}

func parsePeriod(text string, tick time.Duration) (time.Duration, error) {
	d, err := units.ParsePeriod(text, tick)
	if err == nil && (d < time.Millisecond || d > time.Second) {
		err = fmt.Errorf("%s is outside the limit of 1ms to 1s (1000Hz to 1Hz)", strings.TrimSpace(text))
	}
	return d, err
}

// parseTick refuses a tick that is written in ticks.
func parseTick(text string) (time.Duration, error) { return parsePeriod(text, 0) }

// parseTicks reads a count of ticks, which may say so.
func parseTicks(text string) (int, error) {
	return units.ParseInt(strings.TrimSuffix(strings.TrimSuffix(text, "ticks"), "tick"))
}

// ParseSeed reads the value of the key seed.
func ParseSeed(text string) (uint64, error) {
	if n, err := strconv.ParseUint(text, 10, 64); err == nil && n > math.MaxInt32 {
		return n, nil
	}
	n, err := units.ParseInt(text)
	if err == nil && n < 0 {
		err = fmt.Errorf("%d is negative: write 0 or more", n)
	}
	return uint64(n), err
}

// parseWord reads a name that somebody else checks.
func parseWord(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.IndexAny(text, "“”‘’„") == 0 { // config.Read names the quotes
		return "", config.ErrNoValue
	}
	return text, nil
}

func parseURL(text string) (string, error) {
	switch u, err := url.Parse(text); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return "", errors.New("expected a URL that begins with http:// or https://")
	case u.User != nil, secret.ReplaceNamed(text, func(_, _ string) string { return "" }) != text:
		return "", errors.New("a password in it would be saved with the result: reach the server through a tunnel or a port that needs none")
	}
	return text, nil
}

// readWords reads a list of text, of which one item may stand alone.
func readWords(d *config.Decoder, into *[]string, v *config.Value, path string) {
	for _, item := range d.Scalars(v, path) {
		*into = append(*into, item.Text)
	}
}

func readRules(d *config.Decoder, into *[]Threshold, v *config.Value, path string) {
	if v.Kind == config.Map {
		d.Add(v.Pos, path, `expected a list of rules, each on a line such as "- input_queue_delay.p99 < 100ms"`)
		return
	}
	for _, item := range d.Scalars(v, path) {
		*into = append(*into, Threshold{strings.TrimSpace(item.Text), item.Pos})
	}
}

// readPath gives a path that holds from the current folder.
func readPath(d *config.Decoder, into *string, v *config.Value, path string) {
	config.Read(d, into, config.Tickless(parseWord), v, path)
	if *into != "" {
		*into = config.InDir(d.DirOf(v), *into)
	}
}

func writePath(e *config.Encoder, path string) *config.Value {
	path = e.Path(path)
	if path != "." {
		return config.Text(path)
	}
	return nil
}

// readBlock keeps a block whose keys somebody else checks, unless it is empty.
func readBlock(d *config.Decoder, into **config.Value, v *config.Value, path string) {
	if d.IsBlock(v, path) && len(v.Items) > 0 {
		*into = v
	}
}

func readAsIs(_ *config.Decoder, into **config.Value, v *config.Value, _ string) { *into = v }

// writeOptions gives an empty block for none.
func writeOptions(_ *config.Encoder, options *config.Value) *config.Value {
	return config.Block(options.All()...)
}
