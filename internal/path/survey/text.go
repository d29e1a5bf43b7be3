package survey

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// Text says how the network was understood, and gives a table of the figures.
func (s Survey) Text() string {
	var b strings.Builder
	fmt.Fprintln(&b, "Understood as", units.Printable(s.network.String()))
	for _, note := range s.notes {
		if files := s.network.Files(); len(files) > 0 {
			note = strings.TrimPrefix(note, files[0]+": ")
		}
		fmt.Fprintln(&b, " ", note)
	}
	if r := s.network.Recording.Figures; r.Sent > 0 {
		fmt.Fprintf(&b, "Recorded: sent %d, replies %d, duplicates %d; round trip min %s, mean %s, max %s\n",
			r.Sent, r.Replies, r.Duplicates, formatDelay(r.Min), formatDelay(r.Mean), formatDelay(r.Max))
	}
	clients := fmt.Sprintf("each of %d clients", s.Clients)
	if s.Clients == 1 {
		clients = "one client"
	}
	unit := map[string]string{"udp": "packet", "tcp": "message over TCP"}[s.protocol()]
	fmt.Fprintf(&b, "\nMeasured with a %d B %s every %s for %s, each way, from %s:\n\n",
		s.Plan.Size, unit, formatDelay(s.Plan.Interval), formatLength(s.Plan.Duration), clients)

	table := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	row := func(name string, cell func(Link) string) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, cell(s.Up), cell(s.Down))
	}
	delay := func(name string, of func(*Delay) time.Duration) {
		row("delay "+name, func(l Link) string {
			if l.Delay == nil {
				return "-"
			}
			return formatDelay(of(l.Delay))
		})
	}
	fmt.Fprintln(table, "\tup\tdown")
	delay("min", func(d *Delay) time.Duration { return d.Min })
	delay("mean", func(d *Delay) time.Duration { return d.Mean })
	delay("p99", func(d *Delay) time.Duration { return d.P99 })
	delay("max", func(d *Delay) time.Duration { return d.Max })
	if s.Up.Stream != nil {
		s.streamRows(row)
	} else {
		s.datagramRows(row)
	}
	table.Flush()
	return b.String()
}

func (s Survey) streamRows(row func(name string, cell func(Link) string)) {
	row("p99 over UDP", func(l Link) string {
		if l.Stream.Datagram == nil {
			return "-"
		}
		return formatDelay(l.Stream.Datagram.P99)
	})
	row("held over "+formatDelay(heldAfter), func(l Link) string { return formatShare(l.Stream.Held) })
	row("packets lost", func(l Link) string { return formatShare(l.Stream.PacketLoss) })
	row("retransmitted", func(l Link) string { return formatShare(l.Stream.Retransmitted) })
	if s.Up.Loss+s.Down.Loss > 0 {
		row("never arrived", func(l Link) string { return formatShare(l.Loss) })
	}
}

func (s Survey) datagramRows(row func(name string, cell func(Link) string)) {
	row("loss", func(l Link) string { return formatShare(l.Loss) })
	for _, cause := range []netem.Drop{netem.Outage, netem.Overflow, netem.TooBig} {
		if s.Up.Drops[cause]+s.Down.Drops[cause] > 0 {
			row("  of which "+cause.String(), func(l Link) string { return formatShare(l.Drops[cause]) })
		}
	}
	row("mean burst", func(l Link) string { return units.Number(l.MeanBurst) + " packets" })
	row("duplicated", func(l Link) string { return formatShare(l.Duplicate) })
	row("corrupted", func(l Link) string { return formatShare(l.Corrupt) })
	row("reordered", func(l Link) string {
		if l.ReorderInterval != s.Plan.Interval {
			return fmt.Sprintf("0%%, but %s at %s apart", formatShare(l.Reorder), formatDelay(l.ReorderInterval))
		}
		return formatShare(l.Reorder)
	})
	row("rate when full", func(l Link) string { return formatRate(l.BitRate) })
}

// Plot draws how the delays are spread, and what one client met over time.
func (s Survey) Plot() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 1, ' ', 0)
	directions := []struct {
		name string
		Link
	}{{"up", s.Up}, {"down", s.Down}}
	fmt.Fprintln(table, "Packets by delay, up to p99:")
	for _, d := range directions {
		switch {
		case d.Delay == nil:
			fmt.Fprintf(table, "  %s\tnone arrived\n", d.name)
		case d.Delay.Min == d.Delay.P99:
			fmt.Fprintf(table, "  %s\tat %s\n", d.name, formatDelay(d.Delay.Min))
		default:
			fmt.Fprintf(table, "  %s\t%s %s to %s\n", d.name, bars(d.Delay.Spread), formatDelay(d.Delay.Min), formatDelay(d.Delay.P99))
		}
	}
	fmt.Fprintf(table, "One client over %s:\n", formatLength(s.Plan.Duration))
	for _, d := range directions {
		delays, losses := make([]time.Duration, len(d.Timeline)), make([]float64, len(d.Timeline))
		for i, m := range d.Timeline {
			delays[i], losses[i] = m.MaxDelay, float64(m.Lost)/float64(m.Sent)
		}
		fmt.Fprintf(table, "  %s delay\t%s to %s\n", d.name, bars(delays), formatDelay(slices.Max(delays)))
		if worst := slices.Max(losses); worst > 0 {
			fmt.Fprintf(table, "  %s loss\t%s to %s\n", d.name, bars(losses), formatShare(worst))
		}
	}
	table.Flush()
	return b.String()
}

// bars scales values to the highest. Only 0 is left blank.
func bars[T int | float64 | time.Duration](values []T) string {
	heights := []rune(" ▁▂▃▄▅▆▇█")
	line, highest := make([]rune, len(values)), float64(slices.Max(values))
	for i, value := range values {
		line[i] = heights[0]
		if value > 0 {
			line[i] = heights[max(1, int(math.Round(float64(value)/highest*8)))]
		}
	}
	return "|" + string(line) + "|"
}

func formatDelay(d time.Duration) string {
	return units.Number(metric.Ms(d.Round(time.Microsecond))) + " ms"
}

func formatShare(share float64) string    { return units.Number(100*share) + "%" }
func formatLength(d time.Duration) string { return units.FormatDuration(d.Round(time.Millisecond)) }

func formatRate(bitRate float64) string {
	switch {
	case bitRate == 0:
		return "no limit found"
	case bitRate < 999_500:
		return units.Number(bitRate/1e3) + " kbit/s"
	}
	return units.Number(bitRate/1e6) + " Mbit/s"
}
