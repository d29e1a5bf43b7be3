package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxProblems bounds the work spent on a file that is no profile at all.
const maxProblems = 100

// A problem is one fault in a profile.
type problem struct {
	pos Pos
	// key is the dotted key at fault, if there is one.
	key     string
	message string
}

func (p problem) Error() string {
	// A flag or variable is quoted whole in pos, which shows its key already.
	if p.key == "" || p.pos.Line == 0 && strings.ContainsAny(p.pos.Source, " =") {
		return fmt.Sprintf("%s: %s", p.pos, p.message)
	}
	return fmt.Sprintf("%s: %s: %s", p.pos, units.Printable(p.key), p.message)
}

func problemAt(pos Pos, format string, args ...any) problem {
	return problem{pos: pos, message: fmt.Sprintf(format, args...)}
}

// problems gathers every fault, so that the user can mend them in one go.
type problems []problem

func (ps *problems) add(pos Pos, key, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// An anchor or a flag may bring one fault to many groups.
	seen := func(p problem) bool { return p.pos == pos && p.message == message }
	if !ps.full() && !slices.ContainsFunc(*ps, seen) {
		*ps = append(*ps, problem{pos, key, message})
	}
}

func (ps problems) full() bool { return len(ps) >= maxProblems }

// err returns the problems as one error, or nil if there are none.
func (ps problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Error lists the problems one a line: those of flags, then each file's in order.
func (ps problems) Error() string {
	byLine := func(a, b problem) int {
		if a.pos.Line == 0 || b.pos.Line == 0 || a.pos.Source == b.pos.Source {
			return cmp.Compare(a.pos.Line, b.pos.Line)
		}
		return cmp.Compare(a.pos.Source, b.pos.Source)
	}
	var lines []string
	for _, p := range slices.SortedStableFunc(slices.Values(ps), byLine) {
		lines = append(lines, p.Error())
	}
	if ps.full() {
		lines = append(lines, fmt.Sprintf("stopped after %d problems", maxProblems))
	}
	return strings.Join(lines, "\n")
}

// A placedError is another's error, reworded to say where its keys were set.
type placedError struct {
	message string
	cause   error
}

func (e placedError) Error() string { return e.message }

func (e placedError) Unwrap() error { return e.cause }

// placeKeys adds the place to each line of err that begins with a dotted key of
// the tree. A driver knows its settings only by such keys.
func placeKeys(err error, tree *Value) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		key, message, _ := strings.Cut(line, ": ")
		if block, _, _ := strings.Cut(key, "."); block != "server" && block != "options" {
			continue
		}
		if v := tree.at(key); v != nil {
			lines[i] = problem{v.Pos, key, message}.Error()
		}
	}
	return placedError{strings.Join(lines, "\n"), err}
}

func joinKey(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
