package loadbottest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// leakGrace is how much virtual time goroutines have to end after the run.
const leakGrace = 10 * time.Second

var (
	bubbleInStack  = regexp.MustCompile(`synctest bubble \d+`)
	creatorInStack = regexp.MustCompile(`\ncreated by (\S+).*\n\t(.+:\d+)`)
)

// bubbleOf names the bubble of the goroutine whose stack this is.
func bubbleOf(stack string) string { return bubbleInStack.FindString(stack) }

// leakError tells where the goroutines that are left in a bubble were started.
func leakError(bubble string) error {
	const asInAPanic = 2
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, asInAPanic) // A Builder takes everything.

	started := map[string]int{}
	for stack := range strings.SplitSeq(stacks.String(), "\n\n") {
		if creator := creatorInStack.FindStringSubmatch(stack); creator != nil && bubbleOf(stack) == bubble {
			started[fmt.Sprintf("%s, by %s", path.Base(creator[2]), creator[1])]++
		}
	}
	lines := []string{"goroutines of the server or of the bots outlived the run: each must end when its function's context does"}
	for _, place := range slices.Sorted(maps.Keys(started)) {
		lines = append(lines, fmt.Sprintf("  %d started at %s", started[place], place))
	}
	return errors.New(strings.Join(lines, "\n"))
}
