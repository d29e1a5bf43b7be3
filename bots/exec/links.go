package exec

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path"
)

// The values of options.links.
const (
	linksAll     = "all"
	linksAddress = "address"
)

const (
	dnsPort          = 53
	firstDisplayPort = 6000
)

func (o *options) checkLinks() error {
	if names := []string{linksAll, linksAddress}; o.Links != "" && !slices.Contains(names, o.Links) {
		return fmt.Errorf("options.links: unknown value %s: %s", units.Quote(o.Links), units.Suggest(o.Links, names))
	}
	switch {
	case o.Links != "" && !protocol(o.Protocol).linked():
		return errors.New("options.links: with options.protocol none there is no link: leave one of them out")
	case o.Links == linksAll && o.BotsPerProcess > 1:
		return errors.New("options.links: all cannot tell whose a socket is in a process with many bots: leave it out, or options.bots_per_process")
	}
	for _, entry := range o.Direct {
		if _, _, err := splitDirect(entry); err != nil {
			return err
		}
	}
	return nil
}

// splitDirect gives the port 0 for an entry that is only a host.
func splitDirect(entry string) (host string, port uint16, err error) {
	if _, err := netip.ParseAddr(entry); err == nil || hostPattern.MatchString(entry) {
		return entry, 0, nil
	}
	host, service, _ := net.SplitHostPort(entry)
	number, err := strconv.ParseUint(service, 10, 16)
	if err != nil || host == "" || number == 0 {
		return "", 0, fmt.Errorf("options.direct: %s is neither HOST:PORT nor HOST: write it like 127.0.0.1:5432", units.Quote(entry))
	}
	return host, uint16(number), nil
}

var hostPattern = regexp.MustCompile(`^[\w.-]*[A-Za-z][\w.-]*$`)

// redirects reports whether the library is loaded into the group's clients. Where
// it was wanted and cannot be had, the error says why.
func (gr *group) redirects() (bool, error) {
	if gr.options.Links == linksAddress || gr.holdsMany() || !protocol(gr.options.Protocol).linked() {
		return false, nil
	}
	err := redirect.Available(gr.client.path)
	return err == nil, err
}

// checkLinks refuses a run that asks for the library and cannot have it.
func (gr *group) checkLinks() error {
	if gr.options.Links != linksAll {
		return nil
	}
	if _, err := gr.redirects(); err != nil {
		return fmt.Errorf("cannot use options.links all, since %w; leave it out, and give the client {address}", err)
	}
	return nil
}

// A reach says which of a group's traffic belongs on the link, in one run.
type reach struct {
	// all says that the library puts it there.
	all, virtual bool
	allows       func(hostPort string) bool
	// direct has the port 0 for all of a host's.
	direct  []netip.AddrPort
	watched watchList
}

func (g *game) findReaches(ctx context.Context) {
	g.reaches = map[*group]*reach{}
	for _, gr := range g.groups {
		all, whyNot := gr.redirects()
		if whyNot != nil && gr.end > gr.first {
			g.notes.add("links", fmt.Sprintf("only what is sent to {address} crosses the links, and not every socket: %v.", whyNot))
		}
		r := &reach{all: all, virtual: g.run.Virtual, allows: g.run.Allows}
		for _, entry := range gr.options.Direct {
			host, port, _ := splitDirect(entry) // it has been checked
			ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
			if err != nil {
				g.notes.add("direct", fmt.Sprintf("options.direct: %s cannot be looked up, so it has no effect: check the name, or give an IP address.", units.Quote(host)))
			}
			for _, ip := range ips {
				r.direct = append(r.direct, netip.AddrPortFrom(ip.Unmap(), port))
			}
		}
		g.reaches[gr] = r
	}
}

// links names those that were used: all, only if every client had them.
func (g *game) links() string {
	if !g.protocol.linked() || len(g.groups) == 0 {
		return ""
	}
	if slices.ContainsFunc(g.groups, func(gr *group) bool { return gr.end > gr.first && !g.reaches[gr].all }) {
		return linksAddress
	}
	return linksAll
}

func (r *reach) isDirect(to netip.AddrPort) bool {
	return slices.Contains(r.direct, to) || slices.Contains(r.direct, netip.AddrPortFrom(to.Addr(), 0))
}

// A standing is what a destination is to the run.
type standing int

const (
	// underTest belongs on the link, and exempt has no part in the game.
	underTest standing = iota
	exempt
	// foreign is a host that the profile does not allow.
	foreign
)

// standingOf takes the bot's target, which may be nil.
func (r *reach) standingOf(to netip.AddrPort, target *path.Target) standing {
	ip := to.Addr()
	switch {
	case target != nil && to == target.Addr():
		return underTest
	case r.isDirect(to) || to.Port() == dnsPort || isDisplay(to) || !isUnicast(ip):
		return exempt
	case redirect.IsLocal(ip):
		return underTest
	case target != nil && ip == target.Addr().Addr() || r.allows(to.String()):
		return underTest
	}
	return foreign
}

func isUnicast(ip netip.Addr) bool {
	return (ip.IsGlobalUnicast() || ip.IsLoopback() || ip.IsLinkLocalUnicast()) && !redirect.IsBroadcast(ip)
}

var forwardedDisplay = regexp.MustCompile(`^(?:localhost|127\.0\.0\.1):(\d+)`)

// isDisplay knows an X server that is reached by TCP, as through ssh.
func isDisplay(to netip.AddrPort) bool {
	found := forwardedDisplay.FindStringSubmatch(os.Getenv("DISPLAY"))
	return found != nil && to.Addr().IsLoopback() && found[1] == strconv.Itoa(int(to.Port())-firstDisplayPort)
}

func (g *game) noteForeign(who string, to redirect.Destination) {
	g.notes.add("foreign", fmt.Sprintf("%s reached %s directly, and not over its link. If that server is part of the test, add its host to allow_targets.", who, to))
}
