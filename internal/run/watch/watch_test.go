package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/pprof/profile"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// serve answers each request with the next page, and then always with the last.
func serve(t *testing.T, pages ...string) string {
	t.Helper()
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page := pages[min(int(served.Add(1)), len(pages))-1]; page {
		case "redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case "endless":
			for chunk := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		default:
			fmt.Fprint(w, page)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func exposition(players, joins, fast, slow, beyond int, seconds float64) string {
	return fmt.Sprintf(`# TYPE game_players gauge
game_players{region="eu",mode="duel"} %d
game_players{region="us",mode="duel"} 99
game_joins_total %d
# TYPE game_frame_seconds histogram
game_frame_seconds_bucket{le="0.001"} %d
game_frame_seconds_bucket{le="0.01"} %d
game_frame_seconds_bucket{le="+Inf"} %d
game_frame_seconds_count %[5]d
game_frame_seconds_sum %g
# TYPE gc_seconds summary
gc_seconds{quantile="0.5"} 0.002
gc_seconds_count 3
gc_seconds_sum 1`, players, joins, fast, fast+slow, fast+slow+beyond, seconds)
}

func scraper(t *testing.T, url string, selectors ...string) (*Scraper, error) {
	t.Helper()
	var metrics []Metric
	for i, selector := range selectors {
		m, err := NewMetric(string(rune('a'+i)), selector)
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, m)
	}
	return NewScraper(t.Context(), url, metrics, 0)
}

// read scrapes so many times, and gives the result as it is once saved and read again.
func read(t *testing.T, s *Scraper, times int) *result.Result {
	t.Helper()
	layout, err := record.NewLayout(record.Spec{Metrics: metric.Set{Custom: s.Definitions}, Duration: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	collector := layout.NewCollector()
	s.Recorder, s.First = collector.Shared(), metric.Custom(0)
	for at := range times {
		if err := s.Read(t.Context(), func() time.Duration { return time.Duration(at) * time.Second }); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := json.Marshal(layout.Result(record.Outcome{}, collector))
	if err != nil {
		t.Fatal(err)
	}
	var r result.Result
	if err := json.Unmarshal(saved, &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

func TestTheFiguresOfSeriesAsServersHaveThem(t *testing.T) {
	const rooms = "rooms 3\n"
	frames := func(fast, all int) string {
		return fmt.Sprintf("f_seconds_bucket{le=\"0.01\"} %d\nf_seconds_bucket{le=\"0.05\"} %d\nf_seconds_count %[2]d", fast, all)
	}
	for name, c := range map[string]struct {
		selector, before, after, figure string
		want                            float64
	}{
		"a counter that appears":       {`kicks_total{why="idle"}`, rooms, `kicks_total{why="idle"} 3`, "a.count", 3},
		"a counter's fractions":        {"cpu_seconds_total", "cpu_seconds_total 7.25", "cpu_seconds_total 7.691", "a.count", 0.441},
		"a sum of which one restarts":  {"sum(a_total)", "a_total{n=\"1\"} 90\na_total{n=\"2\"} 5", "a_total{n=\"1\"} 2\na_total{n=\"2\"} 105", "a.count", 102},
		"a gauge that may be absent":   {"sum(mobs) or vector(0)", rooms, rooms, "a.max", 0},
		"a percentile on a bound":      {"f_seconds", frames(0, 0), frames(199, 200), "a.p99", 10},
		"a histogram that appears":     {"f_seconds", "# TYPE f_seconds histogram", frames(1, 200), "a.p99", 50},
		"beside a faulty line":         {"rooms", rooms, "other{a=} x\n" + rooms, "a.max", 3},
		"a name in quotes":             {`{"game.rooms"}`, `{"game.rooms", "a.b"="c"} 1`, `{"game.rooms", "a.b"="c"} 4`, "a.max", 4},
		"a number spelt another way":   {`gc{quantile="1"}`, `gc{quantile="1.0"} 1`, `gc{quantile="1.0"} 2`, "a.max", 2},
		"a counter by its type's name": {"a", "# TYPE a counter\na_total 1", "# TYPE a counter\na_total 3", "a.count", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scraper(t, serve(t, c.before, c.before, c.after), c.selector)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := rule.Value(read(t, s, 2), c.figure); got != c.want || err != nil || s.Absence("a") != nil {
				t.Errorf("%s is %v (%v, %v), want %v", c.figure, got, err, s.Absence("a"), c.want)
			}
		})
	}
}

func TestNotANumberIsAFailedReadingOnceThereHasBeenOne(t *testing.T) {
	for _, c := range []struct {
		selector, before, after string
		fails                   bool
	}{
		{"a", "a 1", "a NaN", true},
		{"sum(a)", `a{n="1"} 1`, "a{n=\"1\"} 99\na{n=\"2\"} NaN", true},
		{"a_total", "a_total 1", "a_total NaN", true},
		{"a", "a NaN", "a NaN", false},
		{`a{quantile="0.5"}`, `a{quantile="0.5"} 1`, `a{quantile="0.5"} NaN`, false},
	} {
		s, err := scraper(t, serve(t, c.before, c.before, c.after), c.selector)
		if err != nil {
			t.Fatal(err)
		}
		read(t, s, 1)
		if err := s.Read(t.Context(), func() time.Duration { return time.Second }); (err != nil) != c.fails {
			t.Errorf("%s after %s: got %v", c.after, c.before, err)
		}
	}
}

func TestAProfileNamesTheUsersFunctions(t *testing.T) {
	var p profile.Profile
	for stack, value := range map[string]int64{
		"math.archExp math.Exp game/ai.think main.main runtime.main":                           60,
		"aeshashbody runtime.mapaccess1 slices.Sort[go.shape.[]a/b.c] game/ai.think main.main": 9,
		"internal/poll.(*FD).Write net.(*conn).Write go.example.com/netcode.Send main.main":    20,
		"runtime.scanobject runtime.gcDrain runtime.gcBgMarkWorker":                            11,
	} {
		sample := &profile.Sample{Value: []int64{value}}
		for name := range strings.FieldsSeq(stack) {
			sample.Location = append(sample.Location, &profile.Location{Line: []profile.Line{{Function: &profile.Function{Name: name}}}})
		}
		p.Sample = append(p.Sample, sample)
	}
	const want = "[{game/ai.think 69 0.69 0.69} {go.example.com/netcode.Send 20 0.2 0.2} {runtime.gcBgMarkWorker 11 0.11 0.11}]"
	if got := fmt.Sprint(top(&p, 0)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSeriesKeepTheirKindAcrossARestart(t *testing.T) {
	before := exposition(0, 500, 1000, 1000, 1000, 900)
	url := serve(t, before, before, exposition(10, 530, 1080, 1000, 1000, 900.04), exposition(20, 5, 10, 9, 1, 0.16))
	s, err := scraper(t, url, `game_players{region="eu"}`, "game_joins_total", "game_frame_seconds", "game_frame_seconds_count", `gc_seconds{quantile="0.5"}`)
	if err != nil {
		t.Fatal(err)
	}
	r := read(t, s, 3)
	for figure, want := range map[string]string{
		"a.last": "20", "a.growth": "600", "b.count": "35", "d.count": "100", "e.max": "2",
		"c.count": "100", "c.mean": "2", "c.p90": "1", "c.p99": "10", "c.max": "6.9e+07",
	} {
		if value, err := rule.Value(r, figure); fmt.Sprintf("%.2g", value) != want && fmt.Sprint(value) != want {
			t.Errorf("%s is %v (%v), want %s", figure, value, err, want)
		}
	}
	if len(s.Notes) != 1 || !strings.HasSuffix(s.Notes[0], "rounded up to 1 or 10 ms") {
		t.Errorf("the notes are %q", s.Notes)
	}
}

func TestWhatCannotBeScrapedIsRefusedWithARemedy(t *testing.T) {
	sound := exposition(1, 1, 1, 1, 1, 1)
	for _, c := range []struct{ page, selector, want string }{
		{"# TYPE a gauge\nb 1", "a", "the page gives its type, but no value"},
		{sound, "game_player", "the nearest are game_players, "},
		{sound, "game_players", `matches 2 series: choose game_players{mode="duel",region="eu"} or game_players{mode="duel",region="us"}, or write sum(game_players)`},
		{sound, `game_players{region="mars"}`, `there is no series game_players{region="mars"}: choose`},
		{sound, "rate(game_joins_total[1m])", "is not a series"},
		{sound, `game_players{region=~"e.*"}`, "is not a series"},
		{"<html>log in</html>", "game_players", "text format"},
		{"", "game_players", "text format"},
		{sound + "\ngame_rooms{a=1} 2", "game_rooms", `the line "game_rooms{a=1} 2" is not`},
		{"redirect", "game_players", "it answers 302"},
		{"endless", "game_players", "past the limit of 32 MiB"},
	} {
		if _, err := scraper(t, serve(t, c.page), c.selector); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, want %s", c.selector, err, c.want)
		}
	}
	if _, err := NewProfiler(t.Context(), serve(t, sound), 0); err == nil || !strings.Contains(err.Error(), "is not a Go profile") {
		t.Errorf("a page was taken for a profile: %v", err)
	}
}

func FuzzScrape(f *testing.F) {
	f.Add(exposition(1, 2, 3, 4, 5, 6), exposition(0, 1, 9, 0, 0, -1), "game_frame_seconds")
	f.Add("a_total NaN", "a_total +Inf", "a_total")
	f.Fuzz(func(t *testing.T, first, second, selector string) {
		m, err := NewMetric("m", selector)
		before, _ := parsePage(first)
		after, _ := parsePage(second)
		s := &Scraper{First: metric.Custom(0)}
		if err != nil || s.add(m, before) != nil {
			return
		}
		layout, err := record.NewLayout(record.Spec{Metrics: metric.Set{Custom: s.Definitions}, Duration: time.Second})
		if err != nil {
			t.Fatal(err)
		}
		c := layout.NewCollector()
		s.Recorder = c.Shared()
		if s.take(before, 0) != nil || s.take(after, 0) != nil {
			return
		}
		saved, err := layout.Result(record.Outcome{}, c).Metrics["m"].MarshalJSON()
		if err == nil {
			err = new(result.Metric).UnmarshalJSON(saved)
		}
		if err != nil {
			t.Error(err)
		}
	})
}

// A script is a Source whose readings fail where it has an x.
type script struct {
	outcomes string
	times    []time.Duration
}

func (s *script) Read(_ context.Context, now func() time.Duration) error {
	if s.times = append(s.times, now()); s.outcomes[len(s.times)-1] == 'x' {
		return errors.New("no reply")
	}
	return nil
}

func TestOnlyALoneFailureLeavesNoGap(t *testing.T) {
	for outcomes, gap := range map[string]bool{".....": false, ".x.x.": false, ".xx..": true, "....x": true, "x....": true} {
		synctest.Test(t, func(t *testing.T) {
			source, began := &script{outcomes: outcomes}, time.Now()
			p := Poller{Source: source, Every: time.Second}
			p.Run(t.Context(), func() time.Duration { return time.Since(began) }, 4200*time.Millisecond, nil)
			found, err := p.Failures()
			if found != gap || (err != nil) != strings.Contains(outcomes, "x") || fmt.Sprint(source.times) != "[0s 1s 2s 3s 4.2s]" {
				t.Errorf("%s: gap is %v, with %v, after readings at %v", outcomes, found, err, source.times)
			}
		})
	}
}

func TestATreeCountsEachProcessOnce(t *testing.T) {
	p := func(pid, parent int, cpu, reaped time.Duration) process {
		return process{processID: processID{pid, 1}, parent: parent, cpu: cpu, reaped: reaped, rssBytes: 100}
	}
	reused := p(11, 1, 900, 0)
	reused.started++
	tree := Tree{Root: 10}
	for _, step := range []struct {
		what string
		all  []process
		want Usage
	}{
		{"a grandchild and a stranger", []process{p(12, 11, 1, 0), p(10, 1, 5, 0), p(11, 10, 2, 0), p(20, 1, 99, 0)}, Usage{8, 300}},
		{"the child is reaped, and its own is orphaned", []process{p(10, 1, 6, 3), p(12, 1, 2, 0)}, Usage{11, 200}},
		{"a child came and went, and a stranger has an old number", []process{p(10, 1, 6, 7), p(12, 1, 2, 0), reused}, Usage{15, 200}},
		{"the root has gone", []process{p(12, 1, 4, 0)}, Usage{17, 100}},
		{"all have gone", []process{reused}, Usage{}},
	} {
		if got, err := tree.update(step.all); got != step.want || (err != nil) != (got == Usage{}) {
			t.Errorf("%s: got %+v and %v, want %+v", step.what, got, err, step.want)
		}
	}
}
