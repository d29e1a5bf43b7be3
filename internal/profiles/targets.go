package profiles

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const maxTargetsFileBytes = 1 << 20

func targets(into *[]string) codec {
	c := words(into)
	c.read = func(r *resolver, v *config.Value, path string) {
		if v.Kind == config.Scalar && strings.TrimSpace(v.Text) == "" {
			return
		}
		defer func(before int) {
			// With no target at all, the rest would be judged as for the embedded server.
			if len(*into) == 0 && len(r.Faults) > before {
				*into = []string{"target:1"}
			}
		}(len(r.Faults))
		listed, opened := make(map[string]config.Pos), make(map[string]bool)
		for _, item := range r.Scalars(v, path) {
			lines := []*config.Value{item}
			if file, isFile := strings.CutPrefix(item.Text, "@"); isFile {
				if file = within(r.dirOf(item), file); opened[file] {
					r.Add(item.Pos, path, "%s is listed twice: remove one", units.Quote(item.Text))
					continue
				}
				lines, opened[file] = r.targetsFile(file, item, path), true
			}
			for _, line := range lines {
				if r.Full() {
					return
				}
				for text := range strings.SplitSeq(line.Text, ",") {
					address, err := parseAddress(text)
					if first, repeated := listed[strings.ToLower(address)]; err == nil && repeated {
						err = fmt.Errorf("%s is already listed at %s: remove one", address, first)
					}
					if err != nil {
						r.Add(line.Pos, path, "%v", err)
						continue
					}
					listed[strings.ToLower(address)] = line.Pos
					*into = append(*into, address)
				}
			}
		}
	}
	return c
}

// separatesAddresses covers what kubectl, jq and spreadsheets put between them.
func separatesAddresses(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"'`, r) }

// targetsFile gives the addresses in a file, with their lines.
func (r *resolver) targetsFile(file string, from *config.Value, path string) []*config.Value {
	text, err := r.readOnce(file, maxTargetsFileBytes)
	if err != nil {
		r.Add(from.Pos, path, "%v", err)
		return nil
	}
	var lines []*config.Value
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsFuncSeq(line, separatesAddresses) {
			lines = append(lines, &config.Value{Kind: config.Scalar, Text: word, Pos: config.Pos{Source: file, Line: i + 1}})
		}
	}
	if len(lines) == 0 {
		r.Add(from.Pos, path, "%s lists no targets: put one HOST:PORT on each line", units.Printable(file))
	}
	return lines
}

var hostName = regexp.MustCompile(`^\w[\w.-]{0,253}$`)

// parseAddress checks the form of a HOST:PORT. It looks nothing up.
func parseAddress(text string) (string, error) {
	text = strings.TrimSpace(text)
	if scheme, address, ok := units.StreamURL(text); ok {
		return "", fmt.Errorf("expected HOST:PORT, not a URL: write %s; for a program, give it %s://{address} with the URL's path",
			units.Quote(address), scheme)
	}
	if _, bare, hasScheme := strings.Cut(text, "://"); hasScheme {
		return "", fmt.Errorf("expected HOST:PORT, not a URL: write %s", units.Quote(strings.TrimSuffix(bare, "/")))
	}
	host, port, err := net.SplitHostPort(text)
	switch {
	case text == "":
		return "", errors.New("an address is empty: remove the stray comma or item")
	case err != nil && strings.Count(text, ":") > 1 && !strings.Contains(text, " "):
		return "", fmt.Errorf("%s is not HOST:PORT: an IPv6 address goes in brackets, as in \"[::1]:7777\"", units.Quote(text))
	case err != nil || host == "":
		return "", fmt.Errorf("expected HOST:PORT, such as 127.0.0.1:7777, not %s", units.Quote(text))
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return "", fmt.Errorf("the port of %s is not a number from 1 to 65535", units.Quote(text))
	}
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) || units.Printable(host) != host {
		return "", fmt.Errorf("%s is not a host name or an IP address", units.Quote(host))
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}
