package tc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxQdiscs is far more than a rig has, and bounds the work for each command.
const maxQdiscs = 64

// bystanders are the qdiscs that delay and drop nothing while the line has room.
var bystanders = []string{"", "noqueue", "mq", "prio", "pfifo", "bfifo", "pfifo_fast", "fq", "fq_codel", "codel", "sfq", "red"}

// ErrOccupied is the fault of adding a second qdisc in one place.
var ErrOccupied = errors.New("this adds a qdisc where there is one already, which tc refuses: keep one, or write change after a sleep")

// A Rig is the qdiscs of a machine's devices, and their history.
type Rig struct {
	qdiscs []qdisc
	// steps has the times at which the qdiscs differ from those before.
	steps []step
	now   time.Duration
	// endless says that the last steps repeat for ever, so that no qdisc is left in place after them.
	endless bool
	remarks Translation
}

// A qdisc is a netem or a tbf.
type qdisc struct {
	device, parent, kind string
	arguments            []string
	settings             []Setting
	// held says that some time has passed with it in place.
	held bool
}

// A step is what each device does from some time on.
type step struct {
	at time.Duration
	// every is the period of the endless loop that it is in, or 0.
	every   time.Duration
	devices map[string][]Setting
	// untimed is the first command that ran in it, of which the time is not known.
	untimed *LineError
}

// put adds a qdisc, or changes the one that is there.
func (r *Rig) put(q qdisc, adds bool) error {
	parse := parseTBF
	switch q.kind {
	case "netem":
		parse = parseNetem
	case "tbf":
	default:
		if !slices.Contains(bystanders, q.kind) {
			return fmt.Errorf(`tc's %s is not modelled, only netem and tbf: for a rate limit, write "netem rate 1mbit"`, units.Printable(q.kind))
		}
		r.remove(q.device, q.parent)
		return nil
	}
	at := slices.IndexFunc(r.qdiscs, func(old qdisc) bool { return old.device == q.device && old.parent == q.parent })
	switch {
	case at < 0 && len(r.qdiscs) == maxQdiscs:
		return fmt.Errorf("over the limit of %d qdiscs: cut the file to the device that matters", maxQdiscs)
	case at < 0:
		at, r.qdiscs = len(r.qdiscs), append(r.qdiscs, q)
	case adds:
		return ErrOccupied
	default:
		old := r.qdiscs[at]
		if !old.held {
			r.remarks.warn("a qdisc is changed with no sleep before, so only the later one counts")
		}
		if kept := keptByChange(old.arguments, q.arguments); q.kind == "netem" && old.kind == "netem" && len(kept) > 0 {
			q.arguments = slices.Concat(q.arguments, kept)
			r.remarks.note("as on Linux, a change of netem keeps the rate, slot, corrupt and distribution that it does not name")
		}
	}
	t, err := parse(q.arguments)
	q.settings = t.Settings
	r.qdiscs[at] = q
	r.remarks.addRemarks(t)
	return err
}

// keptByChange returns the options that the kernel only replaces if they are given.
func keptByChange(old, given []string) (kept []string) {
	delay := slices.IndexFunc(given, func(word string) bool { return word == "delay" || word == "latency" })
	hasJitter := delay >= 0 && delay+2 < len(given) && isNumber(given[delay+2])
	keeps := false
	for _, word := range old {
		if options[word] != nil {
			keeps = !slices.Contains(given, word) && (word == "rate" || word == "slot" || word == "corrupt" || word == "distribution" && hasJitter)
		}
		if keeps {
			kept = append(kept, word)
		}
	}
	return kept
}

func (r *Rig) remove(device, parent string) {
	r.qdiscs = slices.DeleteFunc(r.qdiscs, func(q qdisc) bool { return q.device == device && (parent == "root" || q.parent == parent) })
}

// hold lets some time pass with the qdiscs as they are.
func (r *Rig) hold(d time.Duration) error {
	devices := map[string][]Setting{}
	for i, q := range r.qdiscs {
		r.qdiscs[i].held = true
		twice := slices.ContainsFunc(r.qdiscs[:i], func(other qdisc) bool { return other.device == q.device && other.kind == q.kind })
		if twice || has(devices[q.device], "rate") && has(q.settings, "rate") {
			return fmt.Errorf("%s has more than one netem or rate, which is not modelled: keep what the game's packets pass through", units.Quote(q.device))
		}
		devices[q.device] = append(devices[q.device], q.settings...)
	}
	if len(r.steps) == 0 || !maps.EqualFunc(devices, r.steps[len(r.steps)-1].devices, slices.Equal) {
		r.steps = append(r.steps, step{at: r.now, devices: devices})
	}
	r.now += d
	return nil
}

