//go:build long

package watch

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// In these pages, each @ is 0 at first and then 7, and a line that begins with + is absent at first.
const (
	textPage = `# HELP mobs Mobs, with a \\ and a \n.
# TYPE mobs gauge
mobs{type="cow",world="a"} 5@
# TYPE mobs gauge
mobs{type="pig",world="a",} 3e2` + " " + `
mobs { type = "a \"b\", {c} \\ # d" , world="b" }	-@.5

#a comment
untyped:level @
twice 1@
twice 99
+# TYPE kicks_total counter
+kicks_total{why="idle"} 3
+kicks_total{why="cheat"} @
# TYPE gc_seconds summary
gc_seconds{quantile="0.5"} 0.00@
gc_seconds_count 1@
gc_seconds_sum 2.@25
# TYPE frame_seconds histogram
frame_seconds_bucket{room="1",le="0.01"} @00
frame_seconds_bucket{room="1",le="0.05"} @0@
frame_seconds_bucket{room="1",le="+Inf"} @0@
frame_seconds_sum{room="1"} @.1
frame_seconds_count{room="1"} @0@
+frame_seconds_bucket{room="2",le="+Inf"} 20
+frame_seconds_bucket{room="2",le="0.05"} 20
+frame_seconds_bucket{room="2",le="0.01"} 10
+frame_seconds_sum{room="2"} 0.5
+frame_seconds_count{room="2"} 20
`
	openMetricsPage = `# TYPE build info
build_info{version="1"} 1
# TYPE odd unknown
odd @
# TYPE door stateset
door{door="open"} 1
# TYPE queue gaugehistogram
queue_bucket{le="+Inf"} 4@
queue_gcount 4@
# TYPE shots counter
shots_total 1@.5 # {trace_id="x"} 1.0
shots_created 1.7e9
# TYPE wait_seconds histogram
# UNIT wait_seconds seconds
wait_seconds_bucket{le="1.0"} @ # {trace_id="y"} 0.5 1.7e9
wait_seconds_bucket{le="+Inf"} @
wait_seconds_count @
wait_seconds_sum @
# EOF
`
)

// agreements holds our figure of each selector, and Prometheus's query for the same. In
// that, Δ(…) is how much the sum of some series has risen.
var agreements = []struct{ page, selector, stat, query string }{
	{"text", `mobs{type="cow"}`, "last", ""},
	{"text", `mobs{type="a \"b\", {c} \\ # d"}`, "last", ""},
	{"text", `sum(mobs{world="a"})`, "last", ""},
	{"text", "sum(mobs)", "last", ""},
	{"text", "sum(dragons) or vector(0)", "last", ""},
	{"text", "untyped:level", "last", ""},
	{"text", "twice", "last", ""},
	{"text", `gc_seconds{quantile="0.5"}`, "last", `1000 * gc_seconds{quantile="0.5"}`},
	{"text", "gc_seconds_sum", "count", "Δ(gc_seconds_sum)"},
	{"text", `kicks_total{why="idle"}`, "count", `Δ(kicks_total{why="idle"})`},
	{"text", "sum(kicks_total)", "count", "Δ(kicks_total)"},
	{"text", "sum(frame_seconds)", "count", "Δ(frame_seconds_count)"},
	{"text", "sum(frame_seconds)", "mean", "1000 * Δ(frame_seconds_sum) / Δ(frame_seconds_count)"},
	// At the top of a bucket, Prometheus has nothing to interpolate.
	{"text", `frame_seconds{room="1"}`, "p99", `1000 * histogram_quantile(700/707, frame_seconds_bucket{room="1"})`},
	{"openmetrics", "build_info", "last", ""},
	{"openmetrics", "odd", "last", ""},
	{"openmetrics", `door{door="open"}`, "last", ""},
	{"openmetrics", "queue_gcount", "last", ""},
	{"openmetrics", "shots_total", "count", "Δ(shots_total)"},
	{"openmetrics", "wait_seconds", "p50", "1000 * histogram_quantile(1, wait_seconds_bucket)"},
}

func TestPrometheusAgrees(t *testing.T) {
	var stage atomic.Int64
	server := servePages(t, &stage)
	prometheus := startPrometheus(t, server.Listener.Addr().String())
	prometheus.awaitStage(0)
	before := time.Now()

	for _, c := range agreements {
		t.Run(c.selector+"."+c.stat, func(t *testing.T) {
			// This server goes through the same two pages, one for each reading.
			text := map[string]string{"text": textPage, "openmetrics": openMetricsPage}[c.page]
			s, err := scraper(t, serve(t, staged(text, 0), staged(text, 0), staged(text, 7)), c.selector)
			if err != nil {
				t.Fatal(err)
			}
			ours, err := rule.Value(read(t, s, 2), "a."+c.stat)

			stage.Store(7)
			prometheus.awaitStage(7)
			theirs := prometheus.ask(withRises(cmp.Or(c.query, c.selector), before))
			if err != nil || !theirs.Exists() || math.Abs(ours-theirs.Float()) > 0.001 {
				t.Errorf("we have %v (%v), and Prometheus has %q", ours, err, theirs)
			}
		})
	}
}

func staged(text string, stage int64) string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(text, "@", fmt.Sprint(stage))) {
		if rest, late := strings.CutPrefix(line, "+"); !late || stage > 0 {
			lines = append(lines, rest)
		}
	}
	return fmt.Sprintf("stage %d\n", stage) + strings.Join(lines, "")
}

func withRises(query string, since time.Time) string {
	for strings.Contains(query, "Δ(") {
		head, rest, _ := strings.Cut(query, "Δ(")
		series, tail, _ := strings.Cut(rest, ")")
		query = fmt.Sprintf("%s(sum(%s) - (sum(%[2]s @ %.3f) or vector(0)))%s", head, series, float64(since.UnixMilli())/1000, tail)
	}
	return query
}

func servePages(t *testing.T, stage *atomic.Int64) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/text/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, staged(textPage, stage.Load())) })
	mux.HandleFunc("/openmetrics/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/openmetrics-text; version=1.0.0")
		fmt.Fprint(w, staged(openMetricsPage, stage.Load()))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

type prometheus struct {
	*testing.T
	address string
	output  child.Tail
}

func startPrometheus(t *testing.T, target string) *prometheus {
	t.Helper()
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()
	config := fmt.Sprintf(`global: {scrape_interval: 1s}
scrape_configs:
  - {job_name: text, metrics_path: /text, static_configs: [targets: [%q]]}
  - {job_name: openmetrics, metrics_path: /openmetrics, static_configs: [targets: [%[1]q]]}
`, target)
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &prometheus{T: t, address: free.Addr().String()}
	free.Close()
	cmd := exec.Command(program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+p.address)
	cmd.Dir, cmd.Stderr = dir, &p.output
	process, err := child.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	return p
}

func (p *prometheus) ask(query string) gjson.Result {
	reply, _ := get(p.Context(), "http://"+p.address+"/api/v1/query?query="+url.QueryEscape(query), time.Minute)
	return gjson.GetBytes(reply, "data.result.0.value.1")
}

// awaitStage waits until both pages have been scraped at this stage.
func (p *prometheus) awaitStage(stage int) {
	for deadline := time.Now().Add(time.Minute); p.ask(fmt.Sprintf("count(stage == %d)", stage)).Int() != 2; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("Prometheus has not scraped both pages: %s", strings.Join(p.output.Lines(10), "\n"))
		}
	}
}
