package bots_test

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
)

// A client walks three steps ahead of its server, which then says that a wall stopped the first.
func ExamplePredictor() {
	walk := func(_ int64, position, stride *int) { *position += *stride }
	predictor := bots.NewPredictor(driver.ClientSettings{Window: 64}, 1, 0, walk)
	for range 3 {
		predictor.Predict(0, 10)
	}
	correction, wrong := predictor.Reconcile(1, 4)
	fmt.Printf("%t: from %d to %d, with %d inputs replayed\n", wrong, correction.Before, correction.After, correction.Replayed)
	// Output: true: from 30 to 24, with 2 inputs replayed
}

// A server that had to repeat two inputs makes its client run faster, to fill a deeper buffer.
func ExamplePacer() {
	client := driver.ClientSettings{Pacer: driver.Decay, MaxDilation: 0.05, BufferDecay: 2, MinBuffer: 1, MaxBuffer: 8}
	pacer := bots.NewPacer(client, time.Second/60)
	pacer.Snapshot(time.Second, bots.Feedback{Depth: 0, Repeats: 2})
	fmt.Println(pacer.Target(), pacer.Speed())
	// Output: 3 1.05
}
