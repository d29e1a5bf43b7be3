package exec

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

var testSchema = play.Schema{
	Buttons: []string{"fire", "jump"}, Stats: []string{"health", "ammo"}, Events: []string{"hurt", "died"}, Kinds: []string{"player", "flag"},
}

// A fakeRunner runs nothing, and keeps what its process is told.
type fakeRunner struct{ told []string }

func (*fakeRunner) now() time.Duration      { return 0 }
func (r *fakeRunner) start(*process) handle { return r }
func (*fakeRunner) poke()                   {}
func (r *fakeRunner) stop()                 { r.told = append(r.told, "SIGTERM") }
func (r *fakeRunner) tell(line []byte) bool { r.told = append(r.told, string(line)); return true }

// A tape is a recorder that keeps its samples.
type tape []participant.Sample

func (t *tape) Observe(id metric.ID, _ time.Duration, value float64) {
	*t = append(*t, participant.Sample{ID: id, Value: value})
}
func (t *tape) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	t.Observe(id, at, value)
}

func (t *tape) Count(id metric.ID, at time.Duration, n int) { t.CountCause(id, at, "", n) }
func (t *tape) CountCause(id metric.ID, _ time.Duration, cause string, n int) {
	*t = append(*t, participant.Sample{ID: id, Value: float64(n), Cause: cause})
}

func (t tape) String() string {
	names := map[metric.ID]string{metric.RTT: "rtt", metric.Corrections: "corrections", metric.CorrectionDistance: "distance", samplesRejected: "rejected"}
	var all []string
	for _, s := range t {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s %.6g %s", names[s.ID], s.Value, s.Cause)))
	}
	return strings.Join(all, ", ")
}

// A bench is a client that holds the bots from 0 on, and is given its output by a test.
type bench struct {
	*client
	fake    fakeRunner
	tapes   []tape
	boxes   []inbox
	unowned tape
}

func newBench(tb testing.TB, bots int, patterns ...patternOptions) *bench {
	tb.Helper()
	g := &game{catalogue: newCatalogue(), schema: testSchema, session: &session{}}
	gr := &group{options: options{BotsPerProcess: bots, Plans: true}, client: &program{}}
	err := g.catalogue.declare([]string{"corrections", "rtt"}, nil)
	if err == nil {
		gr.client.patterns, err = g.catalogue.compilePatterns("", patterns)
	}
	if err != nil {
		tb.Skipf("the pattern is refused: %v", err)
	}
	b := &bench{tapes: make([]tape, bots), boxes: make([]inbox, bots)}
	g.run.Recorder = func(string, int) metric.Recorder { return &b.unowned }
	b.client = g.newClient(&bot{group: gr}, 0)
	for i := range bots {
		b.boxes[i].wake = func() {}
		b.admit(i, &member{account: g.directory.Open(i, &b.tapes[i], func() {}), inbox: &b.boxes[i]})
	}
	b.start(&b.fake, values{})
	return b
}

// print gives the output in small writes.
func (b *bench) print(output string) *bench {
	for piece := range slices.Chunk([]byte(output), 7) {
		_, _ = b.stdout.Write(piece)
	}
	b.stdout.Flush()
	b.game.directory.Flush()
	return b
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

	`{"metric": "rtt", "values": [1, 2.5]}`:                                          "rtt 1, rtt 2.5",
	`{"metric": "rtt", "values": []}`:                                                "",
	`{"metric": "rtt", "value": 1, "bot": {"name": "ann"}, "peer": 4, "left": true}`: "rtt 1",
	`{"connect": true, "joined": "yesterday", "left": 3}` + "\n" + `"left": oops`:    "",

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
	`{"metric": "rtt", "values": [1, null]}`:                              "rejected 1 bad_value",
	`{"metric": "rtt", "values": [1, -1]}`:                                "rejected 1 bad_value",
	`{"metric": "rtt", "value": [1]}`:                                     "rejected 1 bad_value",
	`{"connect": "nowhere"}`:                                              "rejected 1 bad_value",
	`{"view": {}}`:                                                        "rejected 1 bad_view",
	`{"view": {"self": {"postion": [1, 2]}}}`:                             "rejected 1 bad_view",
	`{"view": {"self": {"stats": {"mana": 1}}}}`:                          "rejected 1 bad_view",
	`{"view": {"self": {"position": {"x": 1}}}}`:                          "rejected 1 bad_view",
	"{\"metric\": oops\n" + roundTrip:                                     "rejected 1 malformed, rtt 12.5",
}

