package recording

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A route is one trace of the way to a host.
type route struct {
	// target has the names of where it should end, if the file gives them.
	target []string
	hops   []hop
}

// A hop is a router on the way, or the host at the end.
type hop struct {
	number int
	names  []string
	summary
	// responders has the replies of each router that answered at this distance, if the file tells them apart.
	responders []*hop
}

// is reports whether a hop has this name, address or number.
func (h hop) is(wanted string) bool {
	return wanted == strconv.Itoa(h.number) || isAmong(wanted, h.names)
}

func isAmong(wanted string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
}

func (h hop) name() string {
	if len(h.names) == 0 {
		return strconv.Itoa(h.number)
	}
	return h.names[0]
}

func (h hop) String() string { return fmt.Sprintf("hop %d (%s)", h.number, units.Quote(h.name())) }

// hopNames finds the names in a text such as "AS64496 game.example.com (203.0.113.7)".
func hopNames(text string) []string {
	return slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t()[]", r) }), func(word string) bool {
		return word == "???" || word == "-" || word == "*" || autonomousSystem.MatchString(word)
	})
}

var autonomousSystem = regexp.MustCompile(`^(/?AS(\d+|\?+))+$`)

// only gives the hop as the wanted router, or else the target, answered it, since two
// routers' times are never blended. Nothing tells who a lost probe went to, so each counts.
func (h hop) only(wanted string, target []string) (hop, error) {
	if len(h.responders) < 2 {
		return h, nil
	}
	if isAmong(wanted, h.names) {
		target = []string{wanted}
	}
	var all []string
	for _, r := range h.responders {
		if slices.ContainsFunc(target, func(name string) bool { return isAmong(name, r.names) }) {
			r.sent = r.received + h.sent - h.received
			return *r, nil
		}
		all = append(all, r.name())
	}
	return h, fmt.Errorf("hop %d was answered by %d hosts, and a link can replay only one: choose %s, as in {recording: FILE, host: %s}",
		h.number, len(all), listNames(all), units.Quote(all[0]))
}

// routes gathers the traces of a file.
type routes []route

// add begins another route at a hop whose number does not rise.
func (rs *routes) add(h hop, target []string) {
	last := len(*rs) - 1
	if last < 0 || h.number <= (*rs)[last].hops[len((*rs)[last].hops)-1].number {
		*rs, last = append(*rs, route{target: target}), last+1
	}
	(*rs)[last].hops = append((*rs)[last].hops, h)
}

// choose returns the hop that is wanted, or the route's last. A router's own
// answers come late and are rationed, so the hops on the way say nothing of the path.
func (t route) choose(wanted string) (h hop, found bool, err error) {
	if at := slices.IndexFunc(t.hops, func(h hop) bool { return h.is(wanted) }); wanted != "" && at >= 0 {
		return t.hops[at], true, nil
	}
	if wanted != "" && !isAmong(wanted, t.target) {
		return h, false, nil
	}
	h = t.hops[len(t.hops)-1]
	arrived := len(t.target) == 0 || slices.ContainsFunc(t.target, func(name string) bool { return isAmong(name, h.names) })
	if h.received > 0 && arrived {
		return h, true, nil
	}
	for _, near := range slices.Backward(t.hops) {
		if near.received > 0 {
			return h, false, fmt.Errorf("the host at the end of the route never answered: the last that did is %s, which may be far short of it; to use that, write {recording: FILE, host: %d}", near, near.number)
		}
	}
	return h, false, errors.New("no hop answered, so there is no reply to replay: record a host that answers")
}

// chooseHops returns the same hop from each route that has it.
func (r *Recording) chooseHops(all routes, wanted string) ([]hop, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("found no hops in it: expected what %s writes", r.Format)
	}
	var chosen []hop
	var hosts, others hostList
	silent := 0 // of the routes that lack the hop, those whose end never answered
	for _, t := range all {
		h, found, err := t.choose(wanted)
		if found {
			h, err = h.only(wanted, t.target)
		}
		if err != nil {
			return nil, err
		}
		if found && h.received > 0 {
			hosts.add(append(slices.Clip(h.names), h.name())...)
		}
		if found {
			chosen = append(chosen, h)
		} else if t.hops[len(t.hops)-1].received == 0 {
			silent++
		}
		for _, other := range slices.Backward(t.hops) {
			others.add(other.name())
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("there is no host %s: choose a hop's number, or %s", units.Quote(wanted), listNames(others.names))
	}
	if _, err := hosts.choose(""); err != nil {
		return nil, err
	}
	if silent > 0 {
		r.warn("left out %s with no answer at the end, which may have been %s; to count that as loss, write {recording: FILE, host: %d}",
			units.Plural(silent, "trace"), units.Quote(wanted), chosen[0].number)
	}
	if wanted == "" {
		r.note("read as the output of %s, for the last hop, %s: loss at a hop on the way is not the path's", r.Format, units.Quote(chosen[0].name()))
	} else {
		r.note("read as the output of %s, for %s", r.Format, chosen[0])
	}
	return chosen, nil
}

func (r *Recording) fromRoutes(all routes, in *input) error {
	hops, err := r.chooseHops(all, in.Host)
	if err != nil {
		return err
	}
	var s summary
	for _, h := range hops {
		s.add(h.summary)
	}
	if !s.hasTimes {
		return noReply(r.Format, s.sent)
	}
	if len(hops) > 1 {
		r.note("its %d traces are summed", len(hops))
	}
	return r.fromSummary(s, [2]summary{}, in)
}
