package recording

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tracerouteHeading = newMark("traceroute", `^traceroute6? to (\S+) \(([^)]+)\)`)
	tracerouteHop     = regexp.MustCompile(`^\d{1,2}\s+(\*\s+)*\S+( \(\S+\))?\s+\d+[.,]\d+ ms(\s|$)`)
	// tracertHop has three times in any language, and then who answered or why none did.
	tracertHop = regexp.MustCompile(`^\d{1,2}\s+((<?\d+ ?[^\s\d]{1,4}|\*)\s+){3}\S`)
	hopNumber  = regexp.MustCompile(`^(\d{1,2})\s+(.*)`)
)

func isTraceroute(in *input) bool {
	return tracerouteHeading.in(in.text) || slices.ContainsFunc(sample(in.text), func(line string) bool {
		line = tidy(line)
		return (tracertHop.MatchString(line) || tracerouteHop.MatchString(line)) && firstAddress(line) != ""
	})
}

func (r *Recording) readTraceroute(in *input) error {
	var all routes
	var target []string
	afterHop := false
	for l := range lines(in.text) {
		m := hopNumber.FindStringSubmatch(l.text)
		switch {
		case m != nil && (m[2][0] == '*' || tracertHop.MatchString(l.text) || tracerouteHop.MatchString(l.text) || afterHop && strings.Contains(l.text, " ms") && !strings.Contains(l.text, "=")):
			h := hop{number: int(atoi(m[1]))}
			h.addProbes(m[2])
			all.add(h, target)
			target, afterHop = nil, true
		case afterHop && tracerouteHop.MatchString("0 "+l.text): // BSD gives each address of a hop a line.
			hops := all[len(all)-1].hops
			hops[len(hops)-1].addProbes(l.text)
		default:
			if names := traceTarget(l.text); names != nil {
				target = names
			}
			afterHop = false
		}
	}
	return r.fromRoutes(all, in)
}

// traceTarget returns the name and address in a heading, or nil. That of tracert is translated, and
// has the address in brackets, or else before the limit of hops and its own end.
func traceTarget(line string) []string {
	if m := tracerouteHeading.match(line); m != nil {
		return m[1:]
	}
	address := firstAddress(line)
	if before, _, ok := strings.Cut(line, " ["+address+"]"); ok && address != "" {
		return []string{before[strings.LastIndexByte(before, ' ')+1:], address}
	}
	if _, after, _ := strings.Cut(line, address); address != "" && strings.Contains(after, " 30 ") {
		return []string{address}
	}
	return nil
}

// addProbes reads the times and names of a hop, in whichever order they come.
func (h *hop) addProbes(text string) {
	words := strings.Fields(text)
	var names []string
	for i := 0; i < len(words); i++ {
		number, unit := cutDecimal(strings.TrimPrefix(words[i], "<"))
		switch {
		case words[i] == "*":
			h.sent++
		case number != "" && (unit == "" && i+1 < len(words) || unit == "ms"):
			if words[i][0] == '<' {
				number = "0"
			}
			if unit == "" {
				i++
			}
			// An answer such as !H comes from a router that gave up.
			h.sent++
			if i+1 == len(words) || words[i+1][0] != '!' {
				h.addTimes(summary{received: 1}.withTimes(number, number, number, "0"))
			}
		case words[i][0] != '!':
			names = append(names, words[i])
		}
	}
	if h.received > 0 {
		h.names = append(h.names, hopNames(strings.Join(names, " "))...)
	}
}
