package cost

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

// BenchmarkFlightRecorder gives what it adds to a bot-tick on the real clock. The runs with and without
// it go at the same time, in two processes, since the machine's speed moves by more than that from one run to the next.
func BenchmarkFlightRecorder(b *testing.B) {
	for _, transport := range []string{"vnet", "udp"} {
		b.Run(transport, func(b *testing.B) {
			profile := fmt.Sprintf("{bots: %d, duration: %v, behaviour: skirmish, network: broadband, transport: %s}", *bots/2, *length, transport)
			means(b, func() map[string]float64 {
				var without, with float64
				var both errgroup.Group
				both.Go(func() error { return measureRecording(b.Context(), profile, false, &without) })
				both.Go(func() error { return measureRecording(b.Context(), profile, true, &with) })
				check(b, both.Wait())
				return map[string]float64{"µs/bot-tick": without, "%added": 100 * (with/without - 1)}
			})
		})
	}
}

func measureRecording(ctx context.Context, profile string, record bool, cost *float64) error {
	cmd := exec.CommandContext(ctx, must(os.Executable()), "recording-run", profile, strconv.FormatBool(record))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	*cost, err = strconv.ParseFloat(string(out), 64)
	return err
}

// recordingRun plays a profile, with or without recorders, and prints the cost of a bot-tick.
func recordingRun() {
	profile, record := must(profiles.Parse([]byte(os.Args[2]), ".")), must(strconv.ParseBool(os.Args[3]))
	r := must(must(run.Prepare(profile, drivers.Shipped())).Run(context.Background(), run.Options{Record: record}))
	if r.Distorted || (r.WorstBots[0].Recording != nil) != record {
		panic(fmt.Sprint("the bots fell behind, or were not recorded as asked: ", r.Reasons))
	}
	fmt.Print(microseconds(r.Cost))
}
