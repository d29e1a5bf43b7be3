//go:build long && linux

package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

var (
	scenarios = flag.Uint64("scenarios", 300, "how many to generate")
	onlyForm  = flag.String("form", "", "play only those whose bots are cores, functions or programs")
	onlyText  = flag.String("text", "", "play only those whose description has this text")
)

func TestPlantedFaultsGetTheirVerdictAndBlame(t *testing.T) {
	for seed := range *scenarios {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			s := generate(seed)
			if *onlyForm != "" && s.form != form(*onlyForm) || !strings.Contains(s.String(), *onlyText) {
				return
			}
			res := s.play(t, seed)
			if wrong := s.check(res); len(wrong) > 0 {
				t.Errorf("%s\n%s\n%s: %q\nblame %+v", strings.Join(wrong, "; "), s, res.Verdict, res.Reasons, res.Blame)
			}
		})
	}
}

// These games wait for lost packets so often that their servers never keep a cadence.
func TestAFreezeIsFoundAmongWaits(t *testing.T) {
	for _, seed := range []uint64{40523, 87646, 94176, 128707, 147547} {
		s := generate(seed)
		if s.style != relayed || s.lossPercent == 0 || len(s.plants) == 0 {
			t.Fatalf("seed %d now gives another game, so find new seeds: %s", seed, s)
		}
		if res := s.play(t, seed); res.Verdict != result.Fail {
			t.Errorf("%s: %s", res.Verdict, s)
		}
	}
}

func TestALockstepGameIsSeldomBlamedForItsLinksLosses(t *testing.T) {
	const games = 100
	verdicts, unexplained := map[result.Verdict]int{}, 0
	for seed, played := uint64(0), 0; played < games; seed++ {
		if s := generate(seed); s.style == relayed && s.lossPercent > 0 && len(s.plants) == 0 {
			played, s.length = played+1, time.Minute
			res := s.play(t, seed)
			verdicts[res.Verdict]++
			if res.Verdict == result.Fail && !strings.Contains(fmt.Sprint(res.Notes), "--network lan") {
				unexplained++
			}
		}
	}
	t.Logf("healthy games get %v, and %d fail with no word of lockstep", verdicts, unexplained)
	if verdicts[result.Fail] > games/7 || unexplained > games/20 {
		t.Fail()
	}
}

// With many bots on lossy links, one of them is likely to have lost a packet at any moment, and to send it again at any other.
func TestAFreezeIsNotExcusedByOneOfManyLosses(t *testing.T) {
	for seed := range uint64(12) {
		s := &scenario{form: asFuncs, style: lockstep, tcp: seed%2 == 0, bots: 30, length: 7 * time.Second, timeout: 5 * time.Second, rtt: 20 * ms}
		s.shape(dice{rand.New(rand.NewPCG(seed, 0))})
		s.lossPercent, s.server.Frozen = 3, []span{{5 * time.Second, 6 * time.Second}}
		if res := s.play(t, seed); res.Verdict != result.Fail || !res.Blames(blame.Server) {
			t.Errorf("seed %d: %s, with the blame %+v", seed, res.Verdict, res.Blame)
		}
	}
}

