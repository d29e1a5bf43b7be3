// Package tc translates the arguments of Linux's netem queueing discipline,
// as tc-netem(8) describes them, into the settings of a network.
package tc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Setting is a key of a network and its value.
type Setting struct{ Key, Value string }

// A Qdisc is what a netem command asks for.
type Qdisc struct {
	Settings        []Setting
	Notes, Warnings []string
}

// IsCommand reports whether the text is meant for tc: a whole command, or
// netem's arguments with or without the word netem.
func IsCommand(text string) bool {
	words := split(text)
	return slices.Contains(words, "netem") || slices.Contains(words, "qdisc") ||
		len(words) > 1 && (words[0] == "tc" || options[words[0]] != nil)
}

// split parts a command as a shell would, near enough for one that is pasted.
func split(text string) []string {
	var words []string
	for line := range strings.Lines(text) {
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, "#") && len(words) > 0 {
				break
			}
			if word = strings.Trim(word, `\"';`); word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

// Parse reads a command for which IsCommand is true.
func Parse(text string) (Qdisc, error) {
	words, err := arguments(split(text))
	if err != nil {
		return Qdisc{}, err
	}
	p := parser{words: words}
	p.Notes = []string{"netem's settings apply to each direction, as if tc ran at both ends: a round trip takes twice the delay"}
	seen := map[string]bool{}
	for len(p.words) > 0 {
		name := p.next()
		switch name {
		case "latency":
			name = "delay"
		case "drop":
			name = "loss"
		}
		read := options[name]
		if read == nil {
			return Qdisc{}, fmt.Errorf("netem: %w", unknownOption(name))
		}
		if seen[name] {
			return Qdisc{}, fmt.Errorf("netem: %s is given twice: keep one", name)
		}
		seen[name] = true
		if read(&p); p.err != nil {
			return Qdisc{}, fmt.Errorf("netem %s: %w", name, p.err)
		}
	}
	if err := p.finish(); err != nil {
		return Qdisc{}, fmt.Errorf("netem: %w", err)
	}
	return p.Qdisc, nil
}

// arguments returns the words after "netem".
func arguments(words []string) ([]string, error) {
	at := slices.Index(words, "netem")
	switch {
	case at < 0 && len(words) > 0 && options[words[0]] != nil:
		return words, nil
	case at < 0:
		for _, other := range []string{"tbf", "htb", "hfsc", "cake", "fq_codel", "codel", "fq", "prio", "sfq", "red", "pfifo", "bfifo"} {
			if slices.Contains(words, other) {
				return nil, fmt.Errorf(`tc's %s is not modelled, only netem: for a rate limit, write "netem rate 1mbit"`, other)
			}
		}
		return nil, errors.New(`the tc command has no netem in it: write one such as "netem delay 50ms loss 1%"`)
	case slices.Contains(words[at+1:], "netem") || slices.Contains(words[at+1:], "tc"):
		return nil, errors.New("there is more than one tc command: give one, with all of netem's options")
	case slices.Contains(words[:at], "del") || slices.Contains(words[:at], "delete"):
		return nil, errors.New("this tc command removes netem: give the one that adds it")
	}
	return words[at+1:], nil
}

func unknownOption(name string) error {
	switch {
	case name == "ecn":
		return errors.New("ecn is not modelled, since packets here carry no congestion mark: leave it out to have them dropped")
	case isNumber(name):
		return fmt.Errorf("%s is one value too many for the option before it", units.Quote(name))
	case timeUnits[name] != 0 || rateUnits[name] != 0 || name == "%":
		return fmt.Errorf("%s stands alone: tc takes no space between a number and its unit", units.Quote(name))
	case name == "jitter":
		return errors.New(`jitter is not an option: it follows the delay, as in "delay 50ms 10ms"`)
	}
	return fmt.Errorf("unknown option %s: %s", units.Quote(name), units.Suggest(name, slices.Sorted(maps.Keys(options))))
}

// A parser keeps its first error, so that options read straight through.
type parser struct {
	Qdisc
	words []string
	err   error
}

func (p *parser) next() string {
	if len(p.words) == 0 {
		p.fail(errors.New("a value is missing at the end"))
		return ""
	}
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

// more reports whether an optional value follows.
func (p *parser) more() bool { return p.err == nil && len(p.words) > 0 && isNumber(p.words[0]) }

// accept takes the next word if it is one of those given.
func (p *parser) accept(words ...string) (string, bool) {
	if len(p.words) == 0 || !slices.Contains(words, p.words[0]) {
		return "", false
	}
	return p.next(), true
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) set(key, value string) { p.Settings = append(p.Settings, Setting{key, value}) }

func (p *parser) has(key string) bool {
	return slices.ContainsFunc(p.Settings, func(s Setting) bool { return s.Key == key })
}

func (p *parser) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// finish applies the rules that tc and the kernel have for options together.
func (p *parser) finish() error {
	switch {
	case p.has("reorder_gap") && !p.has("reorder"):
		return errors.New(`gap needs reorder, as in "reorder 25% gap 5"`)
	case p.has("reorder") && !p.has("delay"):
		return errors.New(`reorder needs a delay for packets to skip, as in "delay 10ms reorder 25%"`)
	case p.has("distribution") && !p.has("jitter"):
		return errors.New(`distribution needs a delay and a jitter, as in "delay 100ms 20ms distribution normal"`)
	}
	if p.has("rate") && !p.has("limit") {
		p.set("limit", "1000")
	}
	if p.has("rate") && p.has("jitter") {
		p.set("keep_order", "true")
		p.Notes = append(p.Notes, "with a rate, netem's jitter does not reorder packets")
	}
	return nil
}
