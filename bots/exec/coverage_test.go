package exec

import (
	"slices"
	"strings"
	"testing"
)

func TestAPatternWithNoSamplesIsZeroOnlyIfItMissedNone(t *testing.T) {
	for name, c := range map[string]struct {
		// The client prints the last once it has been told to end.
		stdout, stderr, last string
		isZero               bool
		note                 string
	}{
		"no line matches":          {stdout: "hello\n", isZero: true, note: "no line matched"},
		"one matches too late":     {stdout: "hello\n", last: "miss 1\n", isZero: true, note: "no line matched"},
		"every match is rejected":  {stdout: "hello\nmiss 0.5\n", note: "whole number"},
		"all output is held back":  {last: "hello\n", note: "stdbuf -oL"},
		"one stream is held back":  {stderr: "hello\n", last: "miss 1\n", note: "only once it was told to end"},
		"it has only said goodbye": {stderr: "hello\n", last: "bye\n", isZero: true, note: "no line matched"},
	} {
		b := newBench(t, 1, patternOptions{Match: `miss (?P<value>\S+)`, Metric: "corrections"})
		b.game.groups = []*group{b.group}
		b.game.coverage.note(b.program, joinedFact)
		_, _ = b.stderr.Write([]byte(c.stderr))
		b.print(c.stdout).stop()
		found := b.print(c.last).game.findings()
		notes := strings.Join(found.Notes, "\n")
		if slices.Contains(found.Unmeasured, "corrections") == c.isZero || !strings.Contains(notes, c.note) {
			t.Errorf("%s: %q are unmeasured, with the notes\n%s", name, found.Unmeasured, notes)
		}
	}
}
