package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// chancesShown is how many sources of chance are listed at once. The JSON has them all.
const chancesShown = 8

// Describe gives a paragraph for each parting. It lists a program's source of chance only once.
func Describe(partings []Parting) string {
	if len(partings) == 0 {
		return ""
	}
	var text strings.Builder
	told := map[string][]string{}
	for _, p := range partings {
		when := fmt.Sprintf("At %.6f s", p.At)
		if p.At < 0 {
			when = "As it started"
		}
		fmt.Fprintf(&text, "\n%s, %s %s.\n", when, p.Program, p.Text)
		if len(p.Chances) == 0 {
			text.WriteString("  It had used no source of chance that loadbot can see.\n")
		}
		fresh := slices.DeleteFunc(slices.Clone(p.Chances), func(chance string) bool { return slices.Contains(told[p.Program], chance) })
		told[p.Program] = p.Chances
		for _, chance := range fresh[:min(len(fresh), chancesShown)] {
			fmt.Fprintf(&text, "  By then it had used %s.\n", units.Printable(chance))
		}
		if more := len(fresh) - chancesShown; more > 0 {
			fmt.Fprintf(&text, "  --json lists %d more.\n", more)
		}
	}
	text.WriteString("\nloadbot cannot see a program use its peer's port, a file's time, or the processor's counter or random numbers.\n")
	return text.String()
}
