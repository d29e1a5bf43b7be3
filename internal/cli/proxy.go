package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// noticeableLateness is a tick at 60 Hz.
const noticeableLateness = time.Second / 60

type proxyCommand struct {
	*networkFlags
	listen, target, spec, idle string
	maxClients                 int
}

func newProxyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proxy --listen HOST:PORT --target HOST:PORT --network SPEC",
		Short: "Put a network between any UDP client and its server",
		Long: `Proxy passes datagrams between clients and a server through the same links that
bots use, so that you can play your own game on the network that failed a test.
Each client has its own links, whose events count from its first datagram. It
runs until Ctrl-C, or for --duration, and then prints its totals.`,
		Example: `  loadbot proxy --listen :7778 --target 127.0.0.1:7777 --network 4g
  loadbot proxy --listen :7778 --target 127.0.0.1:7777 --profile loadbot.yaml --network tunnel`,
		Args: cobra.NoArgs,
	}
	c, flags := new(proxyCommand), cmd.Flags()
	flags.StringVar(&c.listen, "listen", "127.0.0.1:0", "take clients at `HOST:PORT`; loopback unless a host is given, and port 0 picks a free one")
	flags.StringVar(&c.target, "target", "", "the server's `HOST:PORT`")
	flags.StringVar(&c.spec, "network", "", "the network `SPEC`: a name, a mapping, a tc netem line or a recording")
	flags.IntVar(&c.maxClients, "max-clients", 1000, "turn away clients beyond `N` at once")
	flags.StringVar(&c.idle, "idle", "1m", "forget a client after this `TIME` with no traffic")
	c.networkFlags = a.networkFlags(cmd, "stop after this `TIME`")
	// These fail only for an unknown flag.
	_ = errors.Join(cmd.MarkFlagRequired("target"), cmd.MarkFlagRequired("network"), cmd.RegisterFlagCompletionFunc("network", completeNetwork()))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) }
	return cmd
}

func (c *proxyCommand) run(ctx context.Context) error {
	a := c.app
	config, duration, err := c.configure()
	if err != nil {
		return err
	}
	address, err := live.Address(c.listen)
	if err != nil {
		return badInput(fmt.Errorf("--listen: %w", err))
	}
	conn, _, err := transport.ListenUDP(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	p, err := proxy.New(conn, config)
	if err != nil {
		return badInput(err)
	}

	bound := conn.LocalAddr().(*net.UDPAddr)
	announceOn := a.stdout
	if a.json {
		announceOn = a.stderr
	}
	fmt.Fprintf(announceOn, "listening on %s\n", bound)
	a.notef("passing datagrams to the target through %s", units.Printable(config.Network.String()))
	for _, note := range config.Network.Notes() {
		a.notef("  %s", note)
	}
	if !bound.IP.IsLoopback() {
		a.warnf("anyone who can reach this port can send to the target through it")
	}
	if duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, duration)
		defer cancel()
	}
	return c.present(bound, p.Run(ctx))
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
	if config.Target, err = resolveTarget(c.target); err != nil {
		return config, 0, badInput(fmt.Errorf("--target: %w", err))
	}
	if config.Network, duration, err = c.load(c.spec); err != nil {
		return config, 0, err
	}
	config.Idle, err = c.length("idle", c.idle)
	return config, duration, err
}

func resolveTarget(text string) (netip.AddrPort, error) {
	address, err := live.Address(text)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%s is not HOST:PORT: write it like 127.0.0.1:7777 or [::1]:7777", units.Quote(text))
	}
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("%w: check the host's name", err)
	}
	if resolved.Port == 0 {
		return netip.AddrPort{}, errors.New("no server listens on port 0: give the server's port")
	}
	target := resolved.AddrPort()
	return netip.AddrPortFrom(target.Addr().Unmap(), target.Port()), nil
}

func (c *proxyCommand) present(bound net.Addr, totals proxy.Totals) error {
	a := c.app
	if totals.MaxLateness > noticeableLateness {
		a.warnf("this machine held packets up to %s longer than the network asked", units.FormatDuration(totals.MaxLateness.Round(time.Millisecond)))
	}
	if !a.json {
		return writeProxyTotals(a.stdout, totals)
	}
	return a.printJSON(struct {
		Format int    `json:"format"`
		Listen string `json:"listen"`
		proxy.Totals
		MaxLateness float64 `json:"max_lateness_ms"`
	}{1, bound.String(), totals, totals.MaxLateness.Seconds() * 1000})
}

func writeProxyTotals(w io.Writer, t proxy.Totals) error {
	fmt.Fprintf(w, "\nclients %d, of which fell idle %d; datagrams turned away %d\n\n", t.Clients, t.Expired, t.TurnedAway)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	row := func(name string, up, down int64) { fmt.Fprintf(table, "%s\t%d\t%d\n", name, up, down) }
	fmt.Fprintln(table, "packets\tup\tdown")
	row("received", t.Up.Received, t.Down.Received)
	row("duplicated", t.Up.Duplicated, t.Down.Duplicated)
	causes := maps.Clone(t.Up.Dropped)
	maps.Copy(causes, t.Down.Dropped)
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		row("dropped: "+cause, t.Up.Dropped[cause], t.Down.Dropped[cause])
	}
	row("in flight", t.Up.InFlight, t.Down.InFlight)
	row("delivered", t.Up.Delivered, t.Down.Delivered)
	row("corrupted", t.Up.Corrupted, t.Down.Corrupted)
	row("bytes delivered", t.Up.Bytes, t.Down.Bytes)
	return table.Flush()
}
