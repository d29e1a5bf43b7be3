package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/loadbot-project/loadbot/internal/path/proxy"
)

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

func writeProxyTotals(w io.Writer, t proxy.Totals) error {
	fmt.Fprintf(w, "\nclients %d, of which fell idle %d; datagrams turned away %d%s\n\n", t.Clients, t.Expired, t.TurnedAway, rebinds(t.Rebinds))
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

func writeTCPProxyTotals(w io.Writer, t proxy.TCPTotals) error {
	fmt.Fprintf(w, "\nconnections %d, of which fell idle %d; turned away %d%s\n\n", t.Clients, t.Expired, t.TurnedAway, rebinds(t.Rebinds))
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
