//go:build unix

package browser

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/memory"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

// A fakeRun serves the live page, and sends it updates when a test says so. A nil one ends the response.
type fakeRun struct {
	url     string
	updates chan []byte
}

func newFakeRun(t *testing.T) *fakeRun {
	t.Helper()
	f := &fakeRun{updates: make(chan []byte, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _ = report.DashboardPage(w) })
	mux.HandleFunc("/api/page", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		for {
			select {
			case update := <-f.updates:
				if update == nil {
					return
				}
				_, _ = w.Write(update)
				_ = http.NewResponseController(w).Flush()
			case <-r.Context().Done():
				return
			case <-t.Context().Done():
				return
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url = server.URL + "/?token="
	return f
}

// markup would run, were it anywhere taken for more than text.
const markup = `</html><img src=x onerror="alert(1)">`

// resultAt returns the first seconds of a run in which every name is markup.
func resultAt(t *testing.T, run resulttest.Run, seconds int) *result.Result {
	t.Helper()
	run.Duration, run.Groups = time.Duration(seconds)*time.Second, []string{"home", markup}
	run.Phases = []result.Span{{Name: markup, Until: time.Second}}
	run.Rules = []string{"rtt.p99 < 200ms", fmt.Sprintf("rtt{group=%q}.p99 < 50ms", markup)}
	r := run.Result(t)
	r.Steering = []result.Steering{{At: result.Seconds(time.Second), Group: markup, Network: markup}}
	r.Blame = []result.Blame{{Party: blame.Server, Until: result.Seconds(time.Second), Bots: 1, Text: markup}}
	r.Warnings = []string{markup}
	return r
}

func updateOf(t *testing.T, r *result.Result, bots int) []byte {
	t.Helper()
	var update bytes.Buffer
	groups := []report.GroupState{{Name: "home", Bots: bots}, {Name: markup, Bots: bots, Network: markup}}
	must(t, report.Dashboard{Result: r, Groups: groups, Networks: []string{markup}}.HTML(&update))
	return update.Bytes()
}

func (f *fakeRun) show(b browser, seconds int) {
	b.t.Helper()
	f.updates <- updateOf(b.t, resultAt(b.t, resulttest.New(), seconds), seconds)
	b.comesToShow(".group", fmt.Sprintf("of %d playing", seconds))
}

func updatesLeaveTheReaderAlone(b browser, _ string) {
	f := newFakeRun(b.t)
	b.visit(f.url+"right", 1200, 900)
	f.show(b, 10)
	for _, part := range []string{".group b", ".group .detail", ".shade.purple", ".shade.teal", "#trouble .remarks", "#trouble td", "#steering td"} {
		b.comesToShow(part, markup)
	}
	b.soon("no name has become markup", `!document.querySelector("img")`)

	chart := plot("Round trip")
	b.drag(b.place(chart, 0.2), b.place(chart, 0.6))
	b.click(b.place("[name=bots]", 0.3))
	b.press(kb.End)
	b.press("7")
	b.read(chart, 0.4, "3s to 4s")
	const state = `JSON.stringify([document.activeElement.name, document.activeElement.value, document.querySelector(%q).getBoundingClientRect().top,
		document.querySelector(".timeline .x-axis").textContent, document.querySelector(%q).querySelector("h4").innerText])`
	before := evaluate[string](b, state, chart, tip)
	f.show(b, 20)
	if after := evaluate[string](b, state, chart, tip); after != before {
		b.t.Errorf("an update turned %s into %s", before, after)
	}
	b.soon("the typed count stays, and the other follows the run", `[...document.querySelectorAll("[name=bots]")].map(field => field.value) == "107,20"`)
	b.press(kb.Escape)
	b.read(chart, 0.99, "19s to 20s")

	f.updates <- nil
	b.comesToShow(".notice", "The run is gone")
	f.show(b, 30)
	b.soon("the notice goes when the run is back", `!document.querySelector(".notice, .stale")`)
	f.updates <- nil
	b.comesToShow(".notice", "The run is gone")

	b.visit(f.url+"wrong", 1200, 900)
	b.comesToShow(".notice", "The token in this address is wrong")
}

func liveOnAPhone(b browser, _ string) {
	f := newFakeRun(b.t)
	b.visit(f.url+"right", 360, 800)
	f.show(b, 10)
	b.soon("the live page fits a phone", `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	b.tap(b.place(".stop", 0.5))
	b.soon("Stop asks first, and the safe answer has the focus", `document.activeElement.innerText == "Keep running"`)
	b.tap(b.at("dialog button"))
	b.soon("the question goes", `!document.querySelector("dialog")`)
}

var updates = flag.Int("updates", 400, "how many updates the test of the live page's memory sends")

// A footprint is what a page holds once its garbage is gone.
type footprint struct{ Nodes, Listeners, HeapBytes int64 }

func (b *chromium) await(promise string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: promise, AwaitPromise: new(true), ReturnByValue: new(true)})
	must(b.t, err)
}

func (b *chromium) footprint() footprint {
	b.t.Helper()
	for range 3 { // What one pass frees may let the next free more.
		_, err := chromedp.Call(b.ctx, heapprofiler.CollectGarbage, struct{}{})
		must(b.t, err)
	}
	dom, err := chromedp.Call(b.ctx, memory.GetDOMCounters, struct{}{})
	must(b.t, err)
	heap, err := chromedp.Call(b.ctx, runtime.GetHeapUsage, struct{}{})
	must(b.t, err)
	return footprint{dom.Nodes, dom.JsEventListeners, int64(heap.UsedSize + heap.EmbedderHeapUsedSize + heap.BackingStorageSize)}
}

func TestTheLivePagesMemoryDoesNotGrow(t *testing.T) {
	// A chart and a table come and go, and all else changes.
	var round [][]byte
	for i := range 4 {
		run := resulttest.New()
		run.Metrics = metric.Set{Standard: []metric.ID{metric.BotsStarted, metric.BotsJoined, metric.RTT, metric.Dilation}}
		run.Play = func(b resulttest.Bot) {
			b.Join(0)
			b.Observe(metric.RTT, time.Second, float64(40+10*i))
			if i == 0 {
				b.Observe(metric.Dilation, time.Second, 1)
			}
		}
		r := resultAt(t, run, 3+i)
		r.Steering = r.Steering[:min(i, 1)]
		round = append(round, updateOf(t, r, i))
	}
	f, tab := newFakeRun(t), newChromium(t).(*chromium)
	browser{t, tab}.visit(f.url+"right", 1200, 900)
	after := func(count int) footprint {
		for i := range count / len(round) * len(round) {
			f.updates <- round[i%len(round)]
			tab.await(fmt.Sprintf(`(async () => { while (!document.title.includes(" %ds of")) await new Promise(go => setTimeout(go)) })()`, 3+i%len(round)))
		}
		return tab.footprint()
	}
	warm, late := after(*updates/4), after(*updates*3/4)
	t.Logf("after %d updates %+v, and after %d %+v", *updates/4, warm, *updates, late)
	// To keep one node or listener of each update, or its text, would break these bounds.
	if n := int64(*updates) / 2; late.Nodes > warm.Nodes+n || late.Listeners > warm.Listeners+n/10 || late.HeapBytes > warm.HeapBytes+n*int64(len(round[0]))/2 {
		t.Errorf("the page grew from %+v to %+v", warm, late)
	}
}
