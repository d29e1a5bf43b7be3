package trial

import (
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A Witness gathers the evidence of the runs of one sweep or search. A pattern
// that matches nothing in a healthy run is proved by a match in any other. So
// each run is judged as if it were proved, and the whole is asked at the end.
type Witness struct {
	// sum is nil before the first run.
	sum *result.Evidence
	// presumed holds the figures that were taken for 0 so.
	presumed []result.Figure
}

// Admit notes a run's evidence, and judges it again with its unmatched patterns
// at 0. The figures are those that matter beside its rules'.
func (w *Witness) Admit(res *result.Result, figures ...result.Figure) error {
	e := res.Run.Evidence
	if w.sum == nil {
		w.sum = &e
	}
	w.sum = new(w.sum.Join(&e))
	if len(e.Unmatched) == 0 {
		return nil
	}
	var rules []string
	for _, t := range res.Thresholds {
		parsed, err := rule.For(res).ParseRule(t.Rule)
		if err != nil {
			return err
		}
		rules, figures = append(rules, t.Rule), append(slices.Clip(figures), parsed.Figure)
	}
	for _, f := range figures {
		if slices.Contains(e.Unmatched, e.Lacks(f)) && !slices.Contains(w.presumed, f) {
			w.presumed = append(w.presumed, f)
		}
	}
	res.Run.Unmeasured = slices.DeleteFunc(slices.Clone(e.Unmeasured), func(name string) bool { return slices.Contains(e.Unmatched, name) })
	res.Run.Unmatched, res.Reasons = nil, nil
	return rule.Judge(res, rules)
}

// Unproven tells why the runs prove no pass, since a pattern matched in none of them, or returns "".
func (w *Witness) Unproven() string {
	var reasons []string
	for _, f := range w.presumed {
		if why := w.sum.Silence(f); why != "" {
			reasons = append(reasons, fmt.Sprintf("%s proves nothing: in all the runs, %s", f, why))
		}
	}
	if reasons == nil {
		return ""
	}
	return slices.Min(reasons) // whichever run ended first
}
