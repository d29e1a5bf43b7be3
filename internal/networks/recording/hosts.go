package recording

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A hostList has the hosts that a file names, in order. Their round trips are never blended.
type hostList struct {
	names []string
	// listedAs has the name in the list for each name or address, in lower case.
	listedAs map[string]string
}

// add notes the names of one host, and returns that by which it is listed.
func (h *hostList) add(names ...string) (listed string) {
	at := slices.IndexFunc(names, func(name string) bool { return h.find(name) != "" })
	if at >= 0 {
		listed = h.find(names[at])
	} else {
		listed, h.names = names[0], append(h.names, names[0])
	}
	if h.listedAs == nil {
		h.listedAs = map[string]string{}
	}
	for _, name := range names {
		h.listedAs[strings.ToLower(name)] = listed
	}
	return listed
}

func (h *hostList) find(name string) string { return h.listedAs[strings.ToLower(name)] }

// choose returns the host that is wanted, or the only one, which is empty if the file names none.
func (h *hostList) choose(wanted string) (string, error) {
	switch {
	case wanted == "" && len(h.names) <= 1:
		return strings.Join(h.names, ""), nil
	case wanted == "":
		return "", fmt.Errorf("it has %d hosts, and a link can replay only one: choose %s, as in {recording: FILE, host: %s}",
			len(h.names), listNames(h.names), units.Quote(h.names[len(h.names)-1]))
	case len(h.names) == 0:
		return "", errNoHosts
	case h.find(wanted) == "":
		return "", fmt.Errorf("there is no host %s: choose %s", units.Quote(wanted), listNames(h.names))
	}
	return h.find(wanted), nil
}

var errNoHosts = errors.New("it names no host to choose: leave out host")

func listNames(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, units.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("one of %d more", len(names)-most))
	}
	return units.Or(quoted)
}

// firstAddress returns the first IP address in a text, or is empty.
func firstAddress(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF.:", r) }) {
		if strings.Count(word, ".") == 3 {
			word, _, _ = strings.Cut(word, ":")
		} else if strings.Count(word, ":") < 2 || !strings.ContainsAny(word, "0123456789") {
			continue
		}
		word = strings.TrimSuffix(word, ":")
		if isAddress(word) {
			return word
		}
	}
	return ""
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

var domainName = regexp.MustCompile(`^(?i:localhost|([a-z\d-]+\.)+[a-z]{2,}|[a-z]+://\S+)$`)

func isHostName(text string) bool { return isAddress(text) || domainName.MatchString(text) }

// withoutPort takes the host from "HOST:443", "[::1]:443" or "HOST[:443]".
func withoutPort(text string) string {
	if at := strings.LastIndexByte(text, ':'); at >= 0 && !isAddress(text) {
		text = text[:at]
	}
	return strings.Trim(text, "[]")
}
