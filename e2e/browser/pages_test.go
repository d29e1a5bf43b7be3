//go:build unix

package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

const shortHunt = "steady --bots 2 --duration 3s --set warmup=0 --network lan --set client.redundancy=5 --no-thresholds --threshold inputs_lost.count==0 " +
	"--runs 30 --within outage=0..200ms"

func TestPagesInABrowser(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "odd.json")
	must(t, os.WriteFile(odd, fmt.Appendf(nil, `{"duration": "2s", "groups": {%q: {"bots": 2}, %q: {"bots": 2}},
		"thresholds": ["rtt{group=%[2]s}.p99 < 5s", "rtt{group=%[2]s,window=1s}.max < 300 ticks"]}`, oddName, longName), 0o600))
	storm, hunted := savedBy(t, "run storm"), savedBy(t, "hunt", shortHunt, "--within rtt=20ms..90ms")
	explained := savedBy(t, "explain --verbose", storm)
	pages := []struct {
		check func(browser, string)
		dir   string
	}{
		{runPage, storm}, {stormPage, storm}, {zoomControls, storm}, {copyButton, storm}, {onAPhone, storm},
		{farIn, storm}, {byKeyboard, storm}, {wholeFigures, storm}, {commandsWorkAnywhere("report.html"), storm},
		{oddPage, savedBy(t, "run", odd)},
		{tunePage, savedBy(t, "tune storm --seeds 3 --vary client.buffer_decay=1,2,4")},
		{comparePage, savedBy(t, "compare", savedBy(t, "run storm --seeds 3"), savedBy(t, "run storm --seeds 3 --set client.buffer_decay=4"))},
		{capacityPage, savedBy(t, "capacity steady --bots 2 --max-bots 8 --duration 3s --no-thresholds --threshold bots_joined.count<9 --threshold rtt.p99<2s")},
		{huntPage, hunted}, {commandsWorkAnywhere("hunt.html"), hunted},
		{updatesLeaveTheReaderAlone, ""}, {liveOnAPhone, ""},
		{explainPage, explained}, {playsByKeyboard, explained}, {playsOnAPhone, explained}, {heedsReducedMotion, explained},
		{skipsWhatWasNotKept, savedBy(t, "explain", longStory)}, {playsOnlyLanes, savedBy(t, "explain --bot 0", withoutPositions(t))},
	}
	for name, start := range map[string]func(*testing.T) tab{"Chromium": newChromium, "Firefox": newFirefox} {
		t.Run(name, func(t *testing.T) {
			b := browser{t, start(t)}
			for _, page := range pages {
				page.check(b, page.dir)
			}
		})
	}
}

// jsonIn reads a file as a user's script would, with none of the code that made the page.
func jsonIn[T any](t *testing.T, dir, name string) (document T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	must(t, json.Unmarshal(data, &document))
	return document
}

type savedFigures struct {
	Metrics map[string]struct{ Count, Mean, P50, P90, P99, Max, Rate, Ratio float64 }
}

type savedRun struct {
	savedFigures
	Timeline []savedFigures
}

func showsDistributions(b browser, r savedFigures) {
	n := units.Number
	for name, m := range r.Metrics {
		if m.Max > 0 {
			b.shows("#all-figures tr", name, strings.Join([]string{n(m.Mean), n(m.P50), n(m.P90), n(m.P99), n(m.Max)}, " "))
		}
	}
}

func runPage(b browser, dir string) {
	r := jsonIn[savedRun](b.t, dir, "result.json")
	b.open(dir+"/report.html", 12)
	delay, n := r.Metrics["input_queue_delay"], units.Number
	b.shows(".tiles", "p99 "+n(delay.P99)+" ms", n(r.Metrics["corrections"].Rate)+"/s", n(100*r.Metrics["inputs_repeated"].Ratio)+"%")
	showsDistributions(b, r.savedFigures)
	b.read(plot("input_queue_delay"), 0.5, "p99", "all "+n(delay.P99)+" ms")

	buffer := plot("Queue depth and target")
	second := func(i int) []string {
		return []string{fmt.Sprintf("%ds to %ds", i, i+1), "mean target " + n(r.Timeline[i].Metrics["buffer_target"].Mean) + " inputs"}
	}
	b.read(buffer, 6.5/30, second(6)...)
	b.drag(b.place(buffer, 10.0/30), b.place(buffer, 20.0/30))
	b.read(buffer, 0.25, second(12)...)
	b.read(plot("Queue delay"), 0.75, "p99 "+n(r.Timeline[17].Metrics["input_queue_delay"].P99)+" ms")
	b.shows(".timeline .x-axis span", "12s 14s 16s 18s")
	b.click(b.at(".timeline .tools button:last-child"))
	b.read(buffer, 25.5/30, second(25)...)
}

