package cost

import (
	"flag"
	"math"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

var (
	baseline = flag.String("baseline", "", "the path of another loadbot, which is run by turns with the one that is measured")
	tries    = flag.Int("tries", 8, "how many runs a search for the most bots makes")
)

// BenchmarkAgainstBaseline gives the CPU time of a bot's tick against that of another build.
func BenchmarkAgainstBaseline(b *testing.B) {
	if *baseline == "" {
		b.Skip("give -baseline the path of another loadbot")
	}
	for _, transport := range []string{"vnet", "udp"} {
		b.Run(transport, func(b *testing.B) {
			cost := func(path string) float64 {
				return microseconds(passed(b, play(b, path, skirmish(*bots, *length), "--transport", transport)))
			}
			means(b, func() map[string]float64 {
				// In this order, a machine that speeds up or slows down favours neither.
				theirs := cost(*baseline)
				ours := cost(*build) + cost(*build)
				theirs += cost(*baseline)
				return map[string]float64{"baseline-µs/bot-tick": theirs / 2, "µs/bot-tick": ours / 2, "×baseline": ours / theirs}
			})
		})
	}
}

// BenchmarkMostBots gives the most bots that ran with under 1% of their frames late. It begins at -bots.
func BenchmarkMostBots(b *testing.B) {
	for _, transport := range []string{"direct", "vnet", "udp"} {
		b.Run(transport, func(b *testing.B) {
			means(b, func() map[string]float64 {
				ours, theirs := newSearch(*build, transport), newSearch(*baseline, transport)
				for range *tries {
					ours.try(b)
					if *baseline != "" {
						theirs.try(b)
					}
				}
				figures := map[string]float64{"bots": ours.most, "cores": ours.cores}
				if theirs.most > 0 {
					figures["baseline-bots"], figures["baseline-cores"], figures["×baseline"] = theirs.most, theirs.cores, ours.most/theirs.most
				}
				return figures
			})
		})
	}
}

// A search goes up after a run that was on time and down after one that was not, in steps that shrink
// at each turn. Unlike a bisection, it recovers from a run in which the machine stalled.
type search struct {
	path, transport string
	next, factor    float64
	// most bots have been on time, and kept so many cores busy.
	most, cores float64
}

func newSearch(path, transport string) *search {
	return &search{path: path, transport: transport, next: float64(*bots), factor: 1.25}
}

func (s *search) try(b *testing.B) {
	b.Helper()
	n := matchSize * math.Round(s.next/matchSize)
	res := play(b, s.path, skirmish(int(n), *length), "--transport", s.transport, "--set", "join.over=500ms", "--set", "warmup=1s")
	figure := func(text string) float64 {
		value, err := rule.Value(res, text)
		check(b, err)
		return value
	}
	late, cores := figure("frames_late.ratio"), res.Cost.CPUSeconds/res.Cost.WallSeconds
	b.Logf("%s with %.0f bots: %.2f%% of frames late and %.2f%% of inputs repeated, on %.2f cores",
		res.Run.CommandParts.Program, n, 100*late, 100*res.Ratio(metric.InputsRepeated), cores)

	onTime := late < 0.01 && figure("bots_joined.count") == n && figure("bots_dropped.count") == 0
	if onTime && n > s.most {
		s.most, s.cores = n, cores
	}
	if rising := s.factor > 1; onTime != rising {
		s.factor = 1 / math.Pow(s.factor, 0.6)
	}
	s.next *= s.factor
}
