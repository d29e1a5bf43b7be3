package dashboard_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

const (
	change   = "POST /api/groups/default"
	shortRun = "bots: 2\nduration: 3s\nnetwork: lan\n"
)

func expectUnharmed(t *testing.T, res *result.Result) {
	t.Helper()
	if res.Verdict != result.Pass || res.Partial || res.Steering != nil || res.Ratio(metric.FramesLate) > 0 {
		t.Errorf("the run ends in %s for %v, with the steering %v and %v of its frames late", res.Verdict, res.Reasons, res.Steering, res.Ratio(metric.FramesLate))
	}
}

func TestWatchingSteeringAndStoppingARun(t *testing.T) {
	const profile = "duration: 1m\nnetwork: lan\ngroups: {a-b: {bots: 2}, c: {bots: 1}}\nthresholds: [rtt.p90 < 100ms]\nnetworks: {far: {rtt: 300ms}}"
	var pages []string
	res, closing := rig{profile: profile}.play(t, func(r *rig) {
		if want := "http://127.0.0.1:8089/?token=t0ken%2B%2F%3D"; r.url != want {
			t.Errorf("the address is %s, want %s", r.url, want)
		}
		var reading sync.WaitGroup
		defer reading.Wait()
		reading.Go(func() { r.readPages(func(html string) { pages = append(pages, html) }) })
		time.Sleep(3500 * time.Millisecond)
		if s := r.status(); s.Elapsed != 3.5 || s.Groups["a-b"].Playing != 2 || !s.Thresholds[0].Pass || s.Metrics["rtt"].Mean > 30 {
			t.Errorf("at first, the status is %+v", s)
		}
		r.expect(http.StatusOK, `"bots": 4`, "POST /api/groups/a-b", `{"bots": 4, "network": "far"}`)
		r.expect(http.StatusOK, `80ms`, "POST /api/groups/c", `{"network": {"base": "far", "rtt": "80ms"}}`)
		time.Sleep(5 * time.Second)
		if s := r.status(); s.Groups["a-b"].Playing != 4 || s.Groups["a-b"].Network != "far" || s.Thresholds[0].Pass || s.Metrics["rtt"].Mean < 200 {
			t.Errorf("after the change, the status is %+v", s)
		}
		r.expect(http.StatusOK, "", "POST /api/stop", "")
	})
	if res.Verdict != result.Fail || !res.Partial || len(res.Steering) != 2 || res.Steering[0].String() != "a-b: 4 bots, on far" {
		t.Errorf("the run ends in %s (partial: %t), with the steering %v", res.Verdict, res.Partial, res.Steering)
	}
	if len(pages) < 8 || !strings.Contains(pages[len(pages)-1], "was steered") || strings.Contains(pages[len(pages)-2], "was steered") || closing > time.Second {
		t.Errorf("%d pages came, of which only the last must be the report, and the server took %v to close", len(pages), closing)
	}
}

func TestNobodyElseWatchesOrSteers(t *testing.T) {
	res, _ := rig{profile: shortRun}.play(t, func(r *rig) {
		time.Sleep(time.Second)
		for _, line := range []string{"GET /api/status", "GET /api/page", change, "POST /api/stop", "OPTIONS /api/stop", "GET /api/nothing"} {
			refused := func(code int, part string, headers ...string) {
				t.Helper()
				r.expect(code, part, line+"?token="+token, `{"bots": 1}`, headers...)
			}
			for _, value := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token[1:], "Bearer " + token + "x", "Basic " + token, token} {
				refused(http.StatusUnauthorized, "token", "Authorization", value)
			}
			for _, origin := range []string{"http://game.example", "null", "http://127.0.0.1:8090", "http://127.0.0.1:8089.game.example"} {
				refused(http.StatusForbidden, "another origin", "Origin", origin)
			}
			refused(http.StatusForbidden, "another origin", "Sec-Fetch-Site", "same-site")
			for _, host := range []string{"game.example:8089", "localhost.game.example", "127.0.0.1.game.example", "192.0.2.1:8089"} {
				refused(http.StatusForbidden, "that name", "Host", host, "Origin", "http://"+host)
			}
		}
		r.expect(http.StatusForbidden, "that name", "GET /", "", "Host", "game.example")
		r.expect(http.StatusMethodNotAllowed, "", "GET /api/stop", "")
		if page := r.expect(http.StatusOK, "<html", "GET /", "", "Authorization", ""); strings.Contains(page, token) {
			t.Error("the page gives the token away")
		}
		for _, host := range []string{"localhost:9000", "[::1]:8089"} {
			r.expect(http.StatusOK, "elapsed", "GET /api/status", "", "Host", host, "Origin", "http://"+host, "Sec-Fetch-Site", "same-origin")
		}
	})
	expectUnharmed(t, res)
}

func TestOffLoopbackItGoesByItsAddressesAndTheNameThatWasGiven(t *testing.T) {
	rig{profile: shortRun, listen: "192.0.2.1:8089", host: "Rig.example"}.play(t, func(r *rig) {
		for host, code := range map[string]int{"rig.example:8089": http.StatusOK, "198.51.100.7:80": http.StatusOK, "game.example:8089": http.StatusForbidden} {
			r.expect(code, "", "GET /api/status", "", "Host", host)
		}
	})
}

