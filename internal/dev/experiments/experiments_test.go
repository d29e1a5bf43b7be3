//go:build long

package main

import (
	"errors"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
)

func means(t *testing.T, of experiment, seeds int, figures ...string) map[string]float64 {
	t.Helper()
	spreads, err := of.measure(t.Context(), seeds, figures...)
	if err != nil {
		t.Fatal(err)
	}
	means := map[string]float64{}
	for figure, s := range spreads {
		means[figure] = s.mean()
	}
	return means
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %.4g, want %.4g to %.4g", what, got, low, high)
	}
}

func TestStormFindings(t *testing.T) {
	with := func(settings ...string) map[string]float64 {
		return means(t, storm.with(settings...), 6, repeats, corrections, depth, frozen)
	}
	usual, fixed, hasty := with(), with("client.pacer=fixed"), with("client.max_dilation=20%")
	within(t, "the factor by which dilation cuts repeats", fixed[repeats]/usual[repeats], 7, 20)
	within(t, "repeats at 20% over those at 5%", hasty[repeats]/usual[repeats], 1.3, 3)
	within(t, "depth at 20% over that at 5%", hasty[depth]/usual[depth], 1.3, 3)

	slow, fast := with("client.buffer_decay=1"), with("client.buffer_decay=4")
	within(t, "corrections at decay 1 over those at 4", slow[corrections]/fast[corrections], 0.2, 0.8)
	within(t, "depth at decay 1 over that at 4", slow[depth]/fast[depth], 1.2, 2)

	waiting := with("server.starved=wait", "client.pacer=fixed")
	within(t, "a waiting server's frozen ticks", waiting[frozen], 700, 1200)
	within(t, "a waiting server's repeats and corrections", waiting[repeats]+waiting[corrections], 0, 0)
}

func TestWindowLosesNothingWhereThreeCopiesDo(t *testing.T) {
	const lost, carried = "inputs_lost.count", "input_window.mean"
	window := experiment{profile: "window"}
	within(t, "the inputs lost with three copies", means(t, window.with("client.redundancy=3"), 5, lost)[lost], 64, 67)
	whole := means(t, window, 5, lost, carried)
	within(t, "the inputs lost with the window", whole[lost], 0, 0)
	within(t, "the inputs in a packet", whole[carried], 17.5, 19.5)
}

func TestRewindGivesThePublishedResults(t *testing.T) {
	const shots, hits, least, most = "shots.count", "hits_confirmed.count", "rewind.min", "rewind.max"
	const near, capped = "network={rtt: 50ms, jitter: 2.5ms}", "server.max_rewind=250ms"
	for _, c := range []struct {
		settings          []string
		hits, least, most float64
	}{
		{nil, 16, 550, 670},
		{[]string{capped}, 0, 249, 250},
		{[]string{capped, "server.extrapolate=true"}, 16, 200, 250},
		{[]string{near}, 16, 140, 190},
		{[]string{near, capped}, 16, 140, 190},
	} {
		m, name := means(t, experiment{"rewind", c.settings}, 4, shots, hits, least, most), strings.Join(c.settings, " ")
		within(t, name+": shots", m[shots], 16, 16)
		within(t, name+": hits", m[hits], c.hits, c.hits)
		within(t, name+": the least rewind", m[least], c.least, c.most)
		within(t, name+": the most rewind", m[most], c.least, c.most)
	}
}

func TestAdaptivePacerBeatsDecay(t *testing.T) {
	for i, limit := range []struct{ repeatsTimes, repeatsPlus, depthTimes float64 }{{0.4, 0, 1.25}, {0.25, 0, 1}, {1, 1, 1.05}} {
		d, err := pacerExperiments[i].duel(t.Context(), 50)
		if err != nil {
			t.Fatal(err)
		}
		name := pacerExperiments[i].profile
		within(t, name+": repeats", d.adaptive[repeats].mean(), 0, limit.repeatsTimes*d.decay[repeats].mean()+limit.repeatsPlus)
		within(t, name+": depth", d.adaptive[depth].mean(), math.SmallestNonzeroFloat64, limit.depthTimes*d.decay[depth].mean())
	}
}

// One seed gives other figures than the page's, so all digits count as alike.
func TestThePagesHaveTheTablesAsTheyArePrinted(t *testing.T) {
	number := regexp.MustCompile(`[\d.]+`)
	for name, page := range map[string]string{"storm": "experiments.md", "pacers": "pacers.md"} {
		printed, err := tabulate(t.Context(), []string{name}, 1)
		text, readErr := os.ReadFile("../../../docs/arena/" + page)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		table, _, _ := strings.Cut(printed, "\n\n")
		if !strings.Contains(number.ReplaceAllString(string(text), "0"), number.ReplaceAllString(table, "0")) {
			t.Errorf("%s has no table like this:\n%s", page, table)
		}
	}
}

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
