package tc

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

var listed = regexp.MustCompile(`^\s*qdisc (\w+) [[:xdigit:]]+: (.*)`)

// chainLabels name the chances of a loss model in a listing, but not in a command.
var chainLabels = []string{"p", "r", "1-h", "1-k", "p13", "p31", "p32", "p23", "p14", "packetoverhead"}

// IsListed reports whether a line is one that "tc qdisc show" prints.
func IsListed(line string) bool { return listed.MatchString(line) }

// ParseListing reads what "tc qdisc show" printed, for a device if there are several.
func ParseListing(text, device string) (Translation, error) {
	var r Rig
	number := 0
	for line := range strings.Lines(text) {
		number++
		m := listed.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		q := parseQdisc(strings.Fields(m[2]))
		q.device, q.kind, q.arguments = cmp.Or(q.device, "the device"), m[1], asArguments(append([]string{q.kind}, q.arguments...), m[1])
		if slices.Contains(bystanders, q.kind) || q.kind == "ingress" || q.kind == "clsact" {
			continue
		}
		// A listing that is taken again shows the same.
		again := slices.ContainsFunc(r.qdiscs, func(old qdisc) bool { return old.device == q.device && slices.Equal(old.arguments, q.arguments) })
		if again {
			continue
		}
		if err := r.put(q, true); err != nil {
			return Translation{}, &LineError{number, relisted(err)}
		}
		if has(r.qdiscs[len(r.qdiscs)-1].settings, "jitter") {
			r.remarks.note("tc does not show the distribution of jitter, so it is taken as uniform")
		}
	}
	return r.Translate(device)
}

func relisted(err error) error {
	if errors.Is(err, ErrOccupied) {
		return errors.New("the qdisc is listed again with other settings: keep one listing")
	}
	return err
}

// asArguments leaves out what a listing adds: labels, and the kernel's own choices.
func asArguments(words []string, kind string) (arguments []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "seed", kind == "netem" && word == "limit" && i+1 < len(words) && words[i+1] == defaultLimit:
			i++
		case word != "" && !slices.Contains(chainLabels, word):
			arguments = append(arguments, word)
		}
	}
	return arguments
}