func TestSamplesAreFoundAmidOutputOrCountedAsRejected(t *testing.T) {
	for output, want := range outputs {
		transcript := newBench(t, 1).print(output)
		if got := transcript.tapes[0].String(); got != want {
			t.Errorf("%.80q gives %q, want %q", output, got, want)
		}
		if noted := transcript.game.notes.all(); (len(noted) > 0) != strings.Contains(want, "rejected") {
			t.Errorf("%.80q gives the notes %q", output, noted)
		}
	}
}

func TestLastLinesLeaveSamplesOut(t *testing.T) {
	transcript := newBench(t, 1).print("crashing \x1b[2J\n" + strings.Repeat(roundTrip+"\n", 100))
	transcript.report("bot 0", "gone", "It")
	if note := transcript.game.notes.all()[0]; !strings.Contains(note, "crashing") || strings.ContainsAny(note, "{\x1b") {
		t.Errorf("the note is %q", note)
	}
}

func TestAnErrorIsShownThoughBufferedOutputFollowsIt(t *testing.T) {
	b := newBench(t, 1)
	_, _ = b.stderr.Write([]byte("no such map\n" + roundTrip + "\n"))
	if got := b.print("loading\n").tail(); !slices.Equal(got, []string{"no such map", "loading"}) {
		t.Errorf("the last lines are %q", got)
	}
	if got := b.print(strings.Repeat("loading\n", 50)).tail(); len(got) != lastLines+2 || !slices.Equal(got[:3], []string{"no such map", "…", "loading"}) {
		t.Errorf("the last lines are %q", got)
	}
}

const fullView = `{"view": {
	"self": {"id": 1, "team": 2, "position": [1, 2, 3], "velocity": [4, 5], "stats": {"health": 80, "ammo": 6}},
	"others": [{"id": 9, "kind": "flag", "visible": false, "alive": false}],
	"events": [{"kind": "hurt", "other": 9, "value": 20}, {"kind": "died"}]}}`

func TestAViewIsReadByTheSchema(t *testing.T) {
	got := newBench(t, 1).print(strings.ReplaceAll(fullView, "\n", "")).boxes[0].collect().view
	want := &play.View{
		Self:   play.Entity{ID: 1, Team: 2, Position: play.Vec{X: 1, Y: 2, Z: 3}, Velocity: play.Vec{X: 4, Y: 5}, Visible: true, Alive: true, Stats: []float64{80, 6}},
		Others: []play.Entity{{ID: 9, Kind: 1}},
		Events: []play.Event{{Kind: 0, Other: 9, Value: 20}, {Kind: 1, Other: 1}},
	}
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
	}}, &testSchema, nil)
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
	f.Add(`{"joined": 1}{"left": 1} {"connect": "127.0.0.1:1", "bot": 0}` + "\n" + `{"metric": "rtt", "values": [1], "peer": "[::1]:5", "bot": "1"}`)
	f.Fuzz(func(t *testing.T, output string) {
		for bots := 1; bots <= 2; bots++ {
			newBench(t, bots).print(output).checkAccepted(t)
		}
	})
}

// checkAccepted holds all that came of some output to what the engine can take.
func (b *bench) checkAccepted(t *testing.T) {
	t.Helper()
	for _, s := range slices.Concat(append(b.tapes, b.unowned)...) {
		if !(s.Value >= 0 && s.Value <= maxValue) || strings.ContainsAny(s.Cause, "\x1b\n") {
			t.Errorf("accepted %+v", s)
		}
	}
	for i := range b.boxes {
		news := b.boxes[i].collect()
		if _, _, err := net.SplitHostPort(news.connect); err != nil && news.connect != "" {
			t.Errorf("accepted the server %q", news.connect)
		}
		if news.view == nil {
			continue
		}
		for _, e := range append(news.view.Others, news.view.Self) {
			if e.Kind < 0 || e.Kind >= len(testSchema.Kinds) || len(e.Stats) > len(testSchema.Stats) {
				t.Errorf("accepted %+v", e)
			}
		}
	}
}
