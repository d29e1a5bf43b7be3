package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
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

func (r *resolver) completeTargets() {
	const path = "target"
	p, v := r.profile, r.root.At(path)
	p.Targets = nil
	if v == nil || v.Kind == config.Scalar && strings.TrimSpace(v.Text) == "" {
		return
	}
	listed := make(map[string]config.Pos)
	for _, line := range r.targetLines(v, path) {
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
			p.Targets = append(p.Targets, address)
		}
	}
	// With no target at all, the rest would be judged as for the embedded server.
	if len(p.Targets) == 0 && r.faultWithin(path) {
		p.Targets = []string{"target:1"}
	}
}

// targetLines gives the items of v, with the addresses of each @FILE in its place.
func (r *resolver) targetLines(v *config.Value, path string) (lines []*config.Value) {
	opened := make(map[string]bool)
	for _, item := range r.Scalars(v, path) {
		name, isFile := strings.CutPrefix(item.Text, "@")
		switch file := config.InDir(r.DirOf(item), name); {
		case r.Full():
		case !isFile:
			lines = append(lines, item)
		case opened[file]:
			r.Add(item.Pos, path, "%s is listed twice: remove one", units.Quote(item.Text))
		default:
			lines, opened[file] = append(lines, r.targetsFile(file, item, path)...), true
		}
	}
	return lines
}

// addresses yields each word of a key's list, with its place.
func (r *resolver) addresses(key string) iter.Seq2[string, config.Pos] {
	return func(yield func(string, config.Pos) bool) {
		for _, item := range r.Scalars(cmp.Or(r.root.At(key), new(config.Value)), key) {
			for text := range strings.FieldsFuncSeq(item.Text, separatesAddresses) {
				if !yield(text, item.Pos) {
					return
				}
			}
		}
	}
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
	if strings.Contains(text, "@") {
		return "", errors.New("expected HOST:PORT, with no user or password before it: give those to the bots in options or data")
	}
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
