package exec

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/census"
	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// routerFiles is what a bot holds open for the library: its table, its requests, and two routes with a flow each.
const routerFiles = 6

// A router answers the library in one life's client, with a route for each destination that it asks about.
type router struct {
	endpoint *socketEndpoint
	reach    *reach
	table    *redirect.Table
	// named has the hosts that the client has looked up by a name that the profile allows.
	named map[netip.Addr]bool
}

func openRouter(e *socketEndpoint, reach *reach) (*redirect.Table, error) {
	r := &router{endpoint: e, reach: reach, named: map[netip.Addr]bool{}}
	requests, err := e.open(transport.Loopback, r, true)
	if err != nil {
		return nil, err
	}
	var server netip.AddrPort
	if target := e.bot.life.Path.Target(); target != nil {
		server = target.Addr()
	}
	if r.table, err = redirect.NewTable(requests.Addr().Port(), server); err != nil {
		return nil, err
	}
	for _, protocol := range []redirect.Protocol{redirect.UDP, redirect.TCP} {
		r.table.Add(redirect.Destination{Protocol: protocol, Addr: e.addr}, redirect.Linked, e.addr.Port()) // {address} is its own near end
		for _, at := range reach.direct {
			if at.Port() != 0 && at != server { // so that it may be the first to speak
				r.table.Add(redirect.Destination{Protocol: protocol, Addr: at}, redirect.Direct, 0)
			}
		}
	}
	return r.table, nil
}

func (r *router) Receive(_ time.Duration, _ netip.AddrPort, packet []byte) {
	b := r.endpoint.bot
	switch request, ok := r.table.Read(packet); {
	case !ok:
	case request.Name != "":
		if len(r.named) < redirect.RoutesMax && r.reach.allows(net.JoinHostPort(request.Name, "0")) {
			r.named[request.Addr.Addr()] = true
		}
	case !r.table.Has(request.Destination):
		if err := r.route(request.Destination); err != nil {
			r.table.Refuse()
			b.game.run.Abort(fmt.Errorf("bot %d %w", b.config.Number, err))
		}
	}
}

// Lost has nothing to do, since the library asks again.
func (*router) Lost(time.Duration, int) {}

func (r *router) route(to redirect.Destination) (err error) {
	if r.table.Full() {
		return fmt.Errorf("has more than %d destinations, the most that options.links all keeps for one life; the next was %s: "+
			"turn off what seeks so many, such as a server browser, or set options.links to address", redirect.RoutesMax, to)
	}
	way, near := r.wayTo(to), netip.AddrPort{}
	if way == redirect.Linked {
		if near, err = r.listen(to); err != nil {
			return fmt.Errorf("cannot open a socket for %s: %w", to, path.SocketError(err))
		}
		r.endpoint.bot.client.linked.nearEnds.Store(redirect.Destination{Protocol: to.Protocol, Addr: near}, true)
	}
	r.table.Add(to, way, near.Port())
	return nil
}

func (r *router) wayTo(to redirect.Destination) redirect.Way {
	b := r.endpoint.bot
	target, isLocal := b.life.Path.Target(), redirect.IsLocal(to.Addr.Addr())
	switch standing := r.reach.standingOf(to.Addr, target); {
	case target != nil && to.Addr == target.Addr():
		return redirect.Linked
	case standing == exempt:
		return redirect.Direct
	case r.reach.virtual && !isLocal: // No other machine is on that clock. The socket's watch tells if the game lives there.
		return redirect.Direct
	case r.reach.virtual && to.Protocol == redirect.TCP && !to.Addr.Addr().IsLoopback(): // which that clock refuses
		return redirect.Direct
	case isLocal && r.table.HasBound(to.Protocol, to.Addr.Port()) && r.clientHolds(to):
		return redirect.Own
	case !isLocal && !hasRoute(to.Addr): // so the client fails at once, and tries its next address
		return redirect.Direct
	case standing == foreign && !r.named[to.Addr.Addr()]:
		b.game.noteForeign(b.client.speaker, to)
		return redirect.Direct
	}
	return redirect.Linked
}

// clientHolds looks, since a port that the client once bound may now be the server's.
func (r *router) clientHolds(to redirect.Destination) bool {
	sockets := slices.DeleteFunc(census.Of(r.endpoint.bot.client.PID()), func(s census.Socket) bool { return protocolOf(s) != to.Protocol })
	for _, ends := range census.Locate(sockets) {
		if ip := ends.Local.Addr(); ends.Local.Port() == to.Addr.Port() && (ip.IsUnspecified() || ip == to.Addr.Addr()) {
			return true
		}
	}
	return false
}

// hasRoute sends nothing.
func hasRoute(to netip.AddrPort) bool {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.Is(path.SocketError(err), path.ErrTooManyBots)
}

// listen opens the near end in the destination's family, since a socket may be able to reach no other.
func (r *router) listen(to redirect.Destination) (netip.AddrPort, error) {
	e, at := r.endpoint, transport.Loopback
	if to.Addr.Addr().Is6() {
		at = netip.AddrPortFrom(netip.IPv6Loopback(), 0)
	}
	target := e.bot.life.Path.Target()
	if target == nil || target.Addr() != to.Addr {
		target = path.At(to.Addr)
	}
	if to.Protocol == redirect.TCP {
		return e.streams.Listen(at, target)
	}
	return e.listenUDP(at, target)
}
