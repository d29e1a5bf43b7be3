package arena

import (
	"fmt"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(40)
	os.Exit(m.Run())
}

// The trouble lasts until quietFrom. Then the link is clean and the keys are let go.
const quietFrom, quietUntil = 4 * time.Second, 14 * time.Second

func anySettings(t *rapid.T) []string {
	pick := func(key string, values ...string) string { return key + "=" + rapid.SampledFrom(values).Draw(t, key) }
	number := func(label string, most int) int { return rapid.IntRange(0, most).Draw(t, label) }
	delay := number("delay", 300)
	return []string{
		seed(number("seed", 1000)),
		fmt.Sprintf("network={rtt: 30ms, events: [{from: 300ms, until: %v, delay: %dms, jitter: %dms, loss: %d%%, duplicate: %d%%}]}",
			quietFrom, delay, number("jitter", min(delay, 120)), number("loss", 60), number("duplicate", 30)),
		pick("behaviour", "skirmish", "masher", "hold-keys", "sniper"),
		pick("client.pacer", "decay", "adaptive", "fixed"),
		pick("client.redundancy", "0", "1", "3"),
		pick("client.window", "64", "8"),
		pick("client.start_lead", "true", "false"),
		pick("client.pause", "{}", "{at: 2s, for: 100ms}", "{at: 2s, for: 700ms}"),
		pick("server.starved", "repeat", "wait"),
		pick("server.max_queue", "60", "12"),
		pick("server.tick", "60Hz", "30Hz", "7ms"),
		pick("server.snapshot_every", "3", "1"),
	}
}

// hushed is a planner whose plans are empty from quietFrom on.
type hushed struct{ driver.Planner }

func (h hushed) Answer(now time.Duration) *play.Plan {
	plan := h.Planner.Answer(now)
	if plan != nil && now >= quietFrom {
		return &play.Plan{Steps: []play.Step{{Ticks: 10}}}
	}
	return plan
}

// A history follows one client's journal.
type history struct {
	lastRan, firstTick int64
	steps              int64
	// The rest is as of the last snapshot.
	underWay, unaccounted int64
	agrees                bool
}

func (h *history) follow(t *rapid.T, c *client) {
	snapshot := &c.inbound.reader.Snapshot
	for _, record := range snapshot.Journal {
		if h.firstTick == 0 {
			h.firstTick = record.Outside.Tick
		}
		if record.Turn == wire.Ran {
			if record.Seq <= h.lastRan || record.Seq > c.predictor.Newest() {
				t.Fatalf("input %d ran after %d, when %d was the newest", record.Seq, h.lastRan, c.predictor.Newest())
			}
			h.lastRan = record.Seq
		}
		if record.Turn.Steps() {
			h.steps++
		}
		if ticks := record.Outside.Tick - h.firstTick + 1; h.steps > ticks {
			t.Fatalf("the player took %d steps in %d ticks", h.steps, ticks)
		}
	}
	totals := &c.config.Recorder.(*diary).totals
	h.unaccounted = int64(totals[metric.InputsSent] - totals[metric.InputsRun] -
		totals[metric.InputsLate] - totals[metric.InputsLost] - totals[metric.InputsDiscarded])
	h.underWay = c.predictor.Newest() - snapshot.Ack
	h.agrees = c.predictor.Present().Body == snapshot.Avatar.Body && c.predicted(snapshot.Ack) == snapshot.Avatar
}

func TestInputsAreAccountedForAndStatesAgreeOnAnyLink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		histories := make([]history, 2)
		r := &rig{
			onBot:   func(config *driver.BotConfig) { config.Planner = hushed{config.Planner} },
			wrapBot: watching(func(c *client) { histories[c.config.Number].follow(t, c) }),
		}
		r.play(t, fmt.Sprintf("bots: 2\nduration: %v\njoin: {over: 0s}\nserver: {map: open}", quietUntil), anySettings(t)...).sound()
		for n, h := range histories {
			if h.steps == 0 {
				t.Fatalf("bot %d never moved", n)
			}
			if h.underWay >= 0 && h.unaccounted != h.underWay {
				t.Fatalf("bot %d: %d inputs were neither run, late, lost nor discarded, but %d were under way", n, h.unaccounted, h.underWay)
			}
			if last := r.diaries[n].at(quietUntil - time.Second); !h.agrees || last.corrections > 0 {
				t.Fatalf("bot %d still disagrees with the server after a quiet spell (%d corrections)", n, last.corrections)
			}
		}
	})
}
