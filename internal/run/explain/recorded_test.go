package explain

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run"
)

// stored gives a result as it is read back from its file.
func stored(r *result.Result) *result.Result {
	var text bytes.Buffer
	if err := r.WriteIndented(&text); err != nil {
		panic(err)
	}
	return must(result.Parse(text.Bytes(), "result"))[0]
}

func arena(profile string) *run.Test {
	return must(run.Prepare(must(profiles.Parse([]byte(profile), ".")), drivers.Shipped()))
}

// recorded runs a test as if it might not repeat, so that its recordings can be held against replays.
func recorded(t *testing.T, test *run.Test, shard result.Shard) *result.Result {
	t.Helper()
	test.Lineup().NoDigest = "it is only said not to repeat"
	return stored(must(test.Run(t.Context(), run.Options{Record: true, Shard: shard})))
}

func tellWhole(saved *result.Result, bot *result.Bot) *story.Story {
	return must(TellRecorded(bot, Request{Saved: saved, From: time.Duration(bot.Recording.From), Until: time.Duration(bot.Recording.Until)}))
}

// A tape keeps times to a tenth of a millisecond.
var nearly = cmp.Options{
	cmp.Comparer(func(a, b result.Seconds) bool { return time.Duration(a-b).Abs() < 100*time.Microsecond }),
	cmpopts.EquateApprox(0, 0.0011), cmpopts.EquateEmpty(),
}

func during[T any](spans []story.Span, items []T, at func(T) result.Seconds) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !story.Holds(spans, at(item)) })
}

func TestARecordingTellsWhatAReplayDoes(t *testing.T) {
	const profile = "{clock: virtual, duration: 30s, warmup: 2s, bots: 12, network: bad, behaviour: masher}"
	for name, prepare := range map[string]func() *run.Test{
		"exact causes": func() *run.Test { return arena(profile) },
		"no causes":    func() *run.Test { return disguised(profile, hideCauses) },
	} {
		saved := recorded(t, prepare(), result.Shard{})
		worst := &saved.WorstBots[0]
		got := tellWhole(saved, worst)
		want := must(Tell(t.Context(), prepare(), Request{Bot: worst.Bot, From: 2 * time.Second, Until: 30 * time.Second}))
		same := func(what string, want, got any, options ...cmp.Option) {
			if diff := cmp.Diff(want, got, append(options, nearly)...); diff != "" {
				t.Errorf("%s: the %s differ:\n%s", name, what, diff)
			}
		}
		if !got.Recorded || got.Twin || int64(len(got.Corrections)) != *worst.Corrections || len(got.Corrections) < 50 {
			t.Errorf("%s: recorded %v, twin %v, %d corrections of %d", name, got.Recorded, got.Twin, len(got.Corrections), *worst.Corrections)
		}
		if (got.Estimate != nil) != (name == "no causes") || (got.Corrections[0].After != nil) != (name == "no causes") {
			t.Errorf("%s: the estimate is %v, and the first correction came after %v", name, got.Estimate, got.Corrections[0].After)
		}
		same("corrections", want.Corrections, got.Corrections, cmpopts.IgnoreFields(story.Correction{}, "From", "To"))
		same("causes", want.Causes, got.Causes)
		for _, kind := range []story.Kind{story.Corrected, story.Repeated, story.Denied, story.LostUp, story.LostDown} {
			same(string(kind), want.Totals[kind], got.Totals[kind])
		}

		same("packets", during(got.Full, want.Packets, func(p story.Packet) result.Seconds { return p.At }), got.Packets,
			cmpopts.SortSlices(func(a, b story.Packet) bool { return a.Direction < b.Direction }))
		correctedAt := func(c story.Correction) result.Seconds { return c.At }
		same("corrections' ends", during(got.Full, want.Corrections, correctedAt), during(got.Full, got.Corrections, correctedAt))
		placedAt := func(p story.Place) result.Seconds { return p.At }
		same("tracks", during(got.Full, want.Tracks.Predicted, placedAt), during(got.Full, got.Tracks.Predicted, placedAt))
		if len(got.Packets) < 300 || len(got.Queue) < 50 || len(got.Tracks.Others) < 8 {
			t.Errorf("%s: %d packets, %d samples of the queue and %d others", name, len(got.Packets), len(got.Queue), len(got.Tracks.Others))
		}
	}
}

