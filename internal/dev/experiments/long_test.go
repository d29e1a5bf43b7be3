//go:build long

package main

import "testing"

func TestAdaptivePacerBeatsDecayOver50Seeds(t *testing.T) { pacerTableHolds(t, 50) }

// The figures are those of a bare model of the rules, over 200 seeds, with
// each bot changing keys at its own phase.
func TestStormTableAgreesWithTheBareModel(t *testing.T) {
	model := []struct{ repeats, corrections, inStorm, inCalm, frozen float64 }{
		{0, 0, 0.6, 0.4, 946}, {2452, 192, 0.4, 0.4, 0},
		{264, 18, 3.3, 1.1, 0}, {202, 12, 2.9, 1.3, 0}, {203, 12, 3.0, 2.0, 0}, {241, 14, 3.2, 2.8, 0}, {386, 36, 4.3, 4.1, 0},
		{134, 8, 3.7, 2.5, 0}, {271, 15, 2.3, 1.6, 0},
	}
	for i, row := range stormRows {
		m, err := row.measure(t.Context(), 200)
		if err != nil {
			t.Fatal(err)
		}
		want := model[i]
		within(t, row.name+": repeats", m[repeats].mean(), 0.75*want.repeats, 1.25*want.repeats)
		within(t, row.name+": frozen ticks", m[frozen].mean(), 0.75*want.frozen, 1.25*want.frozen)
		within(t, row.name+": corrections", m[corrections].mean(), 0.5*want.corrections, 1.5*want.corrections)
		within(t, row.name+": depth in the storm", m[depthInStorm].mean(), want.inStorm-0.4, want.inStorm+0.4)
		within(t, row.name+": depth in the calm", m[depthInCalm].mean(), want.inCalm-0.4, want.inCalm+0.4)
	}
}
