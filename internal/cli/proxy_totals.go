package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
)

// noticeableLateness is a tick at 60 Hz.
const noticeableLateness = time.Second / 60

// A proxySummary begins the JSON of a proxy's totals.
type proxySummary struct {
	Format   int     `json:"format"`
	Listen   string  `json:"listen"`
	Protocol string  `json:"protocol"`
	Lateness float64 `json:"max_lateness_ms"`
}

func (c *proxyCommand) sumUp(bound netip.AddrPort, t proxy.Totals) error {
	a := c.app
	if t.MaxLateness > noticeableLateness {
		a.warnf("this machine held packets up to %s longer than the network asked", units.FormatDuration(t.MaxLateness.Round(time.Millisecond)))
	}
	summary := proxySummary{1, bound.String(), cmp.Or(c.protocol, "udp"), metric.Ms(t.MaxLateness)}
	switch {
	case a.json && t.UDP == nil:
		return a.printJSON(struct {
			proxySummary
			*proxy.TCPTotals
		}{summary, t.TCP})
	case a.json:
		return a.printJSON(struct {
			proxySummary
			*proxy.UDPTotals
			TCP *proxy.TCPTotals `json:"tcp,omitempty"`
		}{summary, t.UDP, t.TCP})
	case t.UDP == nil:
		return writeTCPTotals(a.stdout, t.TCP)
	case t.TCP == nil || t.TCP.Admitted == 0:
		return writeUDPTotals(a.stdout, t.UDP)
	}
	return errors.Join(writeUDPTotals(a.stdout, t.UDP), writeTCPTotals(a.stdout, t.TCP))
}

// A totalsTable has a column for each direction.
type totalsTable struct{ *tabwriter.Writer }

func newTotalsTable(w io.Writer, heading string) totalsTable {
	t := totalsTable{tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)}
	fmt.Fprintf(t, "%s\tup\tdown\n", heading)
	return t
}

func (t totalsTable) row(name string, up, down int64) { fmt.Fprintf(t, "%s\t%d\t%d\n", name, up, down) }

func (t totalsTable) drops(up, down map[string]int64) {
	causes := maps.Clone(up)
	maps.Copy(causes, down)
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		t.row("dropped: "+cause, up[cause], down[cause])
	}
}

func writeUDPTotals(w io.Writer, t *proxy.UDPTotals) error {
	fmt.Fprintf(w, "\nclients %d, of which fell idle %d; datagrams turned away %d%s\n\n", t.Admitted, t.Expired, t.TurnedAway, rebinds(t.Rebinds))
	table := newTotalsTable(w, "packets")
	table.row("received", t.Up.Received, t.Down.Received)
	table.row("duplicated", t.Up.Duplicated, t.Down.Duplicated)
	table.drops(t.Up.Dropped, t.Down.Dropped)
	table.row("in flight", t.Up.InFlight, t.Down.InFlight)
	table.row("delivered", t.Up.Delivered, t.Down.Delivered)
	table.row("corrupted", t.Up.Corrupted, t.Down.Corrupted)
	table.row("bytes delivered", t.Up.Bytes, t.Down.Bytes)
	return table.Flush()
}

func writeTCPTotals(w io.Writer, t *proxy.TCPTotals) error {
	fmt.Fprintf(w, "\nconnections %d, of which fell idle %d; turned away %d%s\n\n", t.Admitted, t.Expired, t.TurnedAway, rebinds(t.Rebinds))
	table := newTotalsTable(w, "")
	table.row("packets", t.Up.Packets, t.Down.Packets)
	table.drops(t.Up.Dropped, t.Down.Dropped)
	table.row("retransmissions", t.Up.Retransmissions, t.Down.Retransmissions)
	table.row("bytes delivered", t.Up.Bytes, t.Down.Bytes)
	fmt.Fprintf(table, "delay mean\t%.1f ms\t%.1f ms\n", t.Up.MeanDelay, t.Down.MeanDelay)
	fmt.Fprintf(table, "delay max\t%.1f ms\t%.1f ms\n", t.Up.MaxDelay, t.Down.MaxDelay)
	return table.Flush()
}

func rebinds(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("; rebinds %d", n)
}
