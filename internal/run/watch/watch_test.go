package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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

func page(players, joins, fast, slow, beyond int, seconds float64) string {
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

func TestSeriesKeepTheirKindAcrossARestart(t *testing.T) {
	before := page(0, 500, 1000, 1000, 1000, 900)
	url := serve(t, before, before, page(10, 530, 1080, 1000, 1000, 900.04), page(20, 5, 10, 9, 1, 0.16))
	s, err := scraper(t, url, `game_players{region="eu"}`, "game_joins_total", "game_frame_seconds", "game_frame_seconds_count", `gc_seconds{quantile="0.5"}`)
	if err != nil {
		t.Fatal(err)
	}
	layout, err := record.NewLayout(record.Spec{Metrics: metric.Set{Custom: s.Definitions}, Duration: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	collector := layout.NewCollector()
	s.Recorder, s.First = collector.Shared(), metric.Custom(0)
	for at := range 3 {
		if err := s.Read(t.Context(), func() time.Duration { return time.Duration(at) * time.Second }); err != nil {
			t.Fatal(err)
		}
	}
	r := layout.Result(record.Outcome{}, collector)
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
	sound := page(1, 1, 1, 1, 1, 1)
	for _, c := range []struct{ page, selector, want string }{
		{sound, "game_player", "the nearest are game_players, "},
		{sound, "game_players", `matches 2 series: choose game_players{mode="duel",region="eu"} or game_players{mode="duel",region="us"}`},
		{sound, `game_players{region="mars"}`, `there is no series game_players{region="mars"}: choose`},
		{sound, "rate(game_joins_total[1m])", "is not a series"},
		{sound, `game_players{region=~"e.*"}`, "is not a series"},
		{"<html>log in</html>", "game_players", "text format"},
		{"", "game_players", "nor any other"},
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
	f.Add(page(1, 2, 3, 4, 5, 6), page(0, 1, 9, 0, 0, -1), "game_frame_seconds")
	f.Add("a_total NaN", "a_total +Inf", "a_total")
	f.Fuzz(func(t *testing.T, first, second, selector string) {
		m, err := NewMetric("m", selector)
		var found []series
		for _, text := range []string{first, second} {
			all, _ := parseScrape([]byte(text))
			s, failure := find(m.selector, all)
			found, err = append(found, s), errors.Join(err, failure)
		}
		if err != nil || found[0].kind != found[1].kind {
			return
		}
		layout, err := record.NewLayout(record.Spec{Metrics: metric.Set{Custom: []metric.Definition{m.As(found[0].kind)}}, Duration: time.Second})
		if err != nil {
			t.Fatal(err)
		}
		c := layout.NewCollector()
		(&Scraper{Recorder: c.Shared(), First: metric.Custom(0), metrics: []Metric{m}}).record(0, 0, found[0], found[1])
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
			if p.Gap != gap || (p.Err() != nil) != strings.Contains(outcomes, "x") || fmt.Sprint(source.times) != "[0s 1s 2s 3s 4.2s]" {
				t.Errorf("%s: gap is %v, with %v, after readings at %v", outcomes, p.Gap, p.Err(), source.times)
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
