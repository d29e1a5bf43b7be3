package recording

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/netem"
)

const ms = time.Millisecond

// An example is a file and what must be read from it.
type example struct {
	text    string
	options Options
	// want is as digest writes it. If it is empty, says is part of the error.
	want, says string
}

func load(tb testing.TB, name, text string, options Options) (*Recording, error) {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return Load(path, options)
}

// digest gives the counts, and then the replay as START:RTT in seconds and
// milliseconds, with any skew after it and x for an outage, up to the length.
func digest(r *Recording) string {
	if r.Settings != nil {
		return "{" + strings.Join(dotted("", r.Settings), " ") + "}"
	}
	if r.RoundTrips == nil {
		return "a trace"
	}
	text := fmt.Sprintf("%d/%d+%d", r.Figures.Replies, r.Figures.Sent, r.Figures.Duplicates)
	for i, start := range r.RoundTrips.Starts {
		rtt := "x"
		if d := r.RoundTrips.RTTs[i]; d != unanswered {
			rtt = fmt.Sprint(float64(d) / float64(ms))
		}
		if skews := r.RoundTrips.Skews; skews != nil && rtt != "x" {
			rtt += fmt.Sprintf("%+g", float64(skews[i])/float64(ms))
		}
		text += fmt.Sprintf(" %.4g:%s", start.Seconds(), rtt)
	}
	return text + fmt.Sprintf(" %.4g", r.Length.Seconds())
}

func dotted(path string, v *config.Value) (settings []string) {
	if v.Kind == config.Scalar {
		return []string{path + "=" + v.Text}
	}
	for i, key := range v.Keys() {
		settings = append(settings, dotted(config.Join(path, key), v.Items[i])...)
	}
	return settings
}

func (e example) check(t *testing.T, name string) {
	t.Helper()
	r, err := load(t, name, e.text, e.options)
	said := fmt.Sprint(err)
	if err == nil {
		said = fmt.Sprint(r.Notes, r.Warnings)
		if digest(r) != e.want {
			t.Errorf("got  %s\nwant %s", digest(r), e.want)
		}
	} else if e.want != "" {
		t.Fatal(err)
	}
	if !strings.Contains(said, e.says) {
		t.Errorf("%q does not say %q", said, e.says)
	}
}

func checkAll(t *testing.T, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) { e.check(t, "file.txt") })
	}
}

func TestFileOverTheLimitIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.txt")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 64<<20+1)); err != nil {
		t.Fatal(err)
	}
	// Had it been read, its zero bytes would be the fault.
	if _, err := Load(path, Options{}); err == nil || !strings.Contains(err.Error(), "limit of 64MiB") {
		t.Errorf("got %v", err)
	}
}

// fuzz holds whatever is read from a text to what links rely on.
func fuzz(f *testing.F, format string, examples map[string]example) {
	f.Helper()
	for _, e := range examples {
		f.Add(e.text, e.options.Column, e.options.Host, e.options.Unit != 0, false)
	}
	f.Fuzz(func(t *testing.T, text, column, host string, hasUnit, named bool) {
		options := Options{Column: column, Host: host}
		if named {
			options.Format = format
		}
		if hasUnit {
			options.Unit = ms
		}
		r := &Recording{Files: []string{"file"}}
		if r.parse(strings.ToValidUTF8(text, "?"), options) != nil || r.Settings != nil {
			return
		}
		if c := r.Capacity[0]; c != nil {
			if !slices.IsSorted(c) || c.Length() == 0 {
				t.Fatalf("the opportunities are at %v", c)
			}
			return
		}
		trips, f := r.RoundTrips, r.Figures
		if f.Replies < 1 || f.Replies > f.Sent || f.Min < 0 || f.Min > f.Mean || f.Mean > f.Max ||
			trips.Length <= 0 || trips.Starts[0] != 0 || !(min(trips.Loss[0], trips.Loss[1]) >= 0 && max(trips.Loss[0], trips.Loss[1]) < 1) {
			t.Fatalf("read %+v and %+v", f, trips)
		}
		if s := trips.Spreads[0]; s != nil && trips.Skews == nil && (s.Delays[0] < f.Min/2 || slices.Max(s.Delays) > f.Max/2+1) {
			t.Fatalf("the delays of %+v are from %v to %v", f, s.Delays[0], slices.Max(s.Delays))
		}
		trips.Loss, trips.Spreads, r.Offset = [2]float64{}, [2]*netem.Spread{}, new(time.Duration)
		uplink, downlink := netem.Config{Replay: r.Replay}.Network().Links(1)
		for i, start := range trips.Starts {
			there, back := uplink.Send(start, 1), downlink.Send(start, 1)
			up, down, answered := there.Due[0]-start, back.Due[0]-start, there.Copies > 0
			if answered && (min(up, down) < 0 || up+down < f.Min-1 || up+down > f.Max) || start >= trips.Length || i > 0 && start < trips.Starts[i-1] {
				t.Fatalf("step %d of %+v is out of place", i, trips)
			}
		}
	})
}

