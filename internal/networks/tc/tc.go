// Package tc translates what Linux's tc is told, or shows, into the settings of a
// network: the queueing disciplines netem and tbf, alone or in a script.
package tc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const (
	// ethernetBytes is the header that a qdisc counts as part of a packet, on loopback too.
	ethernetBytes = 14
	ethernetMTU   = 1500
	// defaultLimit is how many packets netem holds unless it is told.
	defaultLimit = "1000"

	eachDirection = "tc's settings apply to each direction, as if it ran at both ends: a round trip takes twice the delay"
)

// A Setting is a key of a network and its value.
type Setting struct{ Key, Value string }

func has(settings []Setting, key string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return s.Key == key })
}

// A Translation is the network that some tc commands ask for.
type Translation struct {
	// Settings apply to each direction.
	Settings, Up, Down []Setting
	Events             [][]Setting
	Notes, Warnings    []string
}

// Mapping gives the network as a profile would have it.
func (t *Translation) Mapping() *config.Value {
	block := func(settings []Setting) *config.Value {
		v := config.Block()
		for _, s := range settings {
			v.Items = append(v.Items, config.Bare(s.Value).As(s.Key))
		}
		return v
	}
	events := &config.Value{Kind: config.List, Key: "events"}
	for _, event := range t.Events {
		events.Items = append(events.Items, block(event))
	}
	return block(t.Settings).With(block(t.Up).As("up")).With(block(t.Down).As("down")).With(events)
}

func (t *Translation) set(key, value string) { t.Settings = append(t.Settings, Setting{key, value}) }

func (t *Translation) note(format string, args ...any) {
	t.Notes = addRemark(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Translation) warn(format string, args ...any) {
	t.Warnings = addRemark(t.Warnings, fmt.Sprintf(format, args...))
}

func (t *Translation) addRemarks(of Translation) {
	for _, note := range of.Notes {
		t.Notes = addRemark(t.Notes, note)
	}
	for _, warning := range of.Warnings {
		t.Warnings = addRemark(t.Warnings, warning)
	}
}

// addRemark says nothing twice, and no more than anyone would read.
func addRemark(remarks []string, remark string) []string {
	const most = 20
	if len(remarks) == most || slices.Contains(remarks, remark) {
		return remarks
	}
	return append(remarks, remark)
}

// A LineError is a fault in one line of a script or a listing.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return e.Err.Error() }
func (e *LineError) Unwrap() error { return e.Err }

// IsCommand reports whether the text is meant for tc: a whole command, or
// netem's arguments with or without the word netem.
func IsCommand(text string) bool {
	words := split(text)
	return slices.Contains(words, "netem") || slices.Contains(words, "qdisc") ||
		len(words) > 1 && (words[0] == "tc" || options[words[0]] != nil)
}

// IsScript reports whether the text has several commands, which only a shell's rules can follow.
func IsScript(text string) bool { return !IsListed(text) && strings.Count(text, " qdisc ") > 1 }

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
func Parse(text string) (Translation, error) {
	words := split(text)
	switch {
	case IsListed(text):
		return ParseListing(text, "")
	case IsScript(text):
		return ParseScript(text, "")
	case slices.Contains(words, "qdisc") && slices.Contains(words, "tbf"):
		var r Rig
		if err := r.Command(nil, words[slices.Index(words, "qdisc"):]); err != nil {
			return Translation{}, err
		}
		return r.Translate("")
	}
	words, err := arguments(words)
	if err != nil {
		return Translation{}, err
	}
	t, err := parseNetem(words)
	t.Notes = slices.Insert(t.Notes, 0, eachDirection)
	return t, err
}

// parseNetem reads netem's arguments, as tc-netem(8) describes them.
func parseNetem(words []string) (Translation, error) {
	p := parser{words: words}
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
			return Translation{}, fmt.Errorf("netem: %w", unknownOption(name))
		}
		if seen[name] {
			return Translation{}, fmt.Errorf("netem: %s is given twice: keep one", name)
		}
		seen[name] = true
		read(&p)
		if p.err != nil {
			return Translation{}, fmt.Errorf("netem %s: %w", name, p.err)
		}
	}
	if err := p.finish(); err != nil {
		return Translation{}, fmt.Errorf("netem: %w", err)
	}
	return p.Translation, nil
}

// arguments returns the words after "netem".
func arguments(words []string) ([]string, error) {
	at := slices.Index(words, "netem")
	switch {
	case at < 0 && len(words) > 0 && options[words[0]] != nil:
		return words, nil
	case at < 0:
		for _, other := range []string{"htb", "hfsc", "cake", "fq_codel", "codel", "fq", "prio", "sfq", "red", "pfifo", "bfifo"} {
			if slices.Contains(words, other) {
				return nil, fmt.Errorf(`tc's %s is not modelled, only netem and tbf: for a rate limit, write "netem rate 1mbit"`, other)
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
	Translation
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

func (p *parser) has(key string) bool { return has(p.Settings, key) }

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
		p.set("limit", defaultLimit)
	}
	if p.has("rate") && p.has("jitter") {
		p.set("keep_order", "true")
		p.note("with a rate, netem's jitter does not reorder packets")
	}
	if p.has("slot") && (p.has("delay") || p.has("rate")) {
		p.set("slot_overlap", "true")
	}
	return nil
}
