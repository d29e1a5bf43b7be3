package netem_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	ms   = time.Millisecond
	tick = time.Second / 60
)

func parse(tb testing.TB, spec string) *networks.Network {
	tb.Helper()
	n, err := networks.Parse(spec, networks.Scope{Tick: tick})
	if err != nil {
		tb.Fatalf("%s: %v", spec, err)
	}
	return n
}

func uplink(tb testing.TB, spec string) *netem.Link {
	tb.Helper()
	up, _ := parse(tb, spec).Links(1)
	return &up
}

func writeFile(tb testing.TB, dir, name, text string) string {
	tb.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// A stream is the fates of packets that were sent at a steady interval.
type stream struct {
	interval time.Duration
	fates    []netem.Fate
}

func send(link *netem.Link, packets, size int, interval time.Duration) stream {
	s := stream{interval, make([]netem.Fate, packets)}
	for i := range s.fates {
		s.fates[i] = link.Send(time.Duration(i)*interval, size)
	}
	return s
}

func (s stream) share(test func(netem.Fate) bool) float64 {
	n := 0
	for _, fate := range s.fates {
		if test(fate) {
			n++
		}
	}
	return float64(n) / float64(len(s.fates))
}

func dropped(fate netem.Fate) bool { return fate.Copies == 0 }

// bursts lists the lengths of the runs of dropped packets.
func (s stream) bursts() []float64 {
	var lengths []float64
	for i, fate := range s.fates {
		switch {
		case !dropped(fate):
		case i > 0 && dropped(s.fates[i-1]):
			lengths[len(lengths)-1]++
		default:
			lengths = append(lengths, 1)
		}
	}
	return lengths
}

// delays lists in milliseconds how long the packets that arrived took.
func (s stream) delays() []float64 {
	var delays []float64
	for i, fate := range s.fates {
		if !dropped(fate) {
			delays = append(delays, millis(fate.Due[0]-time.Duration(i)*s.interval))
		}
	}
	return delays
}

func (s stream) inOrder() bool {
	arrived := slices.DeleteFunc(slices.Clone(s.fates), dropped)
	return slices.IsSortedFunc(arrived, func(a, b netem.Fate) int { return int(a.Due[0] - b.Due[0]) })
}

func millis(d time.Duration) float64 { return float64(d) / float64(ms) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

// binomial is four standard errors of a share p among n independent trials.
func binomial(p float64, n int) float64 { return 4 * math.Sqrt(p*(1-p)/float64(n)) }

func mentions(t *testing.T, remarks []string, want string) {
	t.Helper()
	if all := strings.Join(remarks, "\n"); !strings.Contains(all, want) {
		t.Errorf("%q does not mention %q", all, want)
	}
}

func refused(t *testing.T, spec, want string) {
	t.Helper()
	if n, err := networks.Parse(spec, networks.Scope{Tick: tick}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v, %v; want an error with %q", spec, n, err, want)
	}
}
