package cost

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
)

var (
	bots   = flag.Int("bots", 1200, "how many bots to measure, a multiple of 12")
	length = flag.Duration("length", 20*time.Second, "how long each run lasts")
	build  = flag.String("build", "", "the path of the loadbot to measure, in place of this checkout's")
)

// The product runs in a process of its own, so that its peak memory is its
// own too. That process is this binary again.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && programs[os.Args[1]] != nil {
		programs[os.Args[1]]()
		return
	}
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		loadbot.Main()
	}
	m.Run()
}

// product runs skirmish bots on broadband against the embedded server.
func product(b *testing.B, bots int, length time.Duration, flags ...string) result.Cost {
	b.Helper()
	return costOf(b, skirmish(bots, length), flags...)
}

func skirmish(bots int, length time.Duration) string {
	return fmt.Sprintf("{bots: %d, duration: %v, behaviour: skirmish, network: broadband}", bots, length)
}

func costOf(b *testing.B, profile string, flags ...string) result.Cost {
	b.Helper()
	return passed(b, play(b, *build, profile, flags...))
}

func passed(b *testing.B, res *result.Result) result.Cost {
	b.Helper()
	if res.Verdict != result.Pass { // Bots that fall behind skip work, and would look cheap.
		b.Fatalf("the run did not pass: %v", res.Reasons)
	}
	return res.Cost
}

// play runs a profile with the loadbot at a path, or with this checkout's if that is "".
func play(b *testing.B, path, profile string, flags ...string) *result.Result {
	b.Helper()
	self, err := os.Executable()
	check(b, err)
	cmd := exec.CommandContext(b.Context(), cmp.Or(path, self), append([]string{"run", "-", "--json", "--quiet"}, flags...)...)
	cmd.Stdin = strings.NewReader(profile)
	cmd.Stderr = os.Stderr
	out, runErr := cmd.Output()
	results, err := resultfile.Decode(bytes.NewReader(out), "the run's output")
	if err != nil {
		b.Fatal(errors.Join(runErr, err))
	}
	return results[0]
}

func microseconds(cost result.Cost) float64 { return cost.CPUSeconds * 1e6 / float64(cost.BotTicks) }

// means reports the mean of each figure over a benchmark's rounds, in place of its time.
func means(b *testing.B, round func() map[string]float64) {
	b.Helper()
	sums := map[string]float64{"ns/op": 0}
	for b.Loop() {
		for unit, value := range round() {
			sums[unit] += value
		}
	}
	for unit, sum := range sums {
		b.ReportMetric(sum/float64(b.N), unit)
	}
}

// BenchmarkAgainstFloor gives the CPU time of a bot's tick, server included.
func BenchmarkAgainstFloor(b *testing.B) {
	for _, c := range []struct {
		name, flag string
		floor      bareNetwork
	}{
		{"vnet", "--transport=vnet", bareVNet},
		{"udp", "--transport=udp", bareUDP},
		{"virtual", "--clock=virtual", bareVNet},
	} {
		b.Run(c.name, func(b *testing.B) {
			means(b, func() map[string]float64 {
				floor, whole := floorCost(b, c.floor, *bots, *length), microseconds(product(b, *bots, *length, c.flag))
				return map[string]float64{"floor-µs/bot-tick": floor, "µs/bot-tick": whole, "×floor": whole / floor}
			})
		})
	}
}

// BenchmarkTenTimesTheBots gives the growth of a bot-tick's cost, and the memory of each added bot.
func BenchmarkTenTimesTheBots(b *testing.B) {
	means(b, func() map[string]float64 {
		few, many := product(b, *bots, *length, "--clock=virtual"), product(b, 10**bots, *length, "--clock=virtual")
		return map[string]float64{
			"×cost/bot-tick": microseconds(many) / microseconds(few),
			"kB/added-bot":   float64(many.MaxRSSBytes-few.MaxRSSBytes) / 1e3 / float64(9**bots),
		}
	})
}

// BenchmarkTenTimesAsLong gives the growth of peak memory, and the virtual clock's speed.
func BenchmarkTenTimesAsLong(b *testing.B) {
	means(b, func() map[string]float64 {
		short, long := product(b, *bots, *length, "--clock=virtual"), product(b, *bots, 10**length, "--clock=virtual")
		return map[string]float64{
			"×memory":    float64(long.MaxRSSBytes) / float64(short.MaxRSSBytes),
			"×real-time": 10 * length.Seconds() / long.WallSeconds,
		}
	})
}
