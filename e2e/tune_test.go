//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// These hold only the keys that scripts are promised.
type (
	sweepDocument struct {
		Format     int
		Candidates []struct {
			Settings     map[string]any
			Figures      map[string]struct{ Mean, Low, High float64 }
			Pass, Pareto bool
		}
		Recommended map[string]any
		Partial     bool
	}
	comparisonDocument struct {
		Format  int
		Verdict string
		Changes []struct {
			Figure     string
			Old, New   float64
			Regression bool
		}
	}
	capacityDocument struct {
		Format    int
		MaxBots   int    `json:"max_bots"`
		LimitedBy string `json:"limited_by"`
		Steps     []struct {
			Bots    int
			Verdict string
			Reasons []string
		}
	}
)

const shortStorm = "storm --duration 6s --seeds 3"

func (p *process) fileText(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.cmd.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func TestTuneRecommendsAndSaves(t *testing.T) {
	t.Parallel()
	p := start(t, "tune", shortStorm, "--vary client.min_buffer=1,8 --threshold input_queue_delay.mean<90ms --json --out o").wait(0)
	var s sweepDocument
	p.decode(&s)
	if s.Format != 1 || len(s.Candidates) != 2 || s.Recommended["client.min_buffer"] != 1.0 {
		t.Fatalf("got %+v", s)
	}
	shallow, deep := s.Candidates[0], s.Candidates[1]
	delay := deep.Figures["input_queue_delay.mean"]
	if !shallow.Pass || !shallow.Pareto || deep.Pass || deep.Settings["client.min_buffer"] != 8.0 || delay.Low >= delay.Mean || delay.Mean >= delay.High {
		t.Errorf("got %+v", s.Candidates)
	}
	if p.fileText("o/tune.json") != p.stdout.String() || strings.Count(p.fileText("o/tune.csv"), "\n") != 3 ||
		!strings.Contains(p.fileText("o/tune.md"), "    client:\n      min_buffer: 1\n") {
		t.Error("the saved files do not hold the sweep")
	}
}

func TestTuneShowsTheNearestMiss(t *testing.T) {
	t.Parallel()
	start(t, "tune", shortStorm, "--vary client.min_buffer=8,1 --threshold input_queue_delay.mean<1ms").
		wait(exitFail).says("nearest miss: client.min_buffer=1")
}

func TestTuneRefusesGroupSizesThatATotalWouldScale(t *testing.T) {
	t.Parallel()
	const sweep = "tune ci --duration 2s --set warmup=0 --seeds 2 --no-thresholds --vary groups.home.bots=2,20"
	start(t, sweep, "--bots 6").wait(2).says("groups.home.bots=2 would run as .*leave out --bots")
	start(t, sweep).wait(0)
}

func TestCompareGatesPooledRuns(t *testing.T) {
	t.Parallel()
	pool := func(flags string) string {
		return filepath.Join(start(t, "run", shortStorm, "--out o", flags).wait(0).cmd.Dir, "o")
	}
	old, deeper := pool(""), pool("--set client.min_buffer=8")
	start(t, "compare", old, old).wait(0)
	start(t, "compare --tolerance 500%", old, deeper).wait(0).says(`client.min_buffer +1 +8`)

	var c comparisonDocument
	start(t, "compare --json", old, deeper).wait(exitFail).decode(&c)
	caught := false
	for _, change := range c.Changes {
		caught = caught || change.Figure == "input_queue_delay.mean" && change.Regression && change.New >= 1.5*change.Old
	}
	if c.Format != 1 || c.Verdict != "fail" || !caught {
		t.Errorf("got %+v", c)
	}
}

func TestCapacityFindsAFullServer(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--set server.max_players=5")
		var c capacityDocument
		// Any rule replaces the usual one, which a busy machine could break.
		start(t, "capacity --json --bots 5 --max-bots 6 --duration 1s --threshold bots_failed.count==0 --threshold ticks_missing.count>=0 --target", s.address, unhurried).wait(0).decode(&c)
		if last := c.Steps[len(c.Steps)-1]; c.Format != 1 || c.MaxBots != 5 || last.Bots != 6 || !strings.Contains(strings.Join(last.Reasons, " "), "bots_failed") {
			t.Errorf("got %+v", c)
		}
	})
}

func TestCapacityScalesTheGroupsAndSaysWhatLimitedIt(t *testing.T) {
	t.Parallel()
	const search = "capacity ci --json --no-thresholds --duration 1500ms --set warmup=0 --bots 4 --threshold bots_joined{group=home}.count<=5"
	var c capacityDocument
	// Half of the bots are at home, so 11 have 5 there and 12 have 6.
	start(t, search).wait(0).decode(&c)
	if c.MaxBots != 11 || c.LimitedBy != "thresholds" {
		t.Errorf("got %+v", c)
	}
	start(t, search, "--max-bots 7").wait(0).decode(&c)
	if c.MaxBots != 7 || c.LimitedBy != "max_bots" {
		t.Errorf("with --max-bots: got %+v", c)
	}
	start(t, search, "--threshold rtt.mean<1ms").wait(exitFail).decode(&c)
	if c.MaxBots != 0 {
		t.Errorf("with a rule that always breaks: got %+v", c)
	}
}

func TestCapacityJudgesOverrunsUnlessGivenRules(t *testing.T) {
	t.Parallel()
	const search = "capacity --json --max-bots 1 --duration 300ms --set join.over=0 --set behaviour.process=false"
	for flags, want := range map[string]bool{
		"": true, "default": true, "--set thresholds=[]": true, "--threshold rtt.count>=0": false,
		"--set thresholds=rtt.count>=0": false, "--set thresholds=[rtt.count>=0]": false,
	} {
		if got := strings.Contains(start(t, search, flags).wait(0, exitInvalid, exitFail).stdout.String(), "tick_overruns.ratio < 1%"); got != want {
			t.Errorf("with the flags %q, the usual rule is used: %t", flags, got)
		}
	}
}

func TestTuneCompareAndCapacityRefuseBadInput(t *testing.T) {
	t.Parallel()
	const tune = "tune storm --vary client.min_buffer=1,2 "
	for args, want := range map[string]string{
		"tune storm":                                         "--vary client",
		"tune storm --vary client.bufer_decay=1":             `did you mean "buffer_decay"`,
		"tune storm --vary client.window=1..60 --seeds 2000": "100,000 runs",
		tune + "--vary client.max_buffer=8,1":                "with client.min_buffer=2, client.max_buffer=1",
		tune + "--minimize tick_time.p99":                    "use --clock real",
		tune + "--out /dev/null/o":                           "name another folder",
		"compare a":                                          "name two results",
		"compare a.json b.json":                              "(?s)a.json.*b.json",
		"compare - -":                                        "only one of the two",
		"compare a b --tolerance 10":                         "write 10%",
		"compare a b --tolerance -1%":                        "negative",
		"capacity ramp --duration 10s":                       "bots join until 50s",
		"capacity --max-bots 200001":                         "200,000",
		"capacity --figure rt.p99":                           `did you mean "rtt"`,
	} {
		start(t, args).wait(2).says(want)
	}
}
