package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/run"
)

var errNoPatterns = errors.New("--log: the profile has no patterns to try: give driver exec an options.preset or options.patterns")

// checkLog shows what the test's patterns take from a saved log.
func (a *app) checkLog(test *run.Test, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return badInput(fmt.Errorf("--log: %w", err))
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode()&os.ModeDevice != 0 {
		return badInput(fmt.Errorf("--log: %s is a device, not a saved log", units.Quote(path)))
	}
	lines, patterns, err := test.Lineup().ReadLog(file)
	for _, p := range patterns {
		for i := range p.Examples {
			m := &p.Examples[i]
			for _, text := range []*string{&m.Line, &m.Cause, &m.Bot, &m.Peer, &m.Rejected} {
				*text = test.Secrets().Mask(*text)
			}
		}
	}
	switch {
	case err != nil:
		return badInput(fmt.Errorf("--log: %w", err))
	case len(patterns) == 0:
		return badInput(errNoPatterns)
	case a.json:
		return a.printJSON(struct {
			File     string                       `json:"file"`
			Lines    int                          `json:"lines"`
			Patterns []participant.PatternMatches `json:"patterns"`
		}{path, lines, patterns})
	}

	fmt.Fprintf(a.stdout, "%s has %s.\n", units.Printable(path), units.Plural(lines, "line"))
	for _, p := range patterns {
		fmt.Fprintf(a.stdout, "\n%s: %s", p.Metric, units.Plural(p.Samples, "sample"))
		if p.Rejected > 0 {
			fmt.Fprintf(a.stdout, ", and %d rejected,", p.Rejected)
		}
		fmt.Fprintf(a.stdout, " from '%s'\n", units.Printable(p.Match))
		for _, example := range p.Examples {
			fmt.Fprintf(a.stdout, "  %s\n    %s\n", example.Line, describeMatch(example, p.Unit))
		}
	}
	return nil
}

func describeMatch(m participant.MatchedLine, unit string) string {
	if m.Rejected != "" {
		return "is rejected: " + m.Rejected
	}
	text := strings.TrimSpace(fmt.Sprintf("gives %.6g %s", m.Value, unit))
	for _, field := range [][2]string{{"cause", m.Cause}, {"bot", m.Bot}, {"peer", m.Peer}} {
		if field[1] != "" {
			text += ", " + field[0] + " " + field[1]
		}
	}
	return text
}
