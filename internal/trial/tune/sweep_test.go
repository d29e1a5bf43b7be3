package tune

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A model gives the run of the first varied key's value x on a seed.
type model func(x, seed int) fakerun.Run

// A job is a request, and what runs it.
type job struct {
	Request
	trial.Runner
}

// request sweeps m on seeds 1 to 4, which leaves 5 to 8 to confirm the winner.
func (m model) request(t *testing.T, vary string, rules ...string) job {
	t.Helper()
	axes, err := ParseAxes(strings.Fields(vary))
	if err != nil {
		t.Fatal(err)
	}
	prepare := func(t trial.Trial) (trial.Test, error) {
		x, err := strconv.Atoi(strings.TrimPrefix(t.Settings[0], "x="))
		run := m(x, int(t.Seed))
		run.Rules = rules
		return fakerun.Test{Fake: run}, err
	}
	return job{Request{Axes: axes, Seeds: finding.Seeds{First: 1, Count: 4}}, trial.Runner{Prepare: prepare}}
}

func plan(t *testing.T, request job) *Plan {
	t.Helper()
	p, err := NewPlan(t.Context(), &request.Runner, request.Request)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sweep(t *testing.T, request job) *finding.Sweep {
	t.Helper()
	s, err := plan(t, request).Run(t.Context(), func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// those lists the x of each candidate that has some property.
func those(s *finding.Sweep, has func(*finding.Candidate) bool) string {
	var xs []string
	for _, c := range s.Candidates {
		if has(c) {
			xs = append(xs, string(c.Settings["x"]))
		}
	}
	return strings.Join(xs, " ")
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	near := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-4 })
	if diff := cmp.Diff(want, got, near); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func ofFour(mean, low, high float64) *finding.Estimate {
	return &finding.Estimate{Mean: mean, Low: &low, High: &high, Runs: 4}
}

// trade buys fewer corrections with more delay, but for x = 5, which is worse at both.
var trade model = func(x, seed int) fakerun.Run {
	if x == 5 {
		return fakerun.Run{Delay: 100, Corrections: 200}
	}
	return fakerun.Run{Delay: float64(10*x + seed), Corrections: 100 - 20*x + seed, Hits: x % 3}
}

func TestRecommendsTheBestThatPasses(t *testing.T) {
	s := sweep(t, trade.request(t, "x=1..5", "input_queue_delay.mean < 40ms"))
	expect(t, "verdict", s.Verdict, result.Pass)
	expect(t, "recommended", s.Recommended, finding.Settings{"x": "3"})
	expect(t, "passing", those(s, func(c *finding.Candidate) bool { return c.Pass }), "1 2 3")
	expect(t, "front", those(s, func(c *finding.Candidate) bool { return c.Pareto }), "1 2 3 4")
	expect(t, "edges", s.Edges, nil)
	expect(t, "warnings", s.Warnings, []string{"the run is a fake"})

	// 31 to 34 have s = 1.29099, and t(3) = 3.18245.
	winner := s.Candidates[2]
	expect(t, "delay", winner.Figures[delayFigure], *ofFour(32.5, 30.44574, 34.55426))
	expect(t, "fresh seeds", winner.Confirmation.Seeds, finding.Seeds{First: 5, Count: 4})
	expect(t, "delay on them", winner.Confirmation.Figures[delayFigure].Mean, 36.5)
}

func TestAWinnerThatWasLuckyGivesWay(t *testing.T) {
	s := sweep(t, trade.request(t, "x=1..5", "input_queue_delay.mean < 34ms"))
	lucky := s.Candidates[2]
	expect(t, "recommended", s.Recommended, finding.Settings{"x": "2"})
	expect(t, "the lucky one's verdicts", []result.Verdict{lucky.Verdict, lucky.Confirmation.Verdict}, []result.Verdict{result.Pass, result.Fail})
	expect(t, "passing", those(s, func(c *finding.Candidate) bool { return c.Pass }), "1 2")
	expect(t, "seeds that held", lucky.Thresholds[0].HeldOn, 3)
	expect(t, "marginal", those(s, func(c *finding.Candidate) bool { return c.Thresholds[0].Marginal }), "3")
}

func TestTiesAreJudgedInPairs(t *testing.T) {
	// The weather swamps all three. 2 is always a little worse than 1, and 3 only sometimes.
	var weather model = func(x, seed int) fakerun.Run {
		extra := [][]int{1: {0, 0}, 2: {10, 11}, 3: {-30, 60}}[x][seed%2]
		return fakerun.Run{Delay: 1, Corrections: 1000*seed + extra}
	}
	s := sweep(t, weather.request(t, "x=1..3"))
	expect(t, "recommended", s.Recommended, finding.Settings{"x": "1"})
	expect(t, "tied", those(s, func(c *finding.Candidate) bool { return c.Tied }), "3")
	// The standard error is 0.0028868, and two rivals make t(3) = 4.17653.
	expect(t, "difference", s.Candidates[1].Difference, ofFour(0.105, 0.09294, 0.11706))
}

func TestTheRunnerUpGetsARematch(t *testing.T) {
	for want, onFreshSeeds := range map[finding.Standing]int{finding.Ahead: 20, finding.Level: 10, finding.Behind: 5} {
		var turning model = func(x, seed int) fakerun.Run {
			if x == 2 && seed > 4 {
				return fakerun.Run{Corrections: onFreshSeeds}
			}
			return fakerun.Run{Corrections: 10 * x}
		}
		s := sweep(t, turning.request(t, "x=3,2,1"))
		difference := float64(onFreshSeeds-10) / 100
		expect(t, "rematch", s.Rematch, &finding.Rematch{RunnerUp: finding.Settings{"x": "2"}, Difference: ofFour(difference, difference, difference), Standing: want})
	}
}

func TestEdgesAndIdleKeysAreNamed(t *testing.T) {
	s := sweep(t, trade.request(t, "x=4,1,2 y=1,2"))
	expect(t, "edges", s.Edges, []finding.Edge{{Key: "x", End: finding.Highest}})
	expect(t, "no effect", s.NoEffect, []string{"y"})
	s = sweep(t, trade.request(t, "x=4,5"))
	expect(t, "edges", s.Edges, []finding.Edge{{Key: "x", End: finding.Lowest}})
}

func TestNothingPassesShowsTheNearestMiss(t *testing.T) {
	s := sweep(t, trade.request(t, "x=1..5", "input_queue_delay.mean < 30ms", "corrections.rate < 0.4"))
	expect(t, "verdict", s.Verdict, result.Fail)
	expect(t, "recommended", s.Recommended, nil)
	expect(t, "nearest miss", s.NearestMiss, finding.Settings{"x": "3"})
}

func TestOneBadRunRulesACandidateOut(t *testing.T) {
	var flaky model = func(x, seed int) fakerun.Run {
		run := trade(x, seed)
		run.Dropped = x == 3 && seed == 2
		if x == 4 && seed == 3 {
			run.Fault = "the plugin died"
		}
		return run
	}
	s := sweep(t, flaky.request(t, "x=1..4"))
	expect(t, "recommended", s.Recommended, finding.Settings{"x": "2"})
	expect(t, "lost", s.Candidates[2].Reasons, []string{"1 of 4 runs lost bots; on seed 2, 1 of 1 bots lost the connection: timeout"})
	expect(t, "invalid", s.Candidates[3].Reasons, []string{"1 of 4 runs were invalid; on seed 3, the plugin died"})
	expect(t, "front", those(s, func(c *finding.Candidate) bool { return c.Pareto }), "1 2 3")
	expect(t, "verdict with nothing sound", sweep(t, flaky.request(t, "x=4")).Verdict, result.Invalid)
}

func TestLateFramesAreRunAgainOrHeeded(t *testing.T) {
	// Only the second seed is late: at each try for 1, and at the first for 2.
	tries := 0
	var strained model = func(x, seed int) fakerun.Run {
		run := fakerun.Run{Real: true, Delay: 1, Corrections: x}
		if x == 2 && seed == 2 {
			tries++
		}
		switch {
		case seed == 2 && (x == 1 || tries == 1):
			run.Late = 200
		case x == 1:
			run.Corrections = 100
		}
		return run
	}
	request := strained.request(t, "x=1,2", "corrections.count < 50")
	request.Real = true
	s := sweep(t, request)
	expect(t, "verdicts", []result.Verdict{s.Candidates[0].Verdict, s.Candidates[1].Verdict}, []result.Verdict{result.Invalid, result.Pass})
	expect(t, "distorted", those(s, func(c *finding.Candidate) bool { return c.DistortedRuns == 1 }), "1")
	expect(t, "warning", strings.HasPrefix(s.Warnings[1], "in 1 run over 1% of the frames"), true)
}

func TestOtherObjectives(t *testing.T) {
	for objective, want := range map[finding.Objective]finding.Value{{Figure: delayFigure}: "1", {Figure: "hits_confirmed.count", Maximise: true}: "2"} {
		request := trade.request(t, "x=1..4")
		request.Objective = objective
		s := sweep(t, request)
		expect(t, objective.Figure, s.Recommended["x"], want)
		expect(t, "tied", those(s, func(c *finding.Candidate) bool { return c.Tied }), "")
	}
}

func TestBadRequestsAreRefusedBeforeAnyRun(t *testing.T) {
	var thin model = func(int, int) fakerun.Run { return fakerun.Run{Thin: true} }
	for want, spoil := range map[string]func(*job){
		"--seeds must be 1 or more": func(r *job) { r.Seeds.Count = 0 },
		"needs 100,002 runs":        func(r *job) { r.Seeds.Count = 33_334 },
		"a smaller --seed":          func(r *job) { r.Seeds.First = math.MaxUint64 - 6 },
		"use --maximise":            func(r *job) { r.Objective.Figure = "hits_confirmed.count" },
		"use --minimise":            func(r *job) { r.Objective.Maximise = true },
		`did you mean "corrections`: func(r *job) { r.Figures = []string{"corections.rate"} },
		"with x=two":                func(r *job) { r.Axes[0].Values[1] = "two" },
		"does not measure":          func(r *job) { *r = thin.request(t, "x=1") },
	} {
		request := trade.request(t, "x=1,2")
		spoil(&request)
		if _, err := NewPlan(t.Context(), &request.Runner, request.Request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %q", err, want)
		}
	}
}

func TestAnInterruptedSweepKeepsTheSeedsThatAllMet(t *testing.T) {
	for _, c := range []struct{ after, candidates, seeds int }{{2, 2, 1}, {8, 3, 2}, {13, 3, 4}} {
		request := trade.request(t, "x=1..3")
		request.Options.Workers = 1
		ctx, cancel := context.WithCancel(t.Context())
		s, err := plan(t, request).Run(ctx, func(done, _ int) {
			if done == c.after {
				cancel()
			}
		})
		cancel()
		if err != nil || !s.Partial || s.Verdict != result.Invalid || len(s.Candidates) != c.candidates || s.Seeds.Count != c.seeds {
			t.Fatalf("after %d runs: got %+v, %v", c.after, s, err)
		}
		expect(t, "mean", s.Candidates[0].Figures[delayFigure].Mean, 10+float64(1+c.seeds)/2)
		expect(t, "confirmed", those(s, func(c *finding.Candidate) bool { return c.Confirmation != nil }), "")
	}
}

func TestARunThatCannotBeDoneEndsTheSweep(t *testing.T) {
	request, broken := trade.request(t, "x=1..3"), errors.New("no such plugin")
	prepare := request.Prepare
	request.Prepare = func(t trial.Trial) (trial.Test, error) {
		test, err := prepare(t)
		fake := test.(fakerun.Test)
		if t.Seed >= 3 {
			fake.Err = broken
			return fake, err
		}
		return test, err
	}
	s, err := plan(t, request).Run(t.Context(), func(int, int) {})
	if !errors.Is(err, broken) || !strings.Contains(err.Error(), "x=1 and seed 3") || !s.Partial || s.Seeds.Count != 2 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestADriftingMachineFavoursNoCandidate(t *testing.T) {
	// Each run is worse than the one before, whatever x is.
	finished := 0
	var drifting model = func(int, int) fakerun.Run { return fakerun.Run{Corrections: finished} }
	request := drifting.request(t, "x=1..3")
	request.Real = true
	p := plan(t, request)
	s, err := p.Run(t.Context(), func(done, _ int) { finished = done })
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range s.Candidates {
		expect(t, "mean", c.Figures[correctionsFigure].Mean, 0.055)
	}
	expect(t, "rematch", s.Rematch.Difference.Mean, 0)
	runs, playing := p.Size()
	expect(t, "size", []int{runs, int(playing.Seconds())}, []int{finished, 100 * finished})
}

func TestParetoFrontMatchesItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var entries []*entry
		at := map[*entry]point{}
		for range 1 + random.IntN(12) {
			c := &entry{Candidate: &finding.Candidate{}}
			entries, at[c] = append(entries, c), point{float64(random.IntN(5)), float64(random.IntN(5))}
		}
		markFront(entries, func(c *entry) point { return at[c] })
		points := slices.Collect(maps.Values(at))
		for c, p := range at {
			onFront := c.Pareto
			if beaten := slices.ContainsFunc(points, func(q point) bool { return q != p && q.x <= p.x && q.y <= p.y }); beaten == onFront {
				t.Fatalf("%v among %v: on the front is %t", p, points, onFront)
			}
		}
	}
}

func TestACandidateThatReportsNothingDoesNotWinWithZero(t *testing.T) {
	request := model(func(x, _ int) fakerun.Run {
		if x == 1 {
			return fakerun.Run{Delay: 10, Unmeasured: []string{"corrections"}}
		}
		return fakerun.Run{Delay: 10, Corrections: 5}
	}).request(t, "x=1,2")
	s := sweep(t, request)
	expect(t, "verdicts", []result.Verdict{s.Candidates[0].Verdict, s.Candidates[1].Verdict}, []result.Verdict{result.Invalid, result.Pass})
}

func TestAPatternIsProvedByAMatchInAnyRun(t *testing.T) {
	for grid, want := range map[string]result.Verdict{"x=1,2": result.Invalid, "x=1,3": result.Pass} {
		s := sweep(t, model(func(x, _ int) fakerun.Run {
			if x < 3 {
				return fakerun.Run{Delay: 10, Unmeasured: []string{"corrections"}, Unmatched: []string{"corrections"}}
			}
			return fakerun.Run{Delay: 10, Corrections: 5}
		}).request(t, grid))
		expect(t, grid, []result.Verdict{s.Verdict, s.Candidates[0].Verdict}, []result.Verdict{want, want})
	}
}

func TestOnlyAGaugesIntervalReachesBelowZero(t *testing.T) {
	// Each has s = 1.29099, and t(3) = 3.18245.
	expect(t, "a count", estimateFigure(result.Figure{Stat: result.Count}, []float64{0, 1, 2, 3}), *ofFour(1.5, 0, 3.55426))
	expect(t, "a growth", estimateFigure(result.Figure{Stat: result.Growth}, []float64{0, 1, 2, 3}), *ofFour(1.5, -0.55426, 3.55426))
	expect(t, "a negative level", estimateFigure(result.Figure{Stat: result.Mean}, []float64{-4, -3, -2, -1}), *ofFour(-2.5, -4.55426, -0.44574))
}

func TestAColumnThatNoProgramReportedHasNoFigure(t *testing.T) {
	var mute model = func(x, _ int) fakerun.Run {
		return fakerun.Run{Delay: float64(x), Unmeasured: []string{"inputs_repeated"}}
	}
	job := mute.request(t, "x=1,2")
	job.Figures = []string{"inputs_repeated.count"}
	s := sweep(t, job)
	expect(t, "verdict", s.Verdict, result.Pass)
	expect(t, "runs with a figure", s.Candidates[0].Figures["inputs_repeated.count"].Runs, 0)
}
