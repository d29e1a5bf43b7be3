package teeworlds

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

const ms = time.Millisecond

var usual = game{InputMargin: 10 * ms}

func (r *rig) wantSamples(t *testing.T, id metric.ID, least, most float64) {
	t.Helper()
	name, samples := metric.Standard()[id].Name, r.samples[id]
	if len(samples) == 0 {
		t.Errorf("%s has no samples", name)
	} else if slices.Min(samples) < least || slices.Max(samples) > most {
		t.Errorf("%s runs from %v to %v, want %v to %v", name, slices.Min(samples), slices.Max(samples), least, most)
	}
}

func TestFiguresAreTheTruthOfTheLink(t *testing.T) {
	for _, margin := range []time.Duration{0, 10 * ms, 50 * ms} {
		r := playingRig(t, game{InputMargin: margin}, driver.ClientSettings{})
		r.pass(4 * time.Second)
		if slices.Min(r.server.waits) != margin || slices.Max(r.server.waits) != margin {
			t.Errorf("inputs waited from %v to %v, want %v", slices.Min(r.server.waits), slices.Max(r.server.waits), margin)
		}
		wait := metric.Ms(margin)
		r.wantSamples(t, metric.InputQueueDelay, wait, wait)
		r.wantSamples(t, metric.RTT, 40, 40)
		r.wantSamples(t, metric.SnapshotGap, 40, 40)
		// Every other input waits one more tick for a snapshot.
		r.wantSamples(t, metric.InputLatency, 40+wait, 60+wait)
		for id, want := range map[metric.ID]int{metric.InputsSent: 200, inputsTimed: 200, metric.InputsLate: 0, metric.Snapshots: 100} {
			if r.counts[id] != want {
				t.Errorf("with a margin of %v, counter %d is %d, want %d", margin, id, r.counts[id], want)
			}
		}
	}
}

func TestASlowerRouteMakesInputsLateUntilTheBotFollows(t *testing.T) {
	r := playingRig(t, usual, driver.ClientSettings{})
	r.up += 60 * ms
	r.pass(3 * time.Second)
	late := len(slices.DeleteFunc(r.server.waits, func(wait time.Duration) bool { return wait >= 0 }))
	if late == 0 || r.counts[metric.InputsLate] != late {
		t.Errorf("counted %d late inputs, and the server saw %d", r.counts[metric.InputsLate], late)
	}
	r.forget()
	r.pass(time.Second)
	r.wantSamples(t, metric.InputQueueDelay, 9, 11)
}

// The server reports 0 ms for all of these.
func TestAnInputUnderAMillisecondLateIsLate(t *testing.T) {
	r := playingRig(t, game{}, driver.ClientSettings{})
	for _, c := range []struct {
		lag  time.Duration
		late int
	}{{400 * time.Microsecond, 100}, {0, 0}} {
		r.server.lag = c.lag
		r.pass(time.Second)
		r.forget()
		r.pass(2 * time.Second)
		if least, most := slices.Min(r.server.waits), slices.Max(r.server.waits); least != -c.lag || most != -c.lag {
			t.Fatalf("inputs waited from %v to %v, want %v", least, most, -c.lag)
		}
		if late, onTime := r.counts[metric.InputsLate], len(r.samples[metric.InputQueueDelay]); late != c.late || onTime != 100-c.late {
			t.Errorf("of 100 inputs %v late, %d count as late and %d as on time", c.lag, late, onTime)
		}
	}
}

func TestASlowRenderRateSendsOneInputAFrame(t *testing.T) {
	r := playingRig(t, usual, driver.ClientSettings{Frame: time.Second / 30})
	r.pass(2 * time.Second)
	if sent, late := r.counts[metric.InputsSent], r.counts[metric.InputsLate]; sent != 60 || late != 0 {
		t.Errorf("sent %d inputs in two seconds, %d of them late", sent, late)
	}
}

func TestBotsJoinAndLeaveThroughHeavyLoss(t *testing.T) {
	for seed := range uint64(50) {
		r := newRig(usual, driver.ClientSettings{}, seed)
		r.loss = 0.2
		r.pass(8 * time.Second)
		if r.Status().State != driver.Playing {
			t.Fatalf("seed %d: the bot is %+v", seed, r.Status())
		}
		r.Leave(r.now)
		r.pass(2 * time.Second)
		if r.Status().State != driver.Left || r.server.seated {
			t.Errorf("seed %d: the bot is %+v, and its seat taken: %v", seed, r.Status(), r.server.seated)
		}
	}
}

func TestAnEarlyGoodbyeWaitsUntilItCannotEarnABan(t *testing.T) {
	r := newRig(usual, driver.ClientSettings{}, 1)
	r.pass(100 * ms)
	r.Leave(r.now)
	r.pass(3 * time.Second)
	if stay := r.server.ended - r.server.connected; r.Status().State != driver.Left || stay <= time.Second {
		t.Errorf("the bot is %+v after staying %v", r.Status(), stay)
	}
}

func TestPlayGoesOnAfterAMapChange(t *testing.T) {
	r := playingRig(t, usual, driver.ClientSettings{})
	r.server.changeMap(r.now)
	r.pass(2 * time.Second)
	if rejected := r.counts[snapshotsRejected]; rejected > 0 {
		t.Errorf("rejected %d snapshots", rejected)
	}
	r.forget()
	r.pass(time.Second)
	r.wantSamples(t, metric.InputQueueDelay, 10, 10)
}

