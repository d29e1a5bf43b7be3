package cost

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// While 200 bots play, 1,000 log in and queue at the same instant. They leave as
// soon as they have joined, so that the load is their setup and not their play.
const rushProfile = `duration: 12s
setup:
  - {name: login, url: "%[1]s/login/{bot}", json: {user: "u{bot}"}, save: {token: token}}
  - {name: match, url: "%[1]s/match/{bot}", headers: {Authorization: "Bearer {saved.token}"}, save: {ticket: token}}
groups:
  playing: {bots: 200}
  rush: {bots: 1000, join: {after: 7s, over: 0}, stay: 1ms, behaviour: idle}
phases:
  before: {from: 2s, until: 7s}
  during: {from: 7s}
`

// BenchmarkSetupRush gives the time until the last of the rush is set up, and how
// late the playing bots are meanwhile, against the time before.
func BenchmarkSetupRush(b *testing.B) {
	means(b, func() map[string]float64 {
		var mu sync.Mutex
		var first, last time.Time
		mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var bot int
			if _, err := fmt.Sscanf(r.URL.Path[len("/login"):], "/%d", &bot); err == nil && bot >= 200 {
				mu.Lock()
				last = time.Now()
				if first.IsZero() {
					first = last
				}
				mu.Unlock()
			}
			fmt.Fprintf(w, `{"token": "t%0200d"}`, bot)
		}))
		defer mock.Close()

		self, err := os.Executable()
		check(b, err)
		cmd := exec.CommandContext(b.Context(), self, "run", "-", "--json", "--quiet")
		cmd.Stdin, cmd.Stderr = strings.NewReader(fmt.Sprintf(rushProfile, mock.URL)), os.Stderr
		out, runErr := cmd.Output()
		results, err := resultfile.Decode(bytes.NewReader(out), "the run's output")
		check(b, err)
		if runErr != nil {
			b.Fatalf("the run did not pass: %v", results[0].Reasons)
		}
		figure := func(text string) float64 {
			value, err := rule.Value(results[0], text)
			check(b, err)
			return value
		}
		mu.Lock()
		defer mu.Unlock()
		during := figure("bot_lateness{group=playing,phase=during}.p99")
		return map[string]float64{
			"s/1000-setups": last.Sub(first).Seconds(), "ms-late-p99": during,
			"×late-before": during / figure("bot_lateness{group=playing,phase=before}.p99"),
			"%frames-late": 100 * figure("frames_late{group=playing,phase=during}.ratio"),
		}
	})
}
