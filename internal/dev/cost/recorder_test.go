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
	self, err := os.Executable()
	check(b, err)
	means(b, func() map[string]float64 {
		var without, with float64
		var both errgroup.Group
		for record, cost := range map[bool]*float64{false: &without, true: &with} {
			both.Go(func() error {
				cmd := exec.CommandContext(b.Context(), self, "recording-run", skirmish(*bots/2, *length), strconv.FormatBool(record))
				cmd.Stderr = os.Stderr
				out, err := cmd.Output()
				if err == nil {
					*cost, err = strconv.ParseFloat(string(out), 64)
				}
				return err
			})
		}
		check(b, both.Wait())
		return map[string]float64{"µs/bot-tick": without, "%added": 100 * (with/without - 1)}
	})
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