func TestALongRunKeepsItsTotalsItsEndAndItsWorstMoment(t *testing.T) {
	saved := recorded(t, arena(`{clock: virtual, duration: 5m, bots: 3, behaviour: masher, client: {redundancy: 1, pacer: fixed},
		network: {rtt: 80ms, loss: 8%, events: [{from: 20s, for: 2s, loss: 100%}]}}`), result.Shard{})
	for _, bot := range saved.WorstBots {
		s, end := tellWhole(saved, &bot), result.Seconds(5*time.Minute)
		if len(s.Full) != 2 || s.Full[1].Until != end || (s.Full[0].Until-s.Full[0].From).Float() < 3 || !story.Holds(s.Full[:1], bot.Recording.Worst) {
			t.Errorf("bot %d is kept in full for %v, and its worst moment is at %v", bot.Bot, s.Full, bot.Recording.Worst)
		}
		if math.Abs(bot.Recording.Worst.Float()-21.5) > 1.5 {
			t.Errorf("the worst moment of bot %d is at %v, far from the link's event", bot.Bot, bot.Recording.Worst)
		}
		if total := s.Totals[story.Corrected]; int64(total) != *bot.Corrections || len(s.Corrections) >= total || len(s.Corrections) < 250 {
			t.Errorf("bot %d had %d corrections, and its story totals %d and lists %d", bot.Bot, *bot.Corrections, total, len(s.Corrections))
		}
		if len(s.Listed) != 2 || !story.Holds(s.Listed, bot.Recording.Worst) || s.Listed[1].Until != end {
			t.Errorf("the corrections of bot %d are listed for %v", bot.Bot, s.Listed)
		}
	}
}

func TestMergedShardsKeepTheirStories(t *testing.T) {
	const profile = "{clock: virtual, duration: 4s, bots: 16, network: bad, server: {match_size: 4}}"
	shards := []*result.Result{recorded(t, arena(profile), result.Shard{Count: 2}), recorded(t, arena(profile), result.Shard{Index: 1, Count: 2})}
	merged := stored(must(result.Merge(shards, rule.Judge)))
	if diff := cmp.Diff(recorded(t, arena(profile), result.Shard{}).WorstBots, merged.WorstBots); diff != "" || merged.WorstBots[9].Recording == nil {
		t.Errorf("the stories of the whole run and of its shards differ:\n%s", diff)
	}
}

func TestARunThatRepeatsIsNotRecorded(t *testing.T) {
	r := must(arena("{clock: virtual, duration: 1s, bots: 1}").Run(t.Context(), run.Options{Record: true}))
	if r.WorstBots[0].Recording != nil {
		t.Error("it has a recording")
	}
}

func TestARecordedBotIsFoundByItsNumberOrItsSeed(t *testing.T) {
	kept := new(result.Recording)
	saved := &result.Result{WorstBots: []result.Bot{{Bot: 9}, {Bot: 3, Seed: new(uint64(2)), Recording: kept}, {Bot: 3, Recording: kept}, {Bot: 5, Recording: kept}}}
	saved.Run.Seed = 1
	for i, c := range []struct {
		number *int
		seed   *uint64
		want   *result.Bot
	}{
		{nil, nil, &saved.WorstBots[1]},
		{new(5), nil, &saved.WorstBots[3]},
		{nil, new(uint64(1)), &saved.WorstBots[2]},
		{new(5), new(uint64(2)), nil},
		{new(9), nil, nil},
	} {
		if got := RecordedBot(saved, c.number, c.seed); got != c.want {
			t.Errorf("case %d: got %+v, want %+v", i, got, c.want)
		}
	}
}

func TestADamagedRecordingIsRefused(t *testing.T) {
	saved := recorded(t, arena("{clock: virtual, duration: 4s, bots: 2, network: bad, behaviour: masher}"), result.Shard{})
	kept := saved.WorstBots[0].Recording
	kept.Words = nil
	_, err := TellRecorded(&saved.WorstBots[0], Request{Saved: saved, Until: time.Second})
	if err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("the error is %v", err)
	}
}