func TestEndingsHaveAReasonAndAHint(t *testing.T) {
	for name, c := range map[string]struct {
		before, during func(*rig)
		want           driver.Status
	}{
		"nobody there": {
			before: func(r *rig) { r.loss = 1 },
			want:   driver.Status{State: driver.Failed, Reason: driver.NoAnswer, Hint: "sv_port"},
		},
		"wrong password": {
			before: func(r *rig) { r.server.password = "secret" },
			want:   driver.Status{State: driver.Failed, Reason: "Wrong password", Hint: "options.password"},
		},
		"silence": {
			during: func(r *rig) { r.loss = 1 },
			want:   driver.Status{State: driver.Dropped, Reason: driver.TimedOut},
		},
		"silence at the end of the run": {
			during: func(r *rig) { r.loss = 1; r.pass(100 * ms); r.Leave(r.now) },
			want:   driver.Status{State: driver.Dropped, Reason: driver.TimedOut},
		},
		"kicked": {
			during: func(r *rig) { r.server.close("Kicked for inactivity") },
			want:   driver.Status{State: driver.Dropped, Reason: "Kicked for inactivity", Hint: "sv_inactivekick_time"},
		},
		"no words": {
			during: func(r *rig) { r.server.close("") },
			want:   driver.Status{State: driver.Dropped, Reason: "closed by the server"},
		},
	} {
		r := newRig(usual, driver.ClientSettings{}, 1)
		for _, act := range []func(*rig){c.before, c.during} {
			if act != nil {
				act(r)
			}
			r.pass(6 * time.Second)
		}
		if got := r.Status(); got.State != c.want.State || got.Reason != c.want.Reason || !strings.Contains(got.Hint, c.want.Hint) {
			t.Errorf("%s: the bot is %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAServersWordsCannotSteerTheTerminal(t *testing.T) {
	reason, _ := explain("\x1b[2Jbye\n\xff" + strings.Repeat("!", 1000))
	if strings.ContainsAny(reason, "\x1b\n") || !utf8.ValidString(reason) || !strings.Contains(reason, "bye") || len(reason) > 2*maxReason {
		t.Errorf("the reason is %q", reason)
	}
}

func TestNewsOfKillsAndSpectatingIsCounted(t *testing.T) {
	r := playingRig(t, usual, driver.ClientSettings{})
	const self, other = 3, 4
	r.server.say(wire.ClientInfo, self, 1, 0)
	r.server.say(wire.ClientInfo, other, 0, wire.Spectators)
	for _, pair := range [][2]int32{{self, other}, {other, self}, {self, self}, {other, 5}} {
		r.server.say(wire.Kill, pair[0], pair[1])
	}
	r.pass(time.Second)
	if r.counts[kills] != 1 || r.counts[botsSpectating] != 0 {
		t.Errorf("%d kills and %d spectators", r.counts[kills], r.counts[botsSpectating])
	}
	r.server.say(wire.Team, self, wire.Spectators)
	r.server.say(wire.Team, self, wire.Spectators)
	r.pass(time.Second)
	if r.counts[botsSpectating] != 1 {
		t.Errorf("%d spectators", r.counts[botsSpectating])
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for options, want := range map[string]string{
		`{"input_margin": "2s"}`:                           "options.input_margin",
		`{"input_margin": 10}`:                             "options.input_margin",
		`{"password": "a\u0000b"}`:                         "options.password",
		`{"password": "` + strings.Repeat("x", 200) + `"}`: "options.password",
		`{"pasword": "x"}`:                                 `"password"`,
	} {
		p, err := profiles.Parse([]byte(`{"driver": "teeworlds", "options": `+options+`}`), "")
		if err == nil {
			_, err = Driver.Prepare(p.Settings())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

// FuzzBot has a playing bot take any message, and then any datagram.
func FuzzBot(f *testing.F) {
	character := append([]int32{0, 1, 0, 10, 0}, make([]int32, 22)...)
	for _, message := range [][]int32{
		append([]int32{int32(wire.SnapSingle), 180052, 180053, 0, int32(len(character))}, character...),
		{int32(wire.InputTiming), 180049, -5},
		{int32(wire.ClientInfo), 63, 1, 0},
		{int32(wire.Kill), -1, 0},
		{int32(wire.MapChange)},
	} {
		f.Add(wire.AppendInts(nil, message...), []byte{0x04, 0, 0, 0, 0, 0, 1, wire.ControlToken})
	}
	f.Fuzz(func(t *testing.T, message, datagram []byte) {
		r := newRig(usual, driver.ClientSettings{}, 1)
		r.pass(time.Second)
		r.server.pending = append(r.server.pending, wire.Chunk{Message: message})
		r.pass(100 * ms)
		r.hear(r.now, datagram)
		r.pass(300 * ms)
		if r.active() && r.Deadline() <= r.now-ms {
			t.Errorf("at %v the bot is still due at %v", r.now, r.Deadline())
		}
		for id, samples := range r.samples {
			if slices.Min(samples) < 0 {
				t.Errorf("metric %d has the sample %v", id, slices.Min(samples))
			}
		}
	})
}

func TestABotJoinsWithoutAMapThatDoesNotCome(t *testing.T) {
	r := newRig(game{DownloadMap: true}, driver.ClientSettings{}, 1)
	r.server.mapSize = 5000
	r.pass(time.Second)
	waiting := r.Status().State
	r.pass(2 * time.Second)
	if waiting == driver.Playing || r.Status().State != driver.Playing {
		t.Errorf("the bot is %v after 1s, and %v after 3s", waiting, r.Status().State)
	}
}
