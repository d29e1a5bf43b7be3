package profiles

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Allows reports whether bots may go to a HOST or HOST:PORT that a client, a
// matchmaker or a redirect has named. It looks nothing up: a name is allowed
// by name, and an address by address.
func (p *Profile) Allows(address string) bool {
	host := hostOf(address)
	if ip, err := netip.ParseAddr(host); host == "localhost" || err == nil && ip.IsLoopback() {
		return true
	}
	covers := func(allowed string) bool { return hostMatches(hostOf(allowed), host) }
	return slices.ContainsFunc(p.AllowTargets, covers) || slices.ContainsFunc(p.hosts, covers) || slices.ContainsFunc(p.Targets, covers)
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.TrimSuffix(strings.ToLower(address), ".")
}

func hostMatches(pattern, host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		addresses, ok := parseRange(pattern)
		return ok && addresses.Contains(ip.Unmap().WithZone(""))
	}
	domain, isWildcard := strings.CutPrefix(pattern, "*.")
	return hostName.MatchString(host) && (host == pattern || isWildcard && strings.HasSuffix(host, "."+domain))
}

// parseRange reads a range of addresses, or one address as a range of one.
func parseRange(text string) (netip.Prefix, bool) {
	if ip, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen()), true
	}
	addresses, err := netip.ParsePrefix(text)
	return addresses.Masked(), err == nil
}

func (r *resolver) completeAllowedTargets() {
	p := r.profile
	p.AllowTargets = nil
	for text, pos := range r.addresses("allow_targets") {
		if _, isRange := parseRange(text); !isRange && !hostName.MatchString(strings.TrimPrefix(text, "*.")) {
			r.Add(pos, "allow_targets", "expected a host with no port, *.DOMAIN or a range such as 10.0.0.0/8, not %s", units.Quote(text))
		}
		p.AllowTargets = append(p.AllowTargets, text)
	}
}