// check is the oracle. It knows what was planted, and nothing of how loadbot finds it.
func (s *scenario) check(res *result.Result) (wrong []string) {
	var ofGame, ofLinks, ofTester bool
	for _, p := range s.plants {
		ofGame = ofGame || !p.who.IsLink() && p.who != blame.Tester && !s.isHidden(p)
		ofLinks, ofTester = ofLinks || p.who.IsLink(), ofTester || p.who == blame.Tester
		// A link's trouble shows only if packets meet it, and what strikes first may leave nothing to see of the rest.
		if len(s.plants) == 1 && (!p.who.IsLink() || s.style == streaming) && !res.Blames(p.who) {
			wrong = append(wrong, fmt.Sprintf("the %s is not blamed", p.who))
		}
	}
	for _, b := range res.Blame {
		meets := func(p plant) bool {
			return p.who == b.Party && p.strikes(time.Duration(b.From), time.Duration(b.Until), s.timeout)
		}
		if !slices.ContainsFunc(s.plants, meets) && (!b.Party.IsLink() || s.lossPercent == 0) {
			wrong = append(wrong, fmt.Sprintf("the %s is falsely blamed", b.Party))
		}
	}
	// Not every wait for a lost or overtaken packet can be told from a freeze. None may earn a fault a pass.
	if s.style == relayed && (s.lossPercent > 0 || ofLinks) {
		if ofGame && res.Verdict == result.Pass {
			return []string{"a false pass"}
		}
		return nil
	}
	lostBots := res.Metrics.Count("bots_dropped")+res.Metrics.Count("bots_failed") > 0
	switch v := res.Verdict; {
	case ofGame && v == result.Pass:
		wrong = append(wrong, "a false pass")
	case ofGame && v == result.Invalid && len(s.plants) == 1 && res.BotMicroseconds > 0:
		wrong = append(wrong, "no verdict on a plain fault")
	case len(s.plants) == 0 && v != result.Pass && (v == result.Fail || s.lossPercent == 0):
		wrong = append(wrong, "a healthy game does not pass")
	case len(s.plants) == 1 && (ofTester || ofLinks && !lostBots) && v == result.Fail:
		wrong = append(wrong, "the game fails for another's fault")
	}
	return slices.Compact(wrong)
}

// strikes reports whether a fault's times meet a span, give or take some slack.
func (p plant) strikes(from, until, slack time.Duration) bool {
	return slices.ContainsFunc(p.spans, func(s span) bool { return from <= s.Until+slack && s.From <= until+slack })
}

// isHidden reports whether a freeze begins while a link or the tester keeps the packets that would show it.
func (s *scenario) isHidden(p plant) bool {
	return (p.how == freeze || p.how == deafen || p.how == kick) && slices.ContainsFunc(s.plants, func(other plant) bool {
		return (other.who.IsLink() || other.who == blame.Tester) && other.strikes(p.spans[0].From, p.spans[0].Until, 2*time.Second)
	})
}

func (s *scenario) profile(t *testing.T, seed uint64) string {
	t.Helper()
	text := fmt.Sprintf("seed: %d\nbots: %d\nduration: %v\njoin: {over: 100ms, timeout: 30s}\nbehaviour: idle\nclient: {timeout: %v}\n"+
		"network: {rtt: %v, jitter: %v, loss: %d%%, events: [%s]}\n", seed, s.bots, s.length, s.timeout, s.rtt, s.jitter, s.lossPercent, strings.Join(s.events, ", "))
	if s.withRules { // No fault breaks them.
		text += "thresholds: [snapshots.rate < 1000, bytes_up.rate < 1MB/s]\n"
	}
	switch {
	case s.form == asCores && s.tester == nil:
		return text + "driver: mock\nclock: virtual\n"
	case s.form != asPrograms:
		return text + "driver: mock\n"
	}
	python, protocol := testenv.Program(t, "/usr/bin/python3"), "udp"
	testenv.Program(t, "cc")
	if s.polls() {
		protocol = "http"
	} else if s.tcp {
		protocol = "tcp"
	}
	command := func(role string, m manner) string {
		spelt, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("[%s, -S, -E, testdata/mock.py, %s, %s, %q]", python, role, protocol, spelt)
	}
	return text + fmt.Sprintf("driver: exec\nclock: virtual\noptions:\n  metrics: [snapshots]\n  command: %s\n  server: %s\n", command("client", s.client), command("server", s.server))
}

func (s *scenario) play(t *testing.T, seed uint64) (res *result.Result) {
	t.Helper()
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(s.profile(t, seed))})
	if err != nil {
		t.Fatal(err)
	}
	d := map[form]driver.Driver{asCores: mockCores{s}, asFuncs: mockFuncs(s), asPrograms: exec.Driver}[s.form]
	if s.style == relayed {
		d = lockstepCores{mockCores{s}}
	}
	play := func(t *testing.T) {
		t.Helper()
		test, err := run.Prepare(p, []driver.Driver{d})
		if err == nil {
			res, err = test.Run(t.Context(), run.Options{Workers: 2})
		}
		if res == nil {
			t.Fatalf("%v\n%s", err, s)
		}
	}
	if p.Clock == profiles.Virtual {
		play(t)
	} else {
		synctest.Test(t, play) // With no process to wait for, the real clock can be a fake one.
	}
	return res
}
