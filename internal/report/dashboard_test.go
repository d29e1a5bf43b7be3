package report

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

// soFar returns the first 3.01 s of a run of 10 s, in which the round trip doubles every second.
func soFar(t *testing.T, lateAt time.Duration, rules ...string) *result.Result {
	t.Helper()
	run := resulttest.Alone(func(b resulttest.Bot) {
		for s := range 4 {
			b.Observe(metric.RTT, time.Duration(s)*time.Second, float64(int(10)<<s))
			b.Count(metric.BotFrames, time.Duration(s)*time.Second, 10)
		}
		if lateAt > 0 {
			b.Count(metric.FramesLate, lateAt, 1)
		}
	})
	run.Virtual, run.Rules = false, rules
	run.Edit = func(o *record.Outcome) { o.Elapsed, o.Partial, o.Run.Interim = 3010*time.Millisecond, true, true }
	return run.Result(t)
}

func updateOf(t *testing.T, b Dashboard) string {
	t.Helper()
	var page strings.Builder
	if err := b.HTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestALivePageGivesEachRulesStateAndNoVerdict(t *testing.T) {
	r := soFar(t, 0, "rtt.max < 50ms", "rtt{group=home}.max < 100ms", "tick_time.p99 < 5ms")
	page := updateOf(t, Dashboard{Result: r, Groups: []GroupState{{Name: "home", Bots: 1200, Playing: 1, Network: "4g"}}})
	wants(t, page, "|1 rule broken|3s of 10s|", "|Bots playing|1|of 1,200|", "|Round trip, p50|40 ms|whole run 20 ms|", "|home|1 of 1,200 playing · on 4g|",
		"|✗|rtt.max < 50ms|80 ms|broken · now 40 ms|✓|rtt{group=home}.max < 100ms|80 ms|holds so far|…|tick_time.p99 < 5ms|")
	if !r.Has(result.Stopped) || strings.Contains(page, r.Reasons[0].Text) {
		t.Errorf("of the reasons %q, the page should leave out that the run is not over", r.Reasons)
	}
}

func TestALivePageSaysWhetherTheTesterKeepsUp(t *testing.T) {
	for lateAt, want := range map[time.Duration]string{0: "|keeps up|", time.Second: "|was behind|", 2 * time.Second: "|is behind|10% of frames late|"} {
		wants(t, updateOf(t, Dashboard{Result: soFar(t, lateAt)}), want)
	}
}

func TestGroupsThatCannotBeSteeredHaveNoFields(t *testing.T) {
	page := updateOf(t, Dashboard{Result: soFar(t, 0), Groups: []GroupState{{Name: "home"}}, Fixed: "this is a shard"})
	wants(t, page, "|this is a shard|home|", "|Stop the run|")
	if strings.Contains(page, "<input") {
		t.Error("the page has a field")
	}
}

func TestSteeringIsMarkedAndListedInTheReport(t *testing.T) {
	r, second := corrected(t), result.Seconds(time.Second)
	r.Steering = []result.Steering{{At: 2 * second, Group: "home", Bots: new(4)}, {At: 5 * second, Group: "train", Network: "3g"}}
	first := plot.RunTimeline(r).Charts[0]
	want := []chart.Band{{Name: "home: 4 bots", Colour: chart.Teal, From: 2, Until: 5}, {Name: "train: on 3g", Colour: chart.Teal, From: 5, Until: 10}}
	if diff := cmp.Diff(want, first.Bands); diff != "" {
		t.Error(diff)
	}
	if got := first.Stops[5].Title; got != "5s to 6s · train: on 3g" {
		t.Errorf("the tip says %q", got)
	}
	wants(t, rendered(t, r, "report.html"), "|5s|train: on 3g|2s|home: 4 bots|")
	wants(t, rendered(t, r, "junit.xml"), "steered 2 times")
}

func TestBlameIsDrawnAndSummedUpByKind(t *testing.T) {
	r, second := corrected(t), result.Seconds(time.Second)
	r.Blame = []result.Blame{
		{Party: blame.Tester, From: second, Until: 2 * second, Bots: 2, Text: blame.FellBehind},
		{Party: blame.Server, From: 3 * second, Until: 5 * second, Bots: 1, Text: "the server stalled"},
		{Party: blame.Tester, From: 7 * second, Until: 8 * second, Bots: 1, Text: blame.FellBehind},
	}
	wants(t, rendered(t, r, "report.html"), "|tester|the tester fell behind|2|2|1s|8s|server|the server stalled|1|1|3s|5s|")
	c := plot.RunTimeline(r).Charts[1]
	if got, want := fmt.Sprint(c.Series[1], c.Stops[4].Readings, c.Stops[6].Readings), "{ fail spans [{3 1} {5 1} {NaN NaN}]} [{the server stalled server fail}] []"; got != want {
		t.Errorf("the server's lane, and the readings at 4s and 6s, are\n%s, want\n%s", got, want)
	}
}

func TestAGameThatReportsNothingStillHasAChartOfItsPackets(t *testing.T) {
	for id, want := range map[metric.ID]bool{metric.RTT: true, metric.SnapshotGap: false} {
		r := resulttest.Alone(func(b resulttest.Bot) {
			b.Observe(metric.ServerGap, time.Second, 50)
			b.Observe(id, time.Second, 50)
		}).Result(t)
		if got := strings.Contains(rendered(t, r, "report.html"), "Longest time between packets"); got != want {
			t.Errorf("with %s, that it has one is %t", result.NameOf(id), got)
		}
	}
}

func TestAnUpdateStaysSmallHoweverOftenARunIsSteered(t *testing.T) {
	size := func(changes int) int {
		r := corrected(t)
		for i := range changes {
			at := r.Run.Elapsed * result.Seconds(i) / result.Seconds(changes)
			r.Steering = append(r.Steering, result.Steering{At: at, Group: "home", Network: fmt.Sprintf("{rtt: %05dms}", i)})
		}
		return len(updateOf(t, Dashboard{Result: r}))
	}
	if some, many := size(1000), size(20_000); many > some*5/4 {
		t.Errorf("an update has %d B after 1,000 changes, and %d B after 20,000", some, many)
	}
}

func BenchmarkUpdateOfAFullTimeline(b *testing.B) {
	run := failing()
	run.Duration = 180 * time.Second
	dashboard := Dashboard{Result: run.Result(b)}
	for b.Loop() {
		if err := dashboard.HTML(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
