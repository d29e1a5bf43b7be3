package exec

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

var testSchema = play.Schema{
	Buttons: []string{"fire", "jump"}, Stats: []string{"health", "ammo"}, Events: []string{"hurt", "died"}, Kinds: []string{"player", "flag"},
}

// read gives a program's output to a transcript in small writes.
func read(tb testing.TB, output string) (samples []sample, views []*play.View, t *transcript) {
	tb.Helper()
	catalogue, err := newCatalogue([]string{"corrections", "rtt"}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	t = &transcript{
		game: &game{catalogue: catalogue, schema: testSchema, now: func() time.Duration { return 0 }}, dismissed: tb.Context(),
		onSample: func(s sample) { samples = append(samples, s) },
		onView:   func(v *play.View) { views = append(views, v) },
	}
	t.attach(new(exec.Cmd))
	for piece := range slices.Chunk([]byte(output), 7) {
		_, _ = t.stdout.Write(piece)
	}
	t.finish()
	return samples, views, t
}

const roundTrip = `{"metric": "rtt", "value": 12.5}`

// outputs maps what a program prints to the samples in it.
var outputs = map[string]string{
	roundTrip:                             "rtt 12.5",
	"\ufeff" + roundTrip + "\r\n":         "rtt 12.5",
	roundTrip + roundTrip:                 "rtt 12.5, rtt 12.5",
	"\x1b[32m" + roundTrip + "\x1b[0m\n":  "rtt 12.5",
	"[12:00] LogNet {main}: " + roundTrip: "rtt 12.5",
	"\xff\xfe" + strings.Join(strings.Split(roundTrip+"\r\n", ""), "\x00"): "rtt 12.5",
	`{"tags": {"a": 1}, "value": 1e1, "metric": "rtt"}`:                    "rtt 10",
	`{"level": "info", "fields": ` + roundTrip + `}`:                       "rtt 12.5",
	`{"metric": "corrections", "value": 2.000, "cause": " lag "}`:          "corrections 2 lag",

	"loading the metric system\n{\"level\": \"info\"}\n": "",

	`{"metric": "rtt", "value": 1`:                                        "rejected 1 malformed",
	`{"metric": "rtt", "value": 12,5}`:                                    "rejected 1 malformed",
	`{"metric": "rtt", "value": NaN}`:                                     "rejected 1 malformed",
	`{'metric': 'rtt', 'value': 1}`:                                       "rejected 1 malformed",
	`{"msg": "{\"metric\": \"rtt\", \"value\": 1}"}`:                      "rejected 1 malformed",
	`{"metric": "rtt", "pad": "` + strings.Repeat("x", maxLine) + "\"}\n": "rejected 1 malformed",
	`{"metric": "shots", "value": 1}`:                                     "rejected 1 undeclared",
	`{"metric": "rtt"}`:                                                   "rejected 1 bad_value",
	`{"metric": "rtt", "value": null}`:                                    "rejected 1 bad_value",
	`{"metric": "rtt", "value": -1}`:                                      "rejected 1 bad_value",
	`{"metric": "rtt", "value": 1e300}`:                                   "rejected 1 bad_value",
	`{"metric": "corrections", "value": 0.5}`:                             "rejected 1 bad_value",
	`{"view": {}}`: "rejected 1 bad_view",
	`{"view": {"self": {"postion": [1, 2]}}}`:    "rejected 1 bad_view",
	`{"view": {"self": {"stats": {"mana": 1}}}}`: "rejected 1 bad_view",
	`{"view": {"self": {"position": {"x": 1}}}}`: "rejected 1 bad_view",
	"{\"metric\": oops\n" + roundTrip:            "rejected 1 malformed, rtt 12.5",
}

func TestSamplesAreFoundAmidOutputOrCountedAsRejected(t *testing.T) {
	names := map[metric.ID]string{metric.RTT: "rtt", metric.Corrections: "corrections", samplesRejected: "rejected"}
	for output, want := range outputs {
		samples, _, transcript := read(t, output)
		var got []string
		for _, s := range samples {
			got = append(got, strings.TrimSpace(fmt.Sprint(names[s.id], " ", s.value, " ", s.cause)))
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("%.80q gives %q, want %q", output, got, want)
		}
		if noted := transcript.game.notes.all(); (len(noted) > 0) != strings.Contains(want, "rejected") {
			t.Errorf("%.80q gives the notes %q", output, noted)
		}
	}
}

func TestLastLinesLeaveSamplesOut(t *testing.T) {
	_, _, transcript := read(t, "crashing \x1b[2J\n"+strings.Repeat(roundTrip+"\n", 100))
	transcript.report("gone")
	if note := transcript.game.notes.all()[0]; !strings.Contains(note, "crashing") || strings.ContainsAny(note, "{\x1b") {
		t.Errorf("the note is %q", note)
	}
}

const fullView = `{"view": {
	"self": {"id": 1, "team": 2, "position": [1, 2, 3], "velocity": [4, 5], "stats": {"health": 80, "ammo": 6}},
	"others": [{"id": 9, "kind": "flag", "visible": false, "alive": false}],
	"events": [{"kind": "hurt", "other": 9, "value": 20}, {"kind": "died"}]}}`

func TestAViewIsReadByTheSchema(t *testing.T) {
	_, got, _ := read(t, strings.ReplaceAll(fullView, "\n", ""))
	want := []*play.View{{
		Self:   play.Entity{ID: 1, Team: 2, Position: play.Vec{X: 1, Y: 2, Z: 3}, Velocity: play.Vec{X: 4, Y: 5}, Visible: true, Alive: true, Stats: []float64{80, 6}},
		Others: []play.Entity{{ID: 9, Kind: 1}},
		Events: []play.Event{{Kind: 0, Other: 9, Value: 20}, {Kind: 1, Other: 1}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAViewThatIsSkippedPassesOnItsEvents(t *testing.T) {
	got := supersede(&play.View{Events: []play.Event{{Value: 1}}}, &play.View{Self: play.Entity{ID: 2}, Events: []play.Event{{Value: 2}}})
	if got.Self.ID != 2 || !slices.Equal(got.Events, []play.Event{{Value: 1}, {Value: 2}}) {
		t.Errorf("the view is %+v", got)
	}
}

func TestAPlanIsOneLineOfNames(t *testing.T) {
	got, err := formatPlan(&play.Plan{Wake: 0b10, Steps: []play.Step{
		{Ticks: 3, Move: play.Vec{X: -1}},
		{Ticks: 1, Buttons: 0b11, Aim: play.Aim{Mode: play.AtTarget, Error: 2}},
		{Ticks: 2, Aim: play.Aim{Mode: play.AtPoint, Point: play.Vec{Z: 0.5}}},
	}}, &testSchema)
	want := `{"plan":{"steps":[{"ticks":3,"move":[-1,0,0],"buttons":[]},` +
		`{"ticks":1,"move":[0,0,0],"buttons":["fire","jump"],"aim":{"target":0,"error":2}},` +
		`{"ticks":2,"move":[0,0,0],"buttons":[],"aim":{"point":[0,0,0.5],"error":0}}],"wake":["died"]}}` + "\n"
	if string(got) != want || err != nil {
		t.Errorf("got %s%v, want %s", got, err, want)
	}
}

func FuzzOutput(f *testing.F) {
	for output := range outputs {
		f.Add(output[:min(len(output), 200)])
	}
	f.Add(strings.ReplaceAll(fullView, "\n", ""))
	f.Fuzz(func(t *testing.T, output string) {
		samples, views, _ := read(t, output)
		for _, s := range samples {
			if !(s.value >= 0 && s.value <= maxValue) || strings.ContainsAny(s.cause, "\x1b\n") {
				t.Errorf("accepted %+v", s)
			}
		}
		for _, view := range views {
			for _, e := range append(view.Others, view.Self) {
				if e.Kind < 0 || e.Kind >= len(testSchema.Kinds) || len(e.Stats) > len(testSchema.Stats) {
					t.Errorf("accepted %+v", e)
				}
			}
		}
	})
}
