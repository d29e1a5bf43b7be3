//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// callLive sends a request to the API of a run with --live. It returns nil if there is no answer.
func (p *process) callLive(method, path, body string) *http.Response {
	p.t.Helper()
	page, err := url.Parse(p.says(`live at (\S+)\n`))
	if err != nil {
		p.t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(p.t.Context(), method, "http://"+page.Host+"/api/"+path, strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+page.Query().Get("token"))
	response, _ := plainHTTP.Do(request)
	return response
}

// askLive returns the code and the text of the answer, or 0 if there is none.
func (p *process) askLive(method, path, body string) (code int, text []byte) {
	p.t.Helper()
	response := p.callLive(method, path, body)
	if response == nil {
		return 0, nil
	}
	defer response.Body.Close()
	text, _ = io.ReadAll(response.Body)
	return response.StatusCode, text
}

func (p *process) steer(path, body string, want int) {
	p.t.Helper()
	if code, text := p.askLive(http.MethodPost, path, body); code != want {
		p.t.Fatalf("%s %s gives %d %s, want %d", path, body, code, text, want)
	}
}

func (p *process) awaitPlaying(group string, bots int) {
	p.t.Helper()
	p.until(fmt.Sprintf("%s had %d playing", group, bots), func() bool {
		var status struct {
			Groups map[string]struct{ Playing, Joining int }
		}
		_, text := p.askLive(http.MethodGet, "status", "")
		return json.Unmarshal(text, &status) == nil && status.Groups[group].Playing == bots && status.Groups[group].Joining == 0
	})
}

// The server and the programs are loadbots, so they speak the arena's protocol.
const steeredProfile = `
duration: 1h
late_frames_allowed: 100%%
join: {over: 0s, timeout: 1m}
options: {server: [%[1]q, serve, --listen, "{address}"], bots_per_server: 6}
groups:
  cheap: {bots: 1}
  real:
    bots: 1
    driver: exec
    options: {command: [%[1]q, run, --target, "{address}", --bots, "1", --duration, 1h, --no-thresholds]}
`

func TestSteeringCoresAndProgramsOnAStartedServer(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	profile := filepath.Join(t.TempDir(), "steered.yaml")
	must(t, os.WriteFile(profile, fmt.Appendf(nil, steeredProfile, self), 0o666))
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		p := start(t, "run --json --quiet --live :0", profile)
		p.awaitPlaying("real", 1)
		p.steer("groups/real", `{"bots": 2, "network": "fibre"}`, http.StatusOK)
		p.steer("groups/cheap", `{"bots": 4}`, http.StatusOK)
		p.steer("groups/cheap", `{"bots": 5}`, http.StatusBadRequest) // The server has no more seats.
		p.awaitPlaying("real", 2)
		p.awaitPlaying("cheap", 4)
		p.steer("groups/real", `{"bots": 1}`, http.StatusOK)
		p.awaitPlaying("real", 1)
		p.steer("stop", "", http.StatusOK)

		var res struct {
			Partial  bool
			Steering []struct{ Group string }
			Metrics  map[string]figures
		}
		p.wait(exitInvalid).decode(&res)
		if m := res.Metrics; !res.Partial || len(res.Steering) != 3 || m["bots_joined"].Count != 6 || m["bots_failed"].Count+m["bots_dropped"].Count > 0 {
			t.Errorf("after %v, %v bots had joined, %v failed and %v dropped", res.Steering, m["bots_joined"].Count, m["bots_failed"].Count, m["bots_dropped"].Count)
		}
	})
}

func TestALiveRunOnTheVirtualClockIsOnlyWatchedAndStopped(t *testing.T) {
	t.Parallel()
	p := startUnder(t, []string{"env", "LOADBOT_LIVE_TOKEN=chosen"}, "run --clock virtual --bots 12 --duration 100h --no-thresholds --live :0")
	p.says(`live at http://127\.0\.0\.1:\d+/\?token=chosen\n`)
	p.awaitPlaying("default", 12)
	p.steer("groups/default", `{"bots": 2}`, http.StatusConflict)
	p.steer("stop", "", http.StatusOK)
	p.wait(exitInvalid).says("the run was stopped after")

	start(t, "run --live :0 --seeds 2").wait(exitBadInput).says("--live is for a single run")
	start(t, "run --live storm").wait(exitBadInput).says("--live: .* has no port")
}

// BenchmarkLive compares a run that has checkpoints, an open page and a script that polls with one
// that has none. The two run at once, so that what else the machine does weighs on both.
func BenchmarkLive(b *testing.B) {
	const run = "run --json --quiet --bots 360 --duration 30s --no-thresholds --set late_frames_allowed=100%"
	var cpu, late [2]float64
	for b.Loop() {
		runs := [2]*process{start(b, run), start(b, run, "--live :0 --out out")}
		watched := runs[1]
		page := watched.callLive(http.MethodGet, "page", "")
		go func() {
			defer page.Body.Close()
			_, _ = io.Copy(io.Discard, page.Body)
		}()
		for code := http.StatusOK; code == http.StatusOK; time.Sleep(time.Second) {
			code, _ = watched.askLive(http.MethodGet, "status", "")
		}
		for i, p := range runs {
			var res struct {
				Cost struct {
					CPUSeconds float64 `json:"cpu_seconds"`
				}
				Metrics map[string]struct{ Ratio float64 }
			}
			p.wait(0, exitInvalid).decode(&res)
			cpu[i], late[i] = cpu[i]+res.Cost.CPUSeconds, late[i]+100*res.Metrics["frames_late"].Ratio
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu[1]/cpu[0], "cpu-ratio")
	b.ReportMetric(late[0]/float64(b.N), "%late-plain")
	b.ReportMetric(late[1]/float64(b.N), "%late-live")
}
