package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

type proxyCommand struct {
	*networkFlags
	network                    *networks.Network
	listen, target, spec, idle string
	maxClients                 int
	control                    bool
}

func newProxyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proxy --listen HOST:PORT --target HOST:PORT --network SPEC",
		Short: "Put a network between any UDP or TCP client and its server",
		Long: `Proxy passes traffic between clients and a server through the same links that
bots use, so that you can play your own game on the network that failed a test.
Each client, or TCP connection, has its own links, whose events count from its
first packet. It runs until Ctrl-C, or for --duration, and then prints its totals.`,
		Example: `  loadbot proxy --listen :7778 --target 127.0.0.1:7777 --network 4g
  loadbot proxy --listen :2568 --target 127.0.0.1:2567 --network 4g --protocol tcp
  loadbot proxy --listen :7778 --target 127.0.0.1:7777 --network wifi --control
  loadbot proxy --listen :7778 --target 127.0.0.1:7777 --profile loadbot.yaml --network tunnel`,
		Args: cobra.NoArgs,
	}
	c, flags := new(proxyCommand), cmd.Flags()
	flags.StringVar(&c.listen, "listen", "127.0.0.1:0", "take clients at `HOST:PORT`; loopback unless a host is given, and port 0 picks a free one")
	flags.StringVar(&c.target, "target", "", "the server's `HOST:PORT`, or a URL such as ws://HOST:PORT, which means --protocol tcp")
	flags.StringVar(&c.spec, "network", "", "the network `SPEC`: a name, a mapping, a tc netem line or a recording")
	flags.BoolVar(&c.control, "control", false, "switch every client to each network SPEC that comes as a line of standard input")
	flags.IntVar(&c.maxClients, "max-clients", 1000, "turn away clients beyond `N` at once")
	flags.StringVar(&c.idle, "idle", "1m", "forget a client after this `TIME` with no traffic; over TCP, only if given")
	c.networkFlags = a.networkFlags(cmd, "stop after this `TIME`")
	flags.Lookup("protocol").Usage = "carry only this `PROTOCOL`: udp, or tcp, which also carries WebSocket; by default, both"
	// These fail only for an unknown flag.
	_ = errors.Join(cmd.MarkFlagRequired("target"), cmd.MarkFlagRequired("network"), cmd.RegisterFlagCompletionFunc("network", completeNetwork()))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return cmd
}

func (c *proxyCommand) run(ctx context.Context) error {
	config, duration, err := c.configure()
	if err != nil {
		return err
	}
	address, err := resolveAddress(c.listen)
	if err != nil {
		return badInput(fmt.Errorf("--listen: %w", err))
	}
	if err := proxy.CheckTarget(config.Target, address); err != nil {
		return badInput(err)
	}
	if duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, duration)
		defer cancel()
	}
	if c.control {
		var stop func()
		config.Switch, stop = c.readNetworks(ctx)
		defer stop()
	}
	p := proxy.New(config)
	bound, err := c.open(p, address)
	if err != nil {
		return err
	}
	c.announce(bound)
	return c.sumUp(bound, p.Run(ctx))
}

// open listens for the protocol that was chosen, or else for both on one port.
func (c *proxyCommand) open(p *proxy.Proxy, at netip.AddrPort) (netip.AddrPort, error) {
	if c.protocol == "tcp" {
		return p.ListenTCP(at)
	}
	bound, err := p.ListenUDP(at)
	if err != nil || c.protocol == "udp" {
		return bound, err
	}
	if _, err := p.ListenTCP(bound); err != nil {
		c.protocol = "udp"
		c.app.warnf("only UDP is carried, since TCP %v", err)
	}
	return bound, nil
}

func (c *proxyCommand) explainNetwork(n *networks.Network) {
	for _, note := range n.Notes() {
		c.app.notef("  %s", note)
	}
}

func (c *proxyCommand) announce(bound netip.AddrPort) {
	a := c.app
	a.announceAddress(bound.String())
	traffic := map[string]string{"": "datagrams and connections", "udp": "datagrams", "tcp": "connections"}[c.protocol]
	a.notef("passing %s to the target through %s", traffic, units.Printable(c.network.String()))
	c.explainNetwork(c.network)
	if scheme, _, _ := units.StreamURL(c.target); scheme == "wss" || scheme == "https" {
		a.notef("TLS passes through untouched, so a client must connect here and still ask for the server by its name: see docs/reference/streams.md")
	}
	if !bound.Addr().IsLoopback() {
		a.warnf("anyone who can reach this port can send to the target through it")
	}
}

func (c *proxyCommand) configure() (config proxy.Config, duration time.Duration, err error) {
	a := c.app
	config = proxy.Config{Seed: c.seed, MaxClients: c.maxClients, Warn: a.warnf, Note: func(string, ...any) {}}
	if a.verbose || a.stderr.decorated {
		config.Note = a.notef
	}
	if c.maxClients < 1 {
		return config, 0, badInput(fmt.Errorf("--max-clients %d: expected 1 or more", c.maxClients))
	}
	if c.control && c.profile == "-" {
		return config, 0, badInput(errors.New("--control and --profile - would both read standard input: put the profile in a file"))
	}
	target := c.target
	if scheme, address, ok := units.StreamURL(target); ok {
		if c.protocol == "udp" {
			return config, 0, badInput(fmt.Errorf("--protocol udp: a target with %s:// speaks TCP, so leave the flag out", scheme))
		}
		target, c.protocol = address, cmp.Or(c.protocol, "tcp")
	}
	if config.Target, err = resolveAddress(target); err != nil {
		return config, 0, badInput(fmt.Errorf("--target: %w", err))
	}
	if config.Target.Port() == 0 {
		return config, 0, badInput(errors.New("--target: no server listens on port 0: give the server's port"))
	}
	if c.network, duration, err = c.load(c.spec); err != nil {
		return config, 0, err
	}
	config.Network = c.network.Model
	config.UDPIdle, err = c.length("idle", c.idle)
	if a.given("idle") { // Otherwise a connection says when it is over.
		config.TCPIdle = config.UDPIdle
	}
	return config, duration, err
}

func resolveAddress(text string) (netip.AddrPort, error) {
	address, err := live.Address(text)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%s is not HOST:PORT: write it like 127.0.0.1:7777 or [::1]:7777", units.Quote(text))
	}
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%w: check the host's name", err)
	}
	return transport.Unmapped(resolved.AddrPort()), nil
}
