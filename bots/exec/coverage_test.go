package exec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loadbot-project/loadbot/internal/result"
)

func TestWhatAProgramsOutputIsEvidenceOf(t *testing.T) {
	const zero, one = `{"metric": "corrections", "value": 0}` + "\n", `{"metric": "corrections", "value": 1}` + "\n"
	both := []string{"corrections", "rtt"}
	for name, c := range map[string]struct {
		// The client prints the last once it has been told to end.
		output, last                    string
		mayBeZero, ranOut               bool
		unmeasured, unmatched, rejected []string
		incomplete                      string
	}{
		"a line matches":                 {output: "miss\n"},
		"none does":                      {output: "hello\n", unmeasured: both[:1], unmatched: both[:1]},
		"none need":                      {output: "hello\n", mayBeZero: true},
		"one does as it ends":            {output: "hello\n", last: "miss\n", mayBeZero: true},
		"many were held back":            {output: "hello\n", last: "miss\nmiss\n", mayBeZero: true, unmeasured: both[:1], incomplete: "told to end"},
		"every match is rejected":        {output: "jumps 0.5\n", mayBeZero: true, unmeasured: both[:1], rejected: both[:1]},
		"a total comes at the end":       {output: zero, last: one, incomplete: "told to end"},
		"it goes on as it ends":          {output: strings.Repeat(one, 20), last: one},
		"a number is not JSON":           {output: zero + `{"metric": "corrections", "value": 1,5}`, rejected: both[:1]},
		"a name is in another case":      {output: zero + `{"metric": "Corrections", "value": 1}`, rejected: both[:1]},
		"a line has no name":             {output: zero + `{"metric": {}, "value": 1}`, rejected: both},
		"another metric is undeclared":   {output: zero + `{"metric": "shots", "value": 1}`},
		"it had no terminal to write to": {output: zero, ranOut: true, incomplete: "ran out of terminals"},
	} {
		b := newBench(t, 1, patternOptions{Match: "miss", Metric: "corrections"}, patternOptions{Match: `jumps (?P<value>\S+)`, Metric: "corrections"})
		if c.mayBeZero {
			b.game.options.MayBeZero = []string{"corrections"}
		}
		b.terminal.RanOut = c.ranOut
		b.print(roundTrip + "\n" + c.output).stop()
		got := b.print(c.last).evidence()
		if why := got.Incomplete["corrections"]; (why == "") != (c.incomplete == "") || !strings.Contains(why, c.incomplete) {
			t.Errorf("%s: the corrections are incomplete for %q, want %q", name, why, c.incomplete)
		}
		want := result.Evidence{Unmeasured: c.unmeasured, Unmatched: c.unmatched, Rejected: c.rejected, OwnClock: true}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(want, "Incomplete")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// evidence ends the client, whose bot has joined.
func (b *bench) evidence() result.Evidence {
	b.game.groups = []*group{b.group}
	b.game.coverage.note(b.program, joinedFact)
	b.finish()
	return b.game.Findings().Evidence
}

func TestCorrectionsOfNoBotSpoilTheRateOfEach(t *testing.T) {
	for line, spoilt := range map[string]bool{`"value": 1`: true, `"value": 0`: false, `"value": 1, "bot": 1`: false} {
		e := newBench(t, 2).print(fmt.Sprintf(`{"metric": "corrections", %s}`, line)).evidence()
		if why := e.Incomplete["correction_rate"]; (why != "") != spoilt {
			t.Errorf("with %s, correction_rate is incomplete for %q", line, why)
		}
	}
}

func TestALineThatIsPrintedAndLoggedCountsOnce(t *testing.T) {
	b := newBench(t, 1, patternOptions{Match: `miss (?P<value>\d+)`, Metric: "corrections"})
	b.echoes = newEchoes()
	b.print("\x1b[31mmiss 1\x1b[0m\nmiss 1\nmiss 2\n" + roundTrip)
	_, _ = b.logLines.Write([]byte("[12:00] miss 1\n[12:01] miss 1\n[12:02] miss 1\n[12:03] miss 3\n" + roundTrip + "\n"))
	if got, want := b.print("miss 3\n").tapes[0].String(), "corrections 1, corrections 1, corrections 2, rtt 12.5, corrections 1, corrections 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
