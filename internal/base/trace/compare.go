package trace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Parting is the first difference of its kind between two runs.
type Parting struct {
	// Kind is "line", "content" (of a packet) or "packet" (its time or size).
	Kind    string `json:"kind"`
	Program string `json:"program"`
	// At is by the run's clock, in seconds, and negative while the server starts.
	At float64 `json:"at"`
	// Number counts the program's lines or packets, from 1.
	Number int `json:"number"`
	// Text reads on from the program's name.
	Text string `json:"text"`
	// Chances are the things beyond the seed that the program had used by then, in the second run.
	Chances []string `json:"chances"`
}

// Compare gives the first difference of each kind, earliest first. A difference of
// content may be harmless, as in a key, so the later ones are told too. Lines pass through mask.
func Compare(first, second *Run, mask func(string) string) []Parting {
	var found []Parting
	for _, id := range slices.SortedFunc(maps.Keys(first.programs), compareIDs) {
		// A process that only one run has follows from an earlier difference.
		if other := second.programs[id]; other != nil {
			c := comparison{name: id.name, first: first.programs[id], second: other, mask: mask}
			found = slices.Concat(found, c.lines(), c.contents(), c.packets())
		}
	}
	slices.SortStableFunc(found, func(a, b Parting) int { return cmp.Compare(a.At, b.At) })
	told := map[string]bool{}
	return slices.DeleteFunc(found, func(p Parting) bool {
		isLater := told[p.Kind]
		told[p.Kind] = true
		return isLater
	})
}

func compareIDs(a, b programID) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.life, b.life))
}

// A comparison is of one program in two runs.
type comparison struct {
	name          string
	first, second *Program
	mask          func(string) string
}

func (c comparison) lines() []Parting {
	a, b := c.first.lines, c.second.lines
	i := firstUnlike(a, b, func(a, b event) bool {
		return a.text == b.text || c.first.run.withoutChosen(a.text) == c.second.run.withoutChosen(b.text)
	})
	if i == min(len(a), len(b)) {
		return c.surplus("line", "printed", a, b)
	}
	x, y := c.mask(a[i].text), c.mask(b[i].text)
	from := commonPrefix(x, y)
	return c.parting("line", i, min(a[i].at, b[i].at), "printed line %d as %q, and then as %q", excerpt(x, from), excerpt(y, from))
}

// contents tells no bytes, which may be a password's. It looks as far as the packets are in step.
func (c comparison) contents() []Parting {
	a, b := c.first.packets, c.second.packets
	i := firstUnlike(a, b, func(a, b event) bool { return a == b })
	if i == min(len(a), len(b)) || !inStep(a[i], b[i]) {
		return nil
	}
	where := "from offset"
	if a[i].text == b[i].text {
		where = "at or beyond offset"
	}
	return c.parting("content", i, a[i].at, "sent other bytes in packet %d, of %d bytes, %s %d", a[i].size, where, commonPrefix(a[i].text, b[i].text))
}

func (c comparison) packets() []Parting {
	a, b := c.first.packets, c.second.packets
	switch i := firstUnlike(a, b, inStep); {
	case i == min(len(a), len(b)):
		return c.surplus("packet", "sent", a, b)
	case a[i].at == b[i].at:
		return c.parting("packet", i, a[i].at, "sent packet %d with %d bytes, and then with %d", a[i].size, b[i].size)
	case a[i].at < b[i].at:
		return c.parting("packet", i, a[i].at, "sent packet %d, which came %v later in the second run", b[i].at-a[i].at)
	default:
		return c.parting("packet", i, b[i].at, "sent packet %d, which came %v later in the first run", a[i].at-b[i].at)
	}
}

func inStep(a, b event) bool { return a.at == b.at && a.size == b.size }

// surplus tells of the first event that only one of the runs has.
func (c comparison) surplus(kind, verb string, a, b []event) []Parting {
	switch {
	case len(a) == len(b) || c.first.cut || c.second.cut:
		return nil
	case len(a) > len(b):
		return c.parting(kind, len(b), a[len(b)].at, verb+" "+kind+" %d only in the first run")
	}
	return c.parting(kind, len(a), b[len(a)].at, verb+" "+kind+" %d only in the second run")
}

// parting gives format the event's number first.
func (c comparison) parting(kind string, index int, at time.Duration, format string, details ...any) []Parting {
	p := Parting{Kind: kind, Program: c.name, At: (at - c.first.lead()).Seconds(), Number: index + 1, Chances: []string{}}
	p.Text = fmt.Sprintf(format, append([]any{p.Number}, details...)...)
	for _, chance := range c.second.chances {
		if chance.at.Truncate(time.Microsecond) <= at {
			p.Chances = append(p.Chances, c.mask(chance.text))
		}
	}
	return []Parting{p}
}

// firstUnlike returns the length of the shorter list if all are alike.
func firstUnlike(a, b []event, alike func(a, b event) bool) (i int) {
	for i < min(len(a), len(b)) && alike(a[i], b[i]) {
		i++
	}
	return i
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// number takes in a fraction, whose digits are no port.
var number = regexp.MustCompile(`\d+(\.\d+)*`)

// HomePrefix begins the name of a process's own folder, and random letters and digits end it.
const HomePrefix = "loadbot-home-"

var home = regexp.MustCompile(HomePrefix + `\w+`)

// withoutChosen hides what the program did not choose: its home, the servers' ports, and the numbers that may be ports of Linux's choosing.
func (r *Run) withoutChosen(line string) string {
	return number.ReplaceAllStringFunc(home.ReplaceAllString(line, "HOME"), func(text string) string {
		if n, _ := strconv.Atoi(text); r.ports[n] || 32768 <= n && n <= 60999 {
			return "PORT"
		}
		return text
	})
}

// excerpt gives the part of a line around an index.
func excerpt(line string, at int) string {
	const reach = 60
	if at+reach < len(line) {
		line = line[:at+reach] + "…"
	}
	if at > reach {
		line = "…" + line[at-reach:]
	}
	return strings.ToValidUTF8(line, "")
}
