package live

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func listen(t *testing.T, pages Pages) *Endpoint {
	t.Helper()
	server, err := Listen("127.0.0.1:0", pages)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

func scrape(t *testing.T, m *Metrics) string {
	t.Helper()
	_, body := get(t, listen(t, Pages{Metrics: m}).URL(MetricsPath))
	return body
}

// tally counts the calls that reach it.
type tally int

func (c *tally) Observe(metric.ID, time.Duration, float64) { *c++ }
func (c *tally) Count(metric.ID, time.Duration, int)       { *c++ }
func (c *tally) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	c.Observe(id, at, value)
}

func (c *tally) CountCause(metric.ID, time.Duration, string, int) { *c++ }

func TestSamplesAppearInBaseUnits(t *testing.T) {
	m := NewMetrics()
	m.Declare(metric.Set{
		Standard: []metric.ID{metric.RTT, metric.Dilation, metric.Shots, metric.Corrections, metric.BotsFailed},
		Custom:   []metric.Definition{{Name: "hooks", Kind: metric.Counter}},
	})
	m.Gauge("players", "players in matches", func() float64 { return 12 })
	var next tally
	home, alsoHome, train := m.Tee(&next, "home"), m.Tee(&next, "home"), m.Tee(&next, "tr\"ain")
	home.Observe(metric.RTT, 0, 40)
	alsoHome.Observe(metric.RTT, 0, 60)
	home.Observe(metric.Dilation, 0, 5)
	home.Observe(metric.TickTime, 0, 1)
	train.Count(metric.Shots, 0, 3)
	train.Count(metric.Custom(0), 0, 4)
	train.Count(metric.Custom(9), 0, 4)
	home.CountCause(metric.Corrections, 0, metric.CauseCollision, 2)
	home.CountCause(metric.BotsFailed, 0, "full\xff\n", 1)

	page := scrape(t, m)
	for _, line := range []string{
		`loadbot_rtt_seconds_sum{group="home"} 0.1`,
		`loadbot_rtt_seconds_bucket{group="home",le="0.05"} 1`,
		`loadbot_rtt_seconds_count{group="home"} 2`,
		`loadbot_dilation_ratio_sum{group="home"} 0.05`,
		`loadbot_shots_total{group="home"} 0`,
		`loadbot_shots_total{group="tr\"ain"} 3`,
		`loadbot_hooks_total{group="tr\"ain"} 4`,
		`loadbot_corrections_total{cause="collision",group="home"} 2`,
		`loadbot_corrections_total{cause="unexplained",group="home"} 0`,
		"loadbot_bots_failed_total{cause=\"full\uFFFD\\n\",group=\"home\"} 1",
		`loadbot_players 12`,
	} {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("missing: %s", line)
		}
	}
	if strings.Contains(page, "tick_time") {
		t.Error("a metric that was not declared is shown")
	}
	if next != 9 {
		t.Errorf("%d of 9 samples were passed on", next)
	}
}

func TestCausesAreBounded(t *testing.T) {
	m := NewMetrics()
	m.Declare(metric.Set{Standard: []metric.ID{metric.BotsFailed}})
	recorder := m.Tee(metric.Discard{}, "g")
	for i := range 1000 {
		recorder.CountCause(metric.BotsFailed, 0, fmt.Sprint("refusal ", i), 1)
	}
	page := scrape(t, m)
	if n := strings.Count(page, "loadbot_bots_failed_total{"); n != maxCauses+1 {
		t.Errorf("%d series, want %d", n, maxCauses+1)
	}
	// One of the series is the empty cause, which starts the counter at 0.
	if want := fmt.Sprintf(`{cause="other",group="g"} %d`, 1000-(maxCauses-1)); !strings.Contains(page, want) {
		t.Errorf("missing: %s", want)
	}
}

func TestRecordingAllocatesNothing(t *testing.T) {
	m := NewMetrics()
	m.Declare(metric.Set{Standard: []metric.ID{metric.RTT, metric.Corrections}})
	recorder := m.Tee(metric.Discard{}, "g")
	n := testing.AllocsPerRun(100, func() {
		recorder.Observe(metric.RTT, 0, 40)
		recorder.CountCause(metric.Corrections, 0, metric.CauseRespawn, 1)
	})
	if n != 0 {
		t.Errorf("recording allocates %v times", n)
	}
}

func TestPromtoolAcceptsTheWholeCatalogue(t *testing.T) {
	promtool := testenv.Program(t, "promtool")
	var all metric.Set
	for id := range metric.Standard() {
		all.Standard = append(all.Standard, metric.ID(id))
	}
	m := NewMetrics()
	m.Declare(all)
	recorder := m.Tee(metric.Discard{}, "default")
	for _, id := range all.Standard {
		recorder.Observe(id, 0, 1)
	}
	page := scrape(t, m)
	if n := strings.Count(page, "# TYPE loadbot_"); n != len(all.Standard) {
		t.Errorf("%d of %d metrics are shown", n, len(all.Standard))
	}
	check := exec.Command(promtool, "check", "metrics")
	check.Stdin = strings.NewReader(page)
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func TestOnlyTheChosenPagesAreServed(t *testing.T) {
	for _, pages := range []Pages{{Metrics: NewMetrics()}, {Pprof: true}, {Metrics: NewMetrics(), Pprof: true}} {
		server := listen(t, pages)
		for path, want := range map[string]bool{"/": true, MetricsPath: pages.Metrics != nil, PprofPath + "heap": pages.Pprof} {
			if status, _ := get(t, server.URL(path)); (status == http.StatusOK) != want {
				t.Errorf("%+v: %s answers %d", pages, path, status)
			}
		}
	}
}

func TestAddressIsLoopbackUnlessAHostIsGiven(t *testing.T) {
	for text, want := range map[string]string{
		"9090": "127.0.0.1:9090", ":9090": "127.0.0.1:9090", ":0": "127.0.0.1:0",
		"0.0.0.0:9090": "0.0.0.0:9090", "[::]:9090": "[::]:9090", "localhost:1": "localhost:1",
		"": "", "localhost": "", "::1": "", ":65536": "", ":-1": "", "host:": "", "http://localhost:9090": "",
	} {
		if got, err := Address(text); got != want || (err == nil) != (want != "") {
			t.Errorf("Address(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"9090", ":0", "[::1]:80", "[]:1", "a:b:c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		address, err := Address(text)
		if err != nil {
			return
		}
		if host, _, err := net.SplitHostPort(address); err != nil || host == "" {
			t.Errorf("Address(%q) = %q, which names no host", text, address)
		}
	})
}