// stormPage measures the target's line on the screen: it peaks under the
// shading, and lies lower after it.
func stormPage(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	heights := evaluate[struct{ Before, During, Peak, After float64 }](b, `(() => {
		const plot = document.querySelector(".plot"), box = plot.getBoundingClientRect(), line = plot.querySelector(".series.line.orange");
		const shade = plot.querySelector(".shade.invalid").getBoundingClientRect(), parts = [[], [], []];
		for (const step of line.getAttribute("d").slice(1).split("L")) {
			const [left, top] = step.split(" ").map(Number), x = box.left + box.width * left / 100;
			parts[(x > shade.left) + (x > shade.right)].push(box.height * (1 - top / 100));
		}
		const mean = part => part.reduce((a, b) => a + b) / part.length;
		return {Before: mean(parts[0]), During: mean(parts[1]), Peak: Math.max(...parts[1]), After: mean(parts[2])} })()`)
	b.shows(".timeline .legend li:has(.dashed)", "target's level")
	const visible = 15 // pixels
	b.t.Logf("the target's line, in pixels: %+v", heights)
	if heights.During-max(heights.Before, heights.After) < visible || heights.Peak < 2*heights.After {
		b.t.Errorf("the storm does not stand out: %+v", heights)
	}
}

const (
	oddName  = `</script><b>&"|=1+1`
	longName = "players_on_a_crowded_commuter_train_in_a_tunnel_under_the_river"
)

func oddPage(b browser, dir string) {
	b.open(dir+"/report.html", 12)
	b.shows("td", oddName)
	b.shows("#the-tick h3", "By system", "Slowest ticks")
	b.read(plot("rtt"), 0.5, oddName)
}

func huntPage(b browser, dir string) {
	b.open(dir+"/hunt.html", 3)
	b.shows(".legend", "pass", "fail")
}

func tunePage(b browser, dir string) {
	s := jsonIn[finding.Sweep](b.t, dir, "tune.json")
	b.open(dir+"/tune.html", 2)
	b.shows(".legend", "95% interval", "Pareto front", "recommended")
	e := s.Find(s.Recommended).Figures["input_queue_delay.mean"]
	b.read(".series.halo", 0.5, "client.buffer_decay="+string(s.Recommended["client.buffer_decay"]),
		result.Quantity(e.Mean, metric.Milliseconds)+" ± "+result.Quantity(*e.High-e.Mean, metric.Milliseconds))
}

func comparePage(b browser, dir string) {
	b.open(dir+"/compare.html", 3)
	for _, change := range jsonIn[struct {
		Changes []struct {
			Figure   string
			Unit     metric.Unit
			Old, New float64
		}
	}](b.t, dir, "compare.json").Changes {
		old, current := result.Quantity(change.Old, change.Unit), result.Quantity(change.New, change.Unit)
		b.shows("tr", change.Figure+" "+old+" "+current)
		b.read(plot(change.Figure), 0.25, "old", old)
		b.read(plot(change.Figure), 0.75, "new", current)
	}
}

func capacityPage(b browser, dir string) {
	steps := jsonIn[struct {
		Steps []struct{ Figures map[string]float64 }
	}](b.t, dir, "capacity.json").Steps
	b.open(dir+"/capacity.html", 2)
	b.read(plot("rtt.p99"), 0.99, "8 bots · pass", result.Quantity(steps[len(steps)-1].Figures["rtt.p99"], metric.Milliseconds))
}

func explainPage(b browser, dir string) {
	story := jsonIn[struct {
		Events      []struct{ Text string }
		Corrections []struct {
			At     float64
			Cause  string
			Metres float64 `json:"distance_m"`
		}
	}](b.t, dir, "explain.json")
	b.open(dir+"/explain.html", 4)
	b.shows(".tiles", fmt.Sprint("corrections ", len(story.Corrections)))
	first := story.Corrections[0]
	distance := result.Quantity(first.Metres, metric.Metres)
	b.shows("#corrections tr", first.Cause+" "+distance)
	b.read(plot("Corrections"), first.At/30, "cause "+first.Cause, "distance "+distance)

	const shown = `[...document.querySelectorAll("#story tbody tr")].filter(row => row.offsetHeight).length == %d`
	b.soon("a long story is clipped", shown, 12)
	b.shows("#story button", fmt.Sprint("Show all ", len(story.Events)))
	b.click(b.place("#story .scroll + .tools button", 0.5))
	b.soon("the whole story shows", shown, len(story.Events))
	b.shows("#story td", story.Events[0].Text, story.Events[len(story.Events)-1].Text)
	// A bot is out of place from the repeated input until the news of it comes.
	b.read(plot("Prediction error"), (first.At-0.2)/30, "predicted to true")
	if tip := b.texts(".tip:not([hidden]) b"); len(tip) != 1 || tip[0] == "0 m" {
		b.t.Errorf("just before a correction, the prediction is out by %q", tip)
	}
}
