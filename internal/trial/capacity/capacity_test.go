package capacity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A machine says how the n'th run of some count goes, from 0.
type machine func(bots, n int) (fakerun.Run, error)

func (m machine) find(ctx context.Context, start, ceiling int, resolution float64) (*finding.Capacity, error) {
	tries := map[int]int{}
	return Find(ctx, Request{
		Start: start, Ceiling: ceiling, Resolution: resolution, Repeat: true, Finished: func(int, finding.Attempt) {},
		Run: func(_ context.Context, bots int) (*result.Result, error) {
			r, err := m(bots, tries[bots])
			tries[bots]++
			r.Real, r.Rules = true, append(r.Rules, "tick_overruns.ratio < 1%")
			return r.Result(), err
		},
	})
}

// limited is a server and a tester that each give out above some count.
func limited(server, tester int) machine {
	return func(bots, _ int) (r fakerun.Run, _ error) {
		if bots > server {
			r.Overruns = 5000
		}
		if bots > tester {
			r.Late = 5000
		}
		return r, nil
	}
}

func counts(r *finding.Capacity) (bots []int) {
	for _, step := range r.Steps {
		bots = append(bots, step.Bots)
	}
	return bots
}

func TestDoublesAndThenBisects(t *testing.T) {
	r, err := limited(700, 5000).find(t.Context(), 100, 10_000, 0.05)
	if want := []int{100, 200, 400, 800, 600, 700, 750, 725}; err != nil || !slices.Equal(counts(r), want) {
		t.Errorf("tried %v, %v; want %v", counts(r), err, want)
	}
}

func TestFindsEveryLimitExactly(t *testing.T) {
	for limit := range 40 {
		for _, start := range []int{1, 7, 50} {
			if r, err := limited(limit, 100).find(t.Context(), start, 30, 0); err != nil || r.MaxBots != min(limit, 30) {
				t.Fatalf("from %d with a limit of %d: got %d, %v", start, limit, r.MaxBots, err)
			}
		}
	}
}

func TestAPatternIsProvedByAMatchAtAnyCount(t *testing.T) {
	var quietWhenLight machine = func(bots, _ int) (fakerun.Run, error) {
		r := fakerun.Run{Rules: []string{"corrections.count == 0"}, Corrections: 1}
		if bots <= 10 {
			r.Corrections, r.Unmeasured, r.Unmatched = 0, []string{"corrections"}, []string{"corrections"}
		}
		return r, nil
	}
	if r, err := quietWhenLight.find(t.Context(), 1, 20, 0); err != nil || r.MaxBots != 10 {
		t.Errorf("got %d, %v", r.MaxBots, err)
	}
	if r, err := quietWhenLight.find(t.Context(), 1, 8, 0); !errors.Is(err, ErrInvalid) || r.Verdict != result.Invalid {
		t.Errorf("with no match at all, got %s, %v", r.Verdict, err)
	}
}

func TestNoCountIsTriedThatTheFixedGroupsFill(t *testing.T) {
	s := search{start: 12, ceiling: 99, floor: 8}
	var tried []int
	for bots, more := s.next(); more; bots, more = s.next() {
		tried = append(tried, bots)
		s.record(bots, false)
	}
	if want := []int{12, 10, 9}; !slices.Equal(tried, want) {
		t.Errorf("tried %v, want %v", tried, want)
	}
}

func TestSaysWhatGaveOut(t *testing.T) {
	above := func(limit int, r fakerun.Run, err error) machine {
		return func(bots, _ int) (fakerun.Run, error) {
			if bots > limit {
				return r, err
			}
			return fakerun.Run{}, nil
		}
	}
	unsampled := fakerun.Run{Dropped: true, Rules: []string{"input_queue_delay.mean < 1s"}}
	for name, c := range map[string]struct {
		machine machine
		most    int
		limit   finding.Limit
		verdict result.Verdict
	}{
		"the server":           {limited(20, 30), 20, finding.ByThresholds, result.Pass},
		"the tester":           {limited(30, 20), 20, finding.ByTester, result.Pass},
		"neither":              {limited(99, 99), 50, finding.ByMaxBots, result.Pass},
		"the server, at once":  {limited(0, 99), 0, finding.ByThresholds, result.Fail},
		"the tester, at once":  {limited(99, 0), 0, finding.ByTester, result.Invalid},
		"dropped bots":         {above(20, fakerun.Run{Dropped: true}, nil), 20, finding.ByThresholds, result.Pass},
		"so that none sampled": {above(20, unsampled, nil), 20, finding.ByThresholds, result.Pass},
		"the sockets":          {above(20, fakerun.Run{}, fmt.Errorf("%w: no ports", run.ErrTooManyBots)), 20, finding.ByTester, result.Pass},
	} {
		r, err := c.machine.find(t.Context(), 8, 50, 0)
		if err != nil || r.MaxBots != c.most || r.LimitedBy != c.limit || r.Verdict != c.verdict {
			t.Errorf("%s: got %d, %s, %s, %v", name, r.MaxBots, r.LimitedBy, r.Verdict, err)
		}
	}
}