func TestBadBodiesAreRefused(t *testing.T) {
	res, _ := rig{profile: shortRun}.play(t, func(r *rig) {
		time.Sleep(time.Second)
		for body, want := range map[string]string{
			``: "JSON object", `{}`: "JSON object", `null`: "JSON object", `[3]`: "JSON object", `bots=3`: "JSON object", `{"bots": 3} {}`: "JSON object",
			`{"bots": "3"}`: "whole number", `{"bots": 2.5}`: "whole number", `{"bots": null}`: "whole number", `{"bots": 1e99}`: "whole number",
			`{"bots": -1}`: "fewer than 0", `{"bots": 9223372036854775807}`: "at most 200,000", `{"bot": 3}`: "did you mean",
			`{"network": 4}`: "expected a name", `{"network": ""}`: "empty", `{"network": {"loss": "200%"}}`: "loss",
			`{"bots": 3, "network": "4k"}`: "unknown network", `{"bots": -1, "network": "4g"}`: "fewer than 0",
		} {
			r.expect(http.StatusBadRequest, want, change, body)
		}
		r.expect(http.StatusRequestEntityTooLarge, "16KiB", change, `{"bots": 3}`+strings.Repeat(" ", 20_000))
		r.expect(http.StatusNotFound, "did you mean", "POST /api/groups/defualt", `{"bots": 3}`)
	})
	expectUnharmed(t, res)
}

func TestANetworkThatIsSentReadsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DELAY", "7ms")
	for _, name := range []string{"rig.sh", "rig"} {
		if err := os.WriteFile(name, []byte("tc qdisc add dev lo root netem delay 7ms\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	whole, err := filepath.Abs("rig.sh")
	if err != nil {
		t.Fatal(err)
	}
	res, _ := rig{profile: shortRun + "networks: {own: rig.sh}"}.play(t, func(r *rig) {
		// The answer is the same for a file that is not there.
		for _, file := range []string{"rig.sh", "./rig", whole, "missing.sh"} {
			for _, form := range []string{`%s`, `{"recording": %s}`, `{"base": %s}`, `{"base": "own", "recording": %s}`} {
				r.expect(http.StatusBadRequest, "a file or a script cannot be used here", change, fmt.Sprintf(`{"network": `+form+`}`, strconv.Quote(file)))
			}
		}
		for spec, want := range map[string]string{
			"rig": "unknown network", "{rtt: '${DELAY}'}": "${DELAY}", "netem delay $DELAY": "$DELAY",
			"tc qdisc add dev lo root netem delay 1ms; sleep 1; tc qdisc del dev lo root": "a file or a script",
		} {
			r.expect(http.StatusBadRequest, want, change, fmt.Sprintf(`{"network": %q}`, spec))
		}
		r.expect(http.StatusOK, "", change, `{"network": "own"}`)
		r.expect(http.StatusOK, "", change, `{"network": "netem delay 20ms loss 1%"}`)
	})
	if len(res.Steering) != 2 {
		t.Errorf("the steering is %v", res.Steering)
	}
}

func TestNoAnswerHasASecret(t *testing.T) {
	const password = "correct-horse-7"
	file := filepath.Join(t.TempDir(), "users.csv")
	if err := os.WriteFile(file, []byte("user,password\nalfred,"+password+"\nbertha,staple-battery\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	rig{profile: shortRun + "data: " + strconv.Quote(file)}.play(t, func(r *rig) {
		time.Sleep(2 * time.Second)
		said.WriteString(r.expect(http.StatusBadRequest, "has 2 rows", change, `{"bots": 3}`))
		said.WriteString(r.expect(http.StatusBadRequest, "unknown network", change, `{"network": "`+password+`"}`))
		said.WriteString(r.expect(http.StatusOK, "", "GET /api/status", ""))
		r.readPages(func(html string) { said.WriteString(html) })
	})
	for _, secret := range []string{password, token} {
		if strings.Contains(said.String(), secret) {
			t.Errorf("an answer has %s", secret)
		}
	}
}

func TestClientsThatStallHoldUpNeitherTheBotsNorOthersNorTheEnd(t *testing.T) {
	const headers = " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + token + "\r\n"
	res, closing := rig{profile: "bots: 2\nduration: 5s\n"}.play(t, func(r *rig) {
		for _, sent := range []string{"", "GET /api/st", "GET /api/page" + headers + "\r\n", change + headers + "Content-Length: 20\r\n\r\n{"} {
			conn, err := r.listener.Dial(r.t.Context())
			if err == nil {
				_, err = conn.Write([]byte(sent))
			}
			if err != nil {
				r.t.Fatal(err)
			}
			r.t.Cleanup(func() { conn.Close() })
		}
		pages := 0
		r.readPages(func(string) { pages++ })
		if pages < 5 {
			t.Errorf("a sound reader got only %d pages", pages)
		}
	})
	expectUnharmed(t, res)
	if closing > 3*time.Second {
		t.Errorf("the server took %v to close", closing)
	}
}

func TestAConnectionThatABrowserOpenedInAdvanceDoesNotDelayTheEnd(t *testing.T) {
	_, closing := rig{profile: "bots: 1\nduration: 1s\n"}.play(t, func(r *rig) {
		conn, err := r.listener.Dial(r.t.Context())
		if err != nil {
			t.Fatal(err)
		}
		r.t.Cleanup(func() { conn.Close() })
	})
	if closing > 100*time.Millisecond {
		t.Errorf("the server took %v to close", closing)
	}
}

func TestAShardIsOnlyWatchedAndStopped(t *testing.T) {
	res, _ := rig{profile: "bots: 24\nduration: 1m\n", shard: result.Shard{Count: 2}}.play(t, func(r *rig) {
		time.Sleep(2 * time.Second)
		r.expect(http.StatusConflict, "a shard cannot be steered", change, `{"bots": 3}`)
		if playing := r.status().Groups["default"].Playing; playing != 12 {
			t.Errorf("%d are playing, want the shard's 12", playing)
		}
		r.expect(http.StatusOK, "", "POST /api/stop", "")
	})
	if res.Verdict != result.Invalid || !res.Partial {
		t.Errorf("the shard ends in %s (partial: %t)", res.Verdict, res.Partial)
	}
}