func FuzzPing(f *testing.F)        { fuzz(f, "ping", pings) }
func FuzzTable(f *testing.F)       { fuzz(f, "table", tables) }
func FuzzTrace(f *testing.F)       { fuzz(f, "mahimahi", traces) }
func FuzzIRTT(f *testing.F)        { fuzz(f, "irtt", tools["irtt"]) }
func FuzzFping(f *testing.F)       { fuzz(f, "fping", tools["fping"]) }
func FuzzPsping(f *testing.F)      { fuzz(f, "psping", tools["psping"]) }
func FuzzTcping(f *testing.F)      { fuzz(f, "tcping", tools["tcping"]) }
func FuzzPingPlotter(f *testing.F) { fuzz(f, "pingplotter", tools["pingplotter"]) }
func FuzzWinMTR(f *testing.F)      { fuzz(f, "winmtr", tools["winmtr"]) }
func FuzzMTR(f *testing.F)         { fuzz(f, "mtr", tools["mtr"]) }
func FuzzTraceroute(f *testing.F)  { fuzz(f, "traceroute", tools["traceroute"]) }
func FuzzTCScript(f *testing.F)    { fuzz(f, "tc", tools["tc"]) }
func FuzzTCListing(f *testing.F)   { fuzz(f, "tc-show", tools["tc-show"]) }
func FuzzUnreal(f *testing.F)      { fuzz(f, "unreal", tools["unreal"]) }

// The time for each byte must not grow with the file.
func BenchmarkRead(b *testing.B) {
	after := func(start string, line func(i int) string) func(int) string {
		return func(i int) string {
			if i == 0 {
				return start
			}
			return line(i)
		}
	}
	again := func(text string) func(int) string { return func(int) string { return text } }
	for name, line := range map[string]func(i int) string{
		"ping": func(i int) string {
			return fmt.Sprintf("[%d.5] %s", 1_700_000_000+i, reply(i%65536, fmt.Sprint(20+i%97)))
		},
		"table":       func(i int) string { return fmt.Sprintf("%d,%d.5\n", 1_700_000_000_000+50*i, 20+i*i%97) },
		"outcomes":    after("host,status,loss %,rtt_ms\n", func(i int) string { return fmt.Sprintf("a,ok,%d,%d\n", i%3, 20+i%97) }),
		"column":      func(i int) string { return fmt.Sprintf("%d.5\n", 20+i%97) },
		"trace":       func(i int) string { return fmt.Sprintln(i) },
		"irtt":        func(i int) string { return fmt.Sprintf("seq=%d rtt=40ms rd=10ms sd=30ms ipdv=1ms\n", i) },
		"irtt-json":   again(tools["irtt"]["json"].text),
		"fping":       func(i int) string { return fmt.Sprintf("a : [%d], 64 bytes, 40.0 ms (40.0 avg, 0%% loss)\n", i) },
		"psping":      again("Reply from 192.0.2.7: 40.00ms\n"),
		"tcping":      again("Probing 192.0.2.7:443/tcp - Port is open - time=40.000ms\n"),
		"pingplotter": after(plotterHeading, again("12:00:00,1,40\n")),
		"winmtr":      again(winMTR),
		"mtr":         again(mtrReport),
		"traceroute":  again(tracert),
		"tc-show":     again("qdisc netem 1: dev lo root limit 1000 delay 5ms\n"),
		"unreal":      again("[PacketSimulationSettings]\nPktLag=100\n"),
	} {
		for _, size := range []int{1 << 20, 8 << 20} {
			b.Run(fmt.Sprintf("%s/%dMiB", name, size>>20), func(b *testing.B) {
				var text strings.Builder
				for i := 0; text.Len() < size; i++ {
					text.WriteString(line(i))
				}
				b.SetBytes(int64(size))
				for b.Loop() {
					if err := (&Recording{Files: []string{name}}).parse(text.String(), Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
