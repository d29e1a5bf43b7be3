package profiles

import (
	"net/netip"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const maxSources = 1 << 16

func (r *resolver) completeSources() {
	p := r.profile
	p.SourceRanges = nil
	for text, pos := range r.addresses("source") {
		addresses := addressesIn(text, maxSources+1-len(p.Sources))
		p.Sources, p.SourceRanges = append(p.Sources, addresses...), append(p.SourceRanges, text)
		if len(p.Sources) > maxSources {
			r.Add(pos, "source", "there are more addresses than the limit of %s: narrow the ranges", units.Number(maxSources))
			return
		}
		if len(addresses) == 0 {
			r.Add(pos, "source", "expected an address of this machine, or a range such as 10.0.0.2..10.0.0.9 or 10.0.0.0/28, not %s", units.Quote(text))
		}
	}
}

// addressesIn lists up to so many addresses of A, A..B, A-B or A/BITS. It
// leaves out an IPv4 network's own address and its broadcast.
func addressesIn(text string, most int) (addresses []netip.Addr) {
	from, until, isSpan := strings.Cut(strings.Replace(text, "-", "..", 1), "..")
	if !isSpan {
		until = from
	}
	next, _ := netip.ParseAddr(from)
	last, _ := netip.ParseAddr(until)
	has := func(a netip.Addr) bool { return a.BitLen() == last.BitLen() && a.Compare(last) <= 0 }
	if network, err := netip.ParsePrefix(text); err == nil {
		next, has = network.Masked().Addr(), network.Contains
		if next.Is4() && network.Bits() < 31 {
			next, has = next.Next(), func(a netip.Addr) bool { return network.Contains(a.Next()) }
		}
	}
	for ; next.IsValid() && has(next) && len(addresses) < most; next = next.Next() {
		if next.IsUnspecified() || next.IsMulticast() {
			return nil
		}
		addresses = append(addresses, next.Unmap())
	}
	return addresses
}
