package main

import (
	"cmp"
	"math"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A bot joins by sending inputs, and is in when a snapshot answers them.
type bot struct {
	driver.BotConfig
	game      *game
	frames    *bots.Accumulator
	pacer     *bots.Pacer
	pilot     *bots.Pilot
	predictor *bots.Predictor[int8, int32]

	status   driver.Status
	giveUpAt time.Duration
	last     snapshot
}

func (g *game) NewBot(config driver.BotConfig) driver.Bot {
	b := &bot{BotConfig: config, game: g, giveUpAt: config.Start + config.JoinTimeout}
	b.frames = bots.NewAccumulator(config.Client, g.server.Tick, config.Start, config.Seed)
	b.pacer = bots.NewPacer(config.Client, g.server.Tick)
	b.predictor = bots.NewPredictor(config.Client, 1, 0, walk)
	b.pilot = bots.NewPilot(config, g.server.Tick, func(view *play.View) {
		view.Self = play.Entity{Alive: true, Position: play.Vec{X: g.metres(*b.predictor.Present())}}
	})
	return b
}

func (b *bot) Status() driver.Status   { return b.status }
func (b *bot) Deadline() time.Duration { return b.frames.Deadline() }
func (b *bot) Leave(time.Duration)     { b.status.State = driver.Left }

// Advance runs a frame: it takes the steps that are due, and sends all that is unconfirmed.
func (b *bot) Advance(now time.Duration) {
	if now >= b.giveUpAt && b.status.State == driver.Joining {
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	} else if now >= b.giveUpAt {
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	}
	steps, _ := b.frames.Frame(now, b.pacer.Speed())
	if steps == 0 {
		return
	}
	b.pacer.Sent(now, b.predictor.Newest()+1)
	for range steps {
		b.predictor.Predict(now, int8(cmp.Compare(b.pilot.Step(now).Move.X, 0)))
	}
	b.Recorder.Count(metric.InputsSent, now, steps)

	first, last := b.predictor.Window()
	var directions []int8
	for turn := first; turn <= last; turn++ {
		directions = append(directions, b.predictor.At(turn).Input)
	}
	b.Send(encode(inputs{b.Seed, first}, directions))
}

// Receive takes a snapshot: it measures, steers and reconciles.
func (b *bot) Receive(now time.Duration, packet []byte) {
	s, arrivals, err := decode[snapshot, arrival](packet)
	if err != nil || s.Player != b.Seed || s.Turn <= b.last.Turn {
		return
	}
	b.Recorder.Count(metric.Snapshots, now, 1)
	for _, a := range arrivals {
		if a.Early < 0 {
			b.Recorder.Count(metric.InputsLate, now, 1)
		} else {
			b.Recorder.Observe(metric.InputQueueDelay, now, metric.Ms(a.Early))
		}
		if input := b.predictor.At(a.Turn); input != nil {
			b.pacer.Arrived(a.Turn, input.Taken, a.Early)
		}
	}
	b.pacer.Snapshot(now, bots.Feedback{Depth: int(s.Depth), Repeats: int(s.Repeats - b.last.Repeats)})
	if correction, wrong := b.predictor.Reconcile(s.Turn, s.Position); wrong {
		b.Recorder.Count(metric.Corrections, now, 1)
		b.Recorder.Observe(metric.CorrectionDistance, now, math.Abs(b.game.metres(correction.After-correction.Before)))
	}
	b.last, b.status.State, b.giveUpAt = s, driver.Playing, now+b.Client.Timeout
}