func TestATapeThatWasChangedAnywhereIsRefused(t *testing.T) {
	saved := recorded(t, arena("{clock: virtual, duration: 2s, bots: 1, network: bad}"), result.Shard{})
	for name, damage := range map[string]func(*result.Recording){
		"no tape":           func(kept *result.Recording) { kept.Tape = nil },
		"a changed bit":     func(kept *result.Recording) { kept.Tape[1] ^= 2 },
		"no totals":         func(kept *result.Recording) { kept.Totals = nil },
		"a negative total":  func(kept *result.Recording) { kept.Totals["corrections"] = -4 },
		"a negative cause":  func(kept *result.Recording) { kept.Causes["collision"] = -4 },
		"an end too late":   func(kept *result.Recording) { kept.Until *= 1000 },
		"a span that turns": func(kept *result.Recording) { kept.Full[0].From = kept.Until + 1 },
	} {
		copied := stored(saved)
		damage(copied.WorstBots[0].Recording)
		_, err := TellRecorded(&copied.WorstBots[0], Request{Saved: copied, Until: time.Second})
		if err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

// A measurer makes two corrections of each, in the order of its steps: d is a distance, r a depth, and a digit a count.
type measurer struct {
	metric.Recorder
	steps string
}

func (m measurer) ObserveCause(metric.ID, time.Duration, string, float64) {}

func (m measurer) Observe(id metric.ID, at time.Duration, value float64) {
	if id != metric.ReplayDepth && id != metric.CorrectionDistance {
		m.Recorder.Observe(id, at, value)
	}
}

func (m measurer) CountCause(id metric.ID, at time.Duration, _ string, _ int) {
	if id != metric.Corrections {
		return
	}
	for i, step := range m.steps {
		switch nth := float64(strings.Count(m.steps[:i+1], string(step))); step {
		case 'd':
			m.Recorder.Observe(metric.CorrectionDistance, at, nth)
		case 'r':
			m.Recorder.Observe(metric.ReplayDepth, at, 10*nth)
		default:
			m.Count(id, at, int(step-'0'))
		}
	}
}

func TestCorrectionsAndTheirSamplesPairInAnyOrder(t *testing.T) {
	for _, steps := range []string{"1dr1dr", "dr1dr1", "d1rd1r", "2ddrr", "rrdd2", "11drdr"} {
		prepare := func() *run.Test {
			return disguised("{clock: virtual, duration: 4s, bots: 2, network: bad, behaviour: masher}",
				func(config driver.BotConfig) metric.Recorder { return measurer{config.Recorder, steps} })
		}
		saved := recorded(t, prepare(), result.Shard{})
		worst := &saved.WorstBots[0]
		for _, s := range []*story.Story{tellWhole(saved, worst), must(Tell(t.Context(), prepare(), Request{Bot: worst.Bot, Until: 4 * time.Second}))} {
			if len(s.Corrections) == 0 {
				t.Fatal("there are no corrections")
			}
			for i, c := range s.Corrections {
				if want := 1 + i%2; c.Metres != float64(want) || c.ReplayedTicks != 10*want {
					t.Fatalf("%s, recorded %v: correction %d is of %v m and %d ticks, want %d and %d", steps, s.Recorded, i, c.Metres, c.ReplayedTicks, want, 10*want)
				}
			}
		}
	}
}

func TestAStoryHasNoTotalThatIsNotKnown(t *testing.T) {
	saved := recorded(t, arena("{clock: virtual, duration: 30s, bots: 2, network: bad, behaviour: masher}"), result.Shard{})
	worst := &saved.WorstBots[0]
	part := must(TellRecorded(worst, Request{Saved: saved, From: time.Second, Until: 29 * time.Second}))
	if _, told := part.Totals[story.LostUp]; told || part.Totals[story.Corrected] != len(part.Corrections) || len(part.Corrections) == 0 {
		t.Errorf("with only %v in full, the totals are %v", part.Full, part.Totals)
	}
	worst.Recording.Listed = worst.Recording.Full
	if part := must(TellRecorded(worst, Request{Saved: saved, From: time.Second, Until: 29 * time.Second})); len(part.Totals)+len(part.Causes) > 0 {
		t.Errorf("with only %v listed, the totals are %v and the causes %v", part.Listed, part.Totals, part.Causes)
	}

	saved.Run.Unmeasured = []string{"inputs_repeated", result.InGroup("hits_denied", worst.Group), "replay_depth"}
	worst.Recording.Totals["inputs_repeated"], worst.Recording.Totals["hits_denied"] = 0, 0
	s := must(TellRecorded(worst, Request{Saved: saved, From: 30*time.Second - time.Millisecond, Until: 30 * time.Second}))
	for kind, want := range map[story.Kind]bool{story.Repeated: false, story.Denied: false, story.Corrected: true, story.LostUp: true} {
		if _, told := s.Totals[kind]; told != want {
			t.Errorf("with %v unmeasured, the totals are %v", saved.Run.Unmeasured, s.Totals)
		}
	}
}

func TestARecordedStoryTellsOfTheStallsOfTheTesterAndTheServer(t *testing.T) {
	saved := recorded(t, arena("{clock: virtual, duration: 9s, warmup: 2s, bots: 2}"), result.Shard{})
	second := result.Seconds(time.Second)
	saved.Blame = []result.Blame{
		{Party: blame.Tester, From: second, Until: 3 * second, Bots: 2, Text: blame.FellBehind},
		{Party: blame.Uplink, From: 4 * second, Until: 5 * second, Bots: 2, Text: "the uplink was silent"},
		{Party: blame.Server, From: 6 * second, Until: 7 * second, Bots: 1, Text: "the server fell silent"},
	}
	var got []string
	for _, e := range tellWhole(saved, &saved.WorstBots[0]).Events {
		if e.Kind == story.Blame {
			got = append(got, story.Clock(e.At)+" "+e.Text)
		}
	}
	want := []string{"2.00 s the tester fell behind, until 3.00 s", "6.00 s the server fell silent (for some of the bots), until 7.00 s"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
