package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// expect checks the next ticks against a transcript: a number is that input
// run, r a repeat, f a frozen tick, i an idle one, and + joins a tick's two.
func (b *bench) expect(transcript string) {
	b.t.Helper()
	var got strings.Builder
	for _, record := range b.turns(len(strings.Fields(transcript))) {
		if record.Second {
			got.WriteString("+")
		} else if got.Len() > 0 {
			got.WriteString(" ")
		}
		got.WriteString([]string{wire.Idle: "i", wire.Ran: fmt.Sprint(record.Seq), wire.Repeated: "r", wire.Frozen: "f"}[record.Turn])
	}
	if got.String() != transcript {
		b.t.Fatalf("the ticks went %q, want %q", got.String(), transcript)
	}
}

func (b *bench) expectMishaps(late, lost, discarded int) {
	b.t.Helper()
	totals := &b.counts.totals
	got := [3]int{totals[metric.InputsLate], totals[metric.InputsLost], totals[metric.InputsDiscarded]}
	if want := [3]int{late, lost, discarded}; got != want {
		b.t.Fatalf("late, lost and discarded are %v, want %v", got, want)
	}
}

func TestMissingInputIsRepeatedAndThenLateOrLost(t *testing.T) {
	c := newBench(t, usual).join(0)
	c.expect("i i")
	c.send(1, 2)
	c.expect("1 2 r r r")
	if yaw := c.world.Control(0).Commands[0].Input.Yaw; yaw != 2 {
		t.Errorf("the server repeated input %d, want 2", yaw)
	}
	c.send(4, 4)
	c.send(6, 7)
	c.expect("6 7")
	c.expectMishaps(1, 0, 0)
	c.send(3, 3)
	c.send(8, 40)
	c.run(int(lostAfter/tick) + 2)
	c.expectMishaps(2, 1, 0)
}

func TestWaitCountsFromTheFirstArrival(t *testing.T) {
	c := newBench(t, usual).join(0)
	c.run(1)
	c.header.Start.Hold = 2
	c.now += 5 * time.Millisecond
	c.send(1, 1)
	c.expect("i i")
	c.send(1, 3)
	if got := c.turns(1)[0]; got.Wait.Duration() != 3*tick-5*time.Millisecond || got.Depth != 2 {
		t.Errorf("the input waited %v and left %d", got.Wait.Duration(), got.Depth)
	}
}

func TestWaitingServerFreezesSkipsAndHurries(t *testing.T) {
	c := newBench(t, waiting()).join(0)
	c.send(1, 1)
	c.expect("1 f f")
	c.send(3, 9)
	c.expect("f f f f f f 3+4 5+6 7+8 9 f")
}

func TestWaitingServerHurriesOnlyOnCredit(t *testing.T) {
	c := newBench(t, waiting()).join(0)
	c.send(1, 1)
	c.expect("1 f f")
	c.send(2, 30)
	c.expect("2+3 4+5 6 7 8")
}

func TestFullQueueDropsItsOldest(t *testing.T) {
	settings := usual
	settings.MaxQueue = 4
	c := newBench(t, settings).join(0)
	c.send(1, 3)
	c.send(1, 9)
	c.expect("6 7 8 9 r")
	c.expectMishaps(0, 0, 5)
}

func TestResyncGivesMissedInputsAnotherTurn(t *testing.T) {
	c := newBench(t, usual).join(0)
	c.send(1, 2)
	c.expect("1 2 r r r r")
	c.header.Epoch, c.header.Start = 2, wire.Start{First: 3, Hold: 1}
	c.send(3, 3)
	c.send(3, 40)
	c.expect("i 3 4")
	c.run(30)
	c.expectMishaps(0, 0, 0)
}

func TestNoClientMovesFasterThanTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := usual
		settings.Starved = rapid.SampledFrom([]driver.Starved{driver.Repeat, driver.Wait}).Draw(t, "starved")
		settings.MaxQueue, settings.Timeout = rapid.IntRange(1, 100).Draw(t, "max_queue"), time.Hour
		c := newBench(t, settings).join(0)
		start, ticks, steps, newest := c.world.Avatar(0).Position, 0, 0, int64(0)
		ran := map[int64]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				newest += rapid.Int64Range(-20, 200).Draw(t, "leap")
				c.send(newest-rapid.Int64Range(0, 150).Draw(t, "window"), newest)
			},
			"restart": func(t *rapid.T) {
				c.header.Epoch += rapid.Uint8().Draw(t, "epochs")
				c.header.Start = wire.Start{First: newest + rapid.Int64Range(-50, 50).Draw(t, "first"), Hold: rapid.Uint16().Draw(t, "hold")}
			},
			"tick": func(t *rapid.T) {
				for _, record := range c.turns(rapid.IntRange(1, 80).Draw(t, "ticks")) {
					if !record.Second {
						ticks++
					}
					if record.Turn.Steps() {
						steps++
					}
					if record.Turn == wire.Ran && ran[record.Seq] || int(record.Depth) >= settings.MaxQueue+1 {
						t.Fatalf("input %d ran twice, or left %d queued", record.Seq, record.Depth)
					}
					ran[record.Seq] = record.Turn == wire.Ran || ran[record.Seq]
				}
				reach := int32((time.Duration(ticks)*tick).Seconds()*game.RunSpeed) + int32(ticks)
				if moved := c.world.Avatar(0).Position.Sub(start).X; steps > ticks || moved > reach {
					t.Fatalf("in %d ticks the player took %d steps and moved %d units", ticks, steps, moved)
				}
			},
		})
	})
}

func TestTickThatRunsTwoInputsCountsOnce(t *testing.T) {
	c := newBench(t, waiting()).join(0)
	c.send(1, 1)
	c.expect("1 f f")
	c.send(2, 30)
	c.expect("2+3 4+5")
	totals := &c.counts.totals
	if got := [3]int{totals[metric.PlayerTicks], totals[metric.InputsRun], totals[metric.FrozenTicks]}; got != [3]int{5, 5, 2} {
		t.Errorf("ticks, inputs run and frozen ticks are %v", got)
	}
}

func TestWaitingServerSavesUpOnly60Credits(t *testing.T) {
	settings := waiting()
	settings.MaxQueue = 200
	c := newBench(t, settings).join(0)
	c.send(1, 1)
	c.run(150)
	c.send(2, 200)
	// The last credit is the tick's own.
	if extra := len(c.turns(90)) - 90; extra != 59 {
		t.Errorf("the server ran %d inputs beyond one a tick, want 59", extra)
	}
}

func TestRecordSaysHowLateTheLatestInputCame(t *testing.T) {
	c := newBench(t, usual).join(0)
	c.send(1, 1)
	c.expect("1 r r r")
	c.now += 5 * time.Millisecond
	c.send(3, 5)
	want := wire.Mishaps{Late: 2, LatestBack: 2, LatestBy: wire.SpanOf(tick + 5*time.Millisecond)}
	if got := c.turns(1)[0].Mishaps; got != want {
		t.Errorf("the record says %+v, want %+v", got, want)
	}
}
