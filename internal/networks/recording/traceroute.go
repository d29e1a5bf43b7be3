package recording

import (
	"regexp"
	"slices"
	"strings"
)

var (
	tracerouteHeading = newMark("traceroute", `^traceroute6? to (\S+) \(([^)]+)\)`)
	tracerouteHop     = regexp.MustCompile(`^\d{1,2}\s+(\*\s+)*\S+( \(\S+\))?( \[\S+\])?\s+\d+[.,]\d+ ms(\s|$)`)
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

// addProbes reads a hop's times, and who gave each: the name before it, or else that at the end, as in tracert.
func (h *hop) addProbes(text string) {
	words := strings.Fields(text)
	var names []string
	var from *hop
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
			if from == nil || names != nil {
				from, names = h.responder(hopNames(strings.Join(names, " "))), nil
			}
			h.sent++
			// An answer such as !H comes from a router that gave up.
			if i+1 == len(words) || words[i+1][0] != '!' {
				reply := summary{received: 1}.withTimes(number, number, number, "0")
				h.addTimes(reply)
				from.addTimes(reply)
			}
		case words[i][0] != '!':
			names = append(names, words[i])
		}
	}
	if from != nil && len(from.names) == 0 {
		from.names = hopNames(strings.Join(names, " "))
	}
	h.responders = slices.DeleteFunc(h.responders, func(r *hop) bool { return r.received == 0 })
	h.names = nil
	for _, r := range h.responders {
		h.names = append(h.names, r.names...)
	}
}

// responder finds or adds the router of these names among those that answered for the hop.
func (h *hop) responder(names []string) *hop {
	if at := slices.IndexFunc(h.responders, func(r *hop) bool { return slices.Equal(r.names, names) }); at >= 0 {
		return h.responders[at]
	}
	h.responders = append(h.responders, &hop{number: h.number, names: names})
	return h.responders[len(h.responders)-1]
}
