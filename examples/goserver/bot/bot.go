// Package bot is a client of Drift that predicts, built on loadbot's kit.
package bot

import (
	"cmp"
	"context"
	"io"
	"math"
	"sync"
	"time"

	"example.com/goserver/game"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/funcs"
)

// Metrics lists what Play records.
var Metrics = metric.Set{
	Standard: []metric.ID{
		metric.InputsSent, metric.InputsRepeated, metric.PlayerTicks, metric.InputQueueDelay, metric.InputLatency,
		metric.Snapshots, metric.SnapshotGap, metric.Corrections, metric.CorrectionDistance,
	},
	OwnCauses: []metric.ID{metric.Corrections}, // Drift tells no causes apart.
}

// Keys lists those of a profile that Play reads, through the kit.
var Keys = []string{
	"client.render_rate", "client.clock_drift", "client.pause", "client.window", "client.redundancy",
	"client.pacer", "client.max_dilation", "client.buffer_decay", "client.min_buffer", "client.max_buffer",
}

// A client has a goroutine for its frames, and another that reads snapshots.
type client struct {
	*funcs.Bot
	mu        sync.Mutex
	frames    *bots.Accumulator
	pacer     *bots.Pacer
	pilot     *bots.Pilot
	predictor *bots.Predictor[game.Input, game.Ship]

	last    game.Snapshot
	lastAt  time.Duration
	inputs  []game.Input
	message []byte
}

// Play plays until ctx ends, and then closes conn, on which each Read and Write is one message.
func Play(ctx context.Context, bot *funcs.Bot, conn io.ReadWriteCloser, tick time.Duration) error {
	c := &client{Bot: bot, frames: bots.NewAccumulator(bot.Client, tick, bot.Now(), bot.Seed), pacer: bots.NewPacer(bot.Client, tick)}
	c.predictor = bots.NewPredictor(bot.Client, 1, game.Ship{}, func(_ int64, ship *game.Ship, in *game.Input) { ship.Step(*in) })
	c.pilot = bots.NewPilot(bot.BotConfig, tick, func(view *play.View) {
		view.Self = play.Entity{Alive: true, Position: position(*c.predictor.Present())}
	})

	var reading sync.WaitGroup
	defer reading.Wait()
	defer conn.Close()
	failed := make(chan error, 1)
	reading.Go(func() { failed <- c.read(conn) })

	for timer := time.NewTimer(0); ; timer.Reset(c.frames.Deadline() - bot.Now()) {
		select {
		case <-ctx.Done():
			_, err := conn.Write(game.AppendInputs(nil, 0, nil))
			return err
		case err := <-failed:
			return err
		case <-timer.C:
		}
		if message := c.frame(bot.Now()); message != nil {
			if _, err := conn.Write(message); err != nil {
				return err
			}
		}
	}
}

func position(ship game.Ship) play.Vec {
	return play.Vec{X: float64(ship.X) / 1000, Y: float64(ship.Y) / 1000}
}

// frame takes the steps that are due, and returns all that the server has not confirmed.
func (c *client) frame(now time.Duration) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	steps, _ := c.frames.Frame(now, c.pacer.Speed())
	if steps == 0 {
		return nil
	}
	for range steps {
		move := c.pilot.Step(now).Move
		c.predictor.Predict(now, game.Input{X: int8(cmp.Compare(move.X, 0)), Y: int8(cmp.Compare(move.Y, 0))})
	}
	c.Recorder.Count(metric.InputsSent, now, steps)

	first, last := c.predictor.Window()
	c.inputs = c.inputs[:0]
	for number := first; number <= last; number++ {
		c.inputs = append(c.inputs, c.predictor.At(number).Input)
	}
	c.message = game.AppendInputs(c.message[:0], uint32(first), c.inputs)
	return c.message
}

func (c *client) read(conn io.Reader) error {
	for message := make([]byte, game.SnapshotBytes+1); ; {
		n, err := conn.Read(message)
		if err != nil {
			return err
		}
		if snapshot, ok := game.ParseSnapshot(message[:n]); ok && snapshot.Ack > c.last.Ack {
			c.apply(c.Now(), snapshot)
		}
	}
}

// apply measures, steers and reconciles.
func (c *client) apply(now time.Duration, s game.Snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	correction, wrong := c.predictor.Reconcile(int64(s.Ack), s.Ship)
	repeats := int(s.Repeats - c.last.Repeats)
	c.pacer.Snapshot(now, bots.Feedback{Depth: int(s.Depth), Repeats: repeats})
	last, lastAt := c.last, c.lastAt
	c.last, c.lastAt = s, now
	if last.Ack == 0 {
		c.Joined()
		c.Recorder.Count(metric.Corrections, now, 0) // This shows that a count of none is real.
		return
	}

	c.Recorder.Count(metric.Snapshots, now, 1)
	c.Recorder.Count(metric.PlayerTicks, now, int(s.Ack-last.Ack))
	c.Recorder.Count(metric.InputsRepeated, now, repeats)
	c.Recorder.Observe(metric.SnapshotGap, now, metric.Ms(now-lastAt))
	if input := c.predictor.At(int64(s.Ack)); input != nil && repeats == 0 {
		c.Recorder.Observe(metric.InputQueueDelay, now, metric.Ms(s.Waited))
		c.Recorder.Observe(metric.InputLatency, now, metric.Ms(now-input.Taken))
	}
	if wrong {
		moved := position(correction.After).Sub(position(correction.Before))
		c.Recorder.Count(metric.Corrections, now, 1)
		c.Recorder.Observe(metric.CorrectionDistance, now, math.Hypot(moved.X, moved.Y))
	}
}
