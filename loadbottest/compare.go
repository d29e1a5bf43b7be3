package loadbottest

import (
	"errors"
	"io/fs"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
)

// Compare sets the result beside a stored result.json, as loadbot compare does, and logs the report.
// The test fails if a figure has got worse by more than the tolerance, where 0.1 is 10%, and by more than
// the noise that Config.Seeds shows. Any figures that are named take the place of the usual ones.
func (r *Result) Compare(baseline string, tolerance float64, figures ...string) {
	t := r.t
	t.Helper()
	stored, err := resultfile.ReadAll(baseline)
	if errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("loadbot: %v: to make a baseline, set Config.Out, and copy its result.json there", err)
	}
	check(t, err)
	if len(stored) != 1 {
		t.Fatalf("loadbot: %s holds %d results, and a baseline is one", baseline, len(stored))
	}
	if !(tolerance >= 0) {
		t.Fatalf("loadbot: the tolerance is %v: use 0 or more", tolerance)
	}
	comparison, err := compare.Results(compare.Input{Name: baseline, Result: stored[0]}, compare.Input{Name: "this run", Result: r.result},
		compare.Options{Figures: figures, Tolerance: tolerance})
	check(t, err)
	conclude(t, comparison.Verdict, report.Comparison(comparison, false).Text(report.Theme{}))
}
