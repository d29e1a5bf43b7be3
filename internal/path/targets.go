package path

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	// targetsMax bounds the servers that clients and matchmakers may name.
	targetsMax = 100_000
	// targetsNamed is how many targets one message names.
	targetsNamed = 5
)

// ErrNotAllowed is the error for a server that the profile does not vouch for.
var ErrNotAllowed = errors.New(driver.TargetNotAllowed)

// Targets keeps the servers of one run, but for the matches that it hosts. Its
// methods may be called from any goroutine.
type Targets struct {
	// Allows reports whether a client or a matchmaker may send a bot to a HOST:PORT.
	Allows func(name string) bool

	mu     sync.Mutex
	byName map[string]*Target
}

// Find looks up a server that somebody other than the user has named, if it is allowed.
func (ts *Targets) Find(ctx context.Context, name string) (*Target, error) {
	if !ts.Allows(name) {
		return nil, ErrNotAllowed
	}
	return ts.Add(ctx, name)
}

// Add looks up a server that the user has named.
func (ts *Targets) Add(ctx context.Context, name string) (*Target, error) {
	ts.mu.Lock()
	t := ts.byName[name]
	ts.mu.Unlock()
	if t != nil {
		return t, nil
	}
	t, err := lookUp(ctx, name)
	if err != nil {
		return nil, err
	}

	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch {
	case ts.byName[name] != nil:
		return ts.byName[name], nil
	case len(ts.byName) == targetsMax:
		return nil, fmt.Errorf("a run has at most %d targets", targetsMax)
	case ts.byName == nil:
		ts.byName = map[string]*Target{}
	}
	ts.byName[name] = t
	return t, nil
}

// NoteFailure records that the path's bot could not join. It reports whether
// every target has now let a bot time out without a word.
func (ts *Targets) NoteFailure(p *Path) (hopeless bool) {
	t := p.target
	if t == nil || t.hosted {
		return false
	}
	if p.Refused() {
		t.refused.raise()
	}
	// A bot whose packets never left says nothing of the target.
	if !t.tried.Load() || t.givenUp.Swap(true) {
		return false
	}
	hope := slices.ContainsFunc(ts.all(), func(t *Target) bool { return !t.givenUp.Load() })
	return !hope && !ts.AnyAnswered() && ts.Silence() != nil
}

func (ts *Targets) all() []*Target {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Collect(maps.Values(ts.byName))
}

// AnyAnswered reports whether a datagram has come from any target.
func (ts *Targets) AnyAnswered() bool {
	return slices.ContainsFunc(ts.all(), func(t *Target) bool { return t.answered.Load() })
}

// Silence names the targets that were sent something, let a bot time out and
// never answered. It is nil if there are none.
func (ts *Targets) Silence() error {
	silent := slices.DeleteFunc(ts.all(), func(t *Target) bool { return !t.tried.Load() || !t.givenUp.Load() || t.answered.Load() })
	if len(silent) == 0 {
		return nil
	}
	slices.SortFunc(silent, func(a, b *Target) int { return strings.Compare(a.name, b.name) })
	var names []string
	for _, t := range silent[:min(len(silent), targetsNamed)] {
		names = append(names, t.String())
	}
	list := strings.Join(names, ", ")
	if more := len(silent) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	protocol := "UDP"
	if silent[0].streamed.Load() {
		protocol = "TCP"
	}
	if slices.ContainsFunc(silent, func(t *Target) bool { return !t.refused.Load() }) {
		return fmt.Errorf("no answer from %s: check that the server runs there, speaks this driver's protocol, and that %s gets through", list, protocol)
	}
	return fmt.Errorf("no answer from %s: nothing is listening there; start the server, or check the port and that it speaks %s", list, protocol)
}