func TestAStepInDoubtTakesTheBestOfThree(t *testing.T) {
	// The limit is 100 overruns.
	easy, narrow, broken, ruined := fakerun.Run{}, fakerun.Run{Overruns: 90}, fakerun.Run{Overruns: 150}, fakerun.Run{Overruns: 900}
	behind := fakerun.Run{Late: 5000}
	for name, c := range map[string]struct {
		runs []fakerun.Run
		want result.Verdict
	}{
		"a clear pass":    {[]fakerun.Run{easy}, result.Pass},
		"a clear failure": {[]fakerun.Run{ruined}, result.Fail},
		"a narrow pass":   {[]fakerun.Run{narrow, narrow}, result.Pass},
		"a lucky pass":    {[]fakerun.Run{narrow, broken, broken}, result.Fail},
		"a hiccup":        {[]fakerun.Run{broken, easy, easy}, result.Pass},
		"a stall":         {[]fakerun.Run{behind, easy, easy}, result.Pass},
		"a strained pass": {[]fakerun.Run{{Late: 200}, behind, behind}, result.Invalid},
		"no agreement":    {[]fakerun.Run{broken, behind, easy}, result.Invalid},
	} {
		done := 0
		var scripted machine = func(_, n int) (fakerun.Run, error) {
			done++
			return c.runs[min(n, len(c.runs)-1)], nil
		}
		if r, err := scripted.find(t.Context(), 1, 1, 0); err != nil || r.Steps[0].Verdict != c.want || done != len(c.runs) {
			t.Errorf("%s: got %s after %d runs, %v", name, r.Steps[0].Verdict, done, err)
		}
	}
}

func TestAPassNearTheTestersLimitIsNoted(t *testing.T) {
	var strained machine = func(bots, _ int) (fakerun.Run, error) { return fakerun.Run{Late: 5 * bots}, nil }
	if r, err := strained.find(t.Context(), 10, 80, 0); err != nil || r.MaxBots != 80 || len(r.Notes) != 1 || !strings.HasPrefix(r.Notes[0], "with 40 bots, over 1%") {
		t.Errorf("got %d bots and %q, %v", r.MaxBots, r.Notes, err)
	}
}

func TestASearchThatIsCutShortKeepsItsSteps(t *testing.T) {
	gone := errors.New("nothing is listening")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		want  error
		steps []int
		at40  func(n int) (fakerun.Run, error)
	}{
		{ErrInvalid, []int{10, 20, 40}, func(int) (fakerun.Run, error) { return fakerun.Run{Fault: "the plugin died"}, nil }},
		{ErrInvalid, []int{10, 20, 40}, func(int) (fakerun.Run, error) { return fakerun.Run{Fault: "packets went missing", Overruns: 5000}, nil }},
		{gone, []int{10, 20, 40}, func(n int) (fakerun.Run, error) { return fakerun.Run{Dropped: true}, []error{nil, gone}[n] }},
		{context.Canceled, []int{10, 20}, func(int) (fakerun.Run, error) { cancel(); return fakerun.Run{Partial: true}, nil }},
	} {
		var failing machine = func(bots, n int) (fakerun.Run, error) {
			if bots == 40 {
				return c.at40(n)
			}
			return fakerun.Run{}, nil
		}
		r, err := failing.find(ctx, 10, 100, 0)
		if !errors.Is(err, c.want) || !r.Partial || r.Verdict != result.Invalid || r.MaxBots != 20 || !slices.Equal(counts(r), c.steps) {
			t.Errorf("%v: got %+v, %v", c.want, r, err)
		}
	}
}