// Translate gives the settings of the device that is wanted, or of the only one.
func (r *Rig) Translate(wanted string) (Translation, error) {
	if !r.endless {
		if err := r.hold(0); err != nil {
			return Translation{}, err
		}
	}
	if err := r.checkTimes(); err != nil {
		return Translation{}, err
	}
	named := map[string]bool{}
	for _, s := range r.steps {
		for device := range s.devices {
			named[device] = true
		}
	}
	devices, t := slices.Sorted(maps.Keys(named)), r.remarks
	ingress := slices.IndexFunc(devices, func(device string) bool { return strings.HasPrefix(device, "ifb") })
	differs := func(device string) bool {
		return slices.ContainsFunc(r.steps, func(s step) bool { return !slices.Equal(s.devices[device], s.devices[devices[0]]) })
	}
	switch {
	case len(devices) == 0:
		return t, errors.New(`no netem or tbf is left in place: expected a line such as "tc qdisc add dev eth0 root netem delay 50ms"`)
	case wanted != "" && !named[wanted]:
		return t, fmt.Errorf("there is no device %s: %s", units.Quote(wanted), units.Suggest(wanted, devices))
	case wanted != "" || !slices.ContainsFunc(devices, differs):
		t.Notes = slices.Insert(t.Notes, 0, eachDirection)
		t.Settings = r.write(&t, cmp.Or(wanted, devices[0]), "")
	case len(devices) == 2 && ingress >= 0:
		t.note("the machine is taken for the client's: %s is its way up, and %s its way down", units.Quote(devices[1-ingress]), units.Quote(devices[ingress]))
		t.Up = r.write(&t, devices[1-ingress], "up")
		t.Down = r.write(&t, devices[ingress], "down")
	default:
		return t, fmt.Errorf("its devices have different settings: choose %s, as in {recording: FILE, host: %s}", units.Printable(units.Or(devices)), units.Printable(devices[0]))
	}
	return t, nil
}

// checkTimes deals with the commands that take an unknown time, such as the test itself.
func (r *Rig) checkTimes() error {
	impaired := slices.DeleteFunc(slices.Clone(r.steps), func(s step) bool { return len(s.devices) == 0 })
	if len(impaired) == 1 && impaired[0].untimed != nil && impaired[0].every == 0 {
		r.steps = []step{{devices: impaired[0].devices}}
		return nil
	}
	for i, s := range r.steps[:len(r.steps)-1] {
		switch {
		case s.untimed == nil:
		case r.steps[i+1].at > s.at:
			r.remarks.warn("only sleep is taken to pass time, and not line %d or the like", s.untimed.Line)
			return nil
		case len(s.devices) > 0:
			return s.untimed
		}
	}
	return nil
}

// write returns the settings that a device has in every step, and adds the rest as
// events, for one direction or for both.
func (r *Rig) write(t *Translation, device, direction string) []Setting {
	var steps []step
	for i, s := range r.steps {
		if i == len(r.steps)-1 || r.steps[i+1].at > s.at {
			steps = append(steps, s)
		}
	}
	usual := slices.DeleteFunc(slices.Clone(steps[0].devices[device]), func(setting Setting) bool {
		return direction != "" && setting.Key == "seed" || slices.ContainsFunc(steps, func(s step) bool { return !has(s.devices[device], setting.Key) })
	})
	for i, s := range steps {
		changes := slices.DeleteFunc(slices.Clone(s.devices[device]), func(setting Setting) bool {
			return setting.Key == "seed" || slices.Contains(usual, setting)
		})
		if len(changes) == 0 {
			continue
		}
		until := r.now
		if i+1 < len(steps) {
			until = steps[i+1].at
		}
		when := []Setting{{"from", units.FormatDuration(s.at)}}
		if s.every > 0 {
			when = append(when, Setting{"every", units.FormatDuration(s.every)}, Setting{"for", units.FormatDuration(until - s.at)})
		} else if i+1 < len(steps) {
			when = append(when, Setting{"until", units.FormatDuration(until)})
		}
		if direction != "" {
			when = append(when, Setting{"direction", direction})
		}
		t.Events = append(t.Events, append(when, changes...))
	}
	return usual
}

// parseQdisc reads what follows "tc qdisc add", or "qdisc KIND" in a listing.
func parseQdisc(words []string) qdisc {
	q := qdisc{parent: "root"}
	for ; len(words) > 0; words = words[1:] {
		switch word := words[0]; {
		case word == "root":
		case word == "ingress" || word == "clsact":
			q.parent = word
		case len(words) == 1 || !slices.Contains([]string{"dev", "parent", "handle", "refcnt"}, word):
			q.kind, q.arguments = word, words[1:]
			return q
		default:
			words = words[1:]
			switch word {
			case "dev":
				q.device = words[0]
			case "parent":
				q.parent = words[0]
			}
		}
	}
	return q
}
