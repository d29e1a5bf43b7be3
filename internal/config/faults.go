package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// MaxFaults bounds the work spent on a file that is no profile at all.
const MaxFaults = 100

// A Fault is one mistake in what a user wrote.
type Fault struct {
	Pos Pos
	// Key is the dotted key at fault, if there is one.
	Key string
	Err error
}

// FaultAt makes a fault that belongs to no key.
func FaultAt(pos Pos, format string, args ...any) Fault {
	return Fault{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (f Fault) Error() string {
	problem := quotation.ReplaceAllStringFunc(f.Err.Error(), maskQuoted)
	// A flag or variable is quoted whole in Pos, which shows its key already.
	if f.Key == "" || f.Pos.Line == 0 && strings.ContainsAny(f.Pos.Source, " =") {
		return fmt.Sprintf("%s: %s", f.Pos, problem)
	}
	return fmt.Sprintf("%s: %s: %s", f.Pos, units.Printable(f.Key), problem)
}

var quotation = regexp.MustCompile(`"([^"\\]|\\.)*"`)

// maskQuoted hides the secrets in what a fault quotes of the user's text.
func maskQuoted(quoted string) string {
	text, _ := strconv.Unquote(quoted) // or nothing, which has no secret
	if masked := secret.MaskNamed(text); masked != text {
		return strconv.Quote(masked)
	}
	return quoted
}

// A GroupError is a driver's error in the options that one group ends up with.
// Err begins with the key, as "options.KEY: ".
type GroupError struct {
	Group string
	Err   error
}

func (e *GroupError) Error() string {
	return fmt.Sprintf("groups.%s.%v", units.Printable(e.Group), e.Err)
}

func (e *GroupError) Unwrap() error { return e.Err }

// Faults gathers every fault, so that the user can mend them in one go.
type Faults []Fault

// Add notes a fault, but only once: an anchor or a flag may bring it to many groups.
func (fs *Faults) Add(pos Pos, key, format string, args ...any) {
	err := fmt.Errorf(format, args...)
	seen := func(f Fault) bool { return f.Pos == pos && f.Err.Error() == err.Error() }
	if !fs.Full() && !slices.ContainsFunc(*fs, seen) {
		*fs = append(*fs, Fault{pos, key, err})
	}
}

// AddRepeat notes that a key is written twice.
func (fs *Faults) AddRepeat(again, first *Value) {
	fs.Add(again.Pos, "", "the key %s is already set at %s: keep one of the two", units.Quote(again.Key), first.Pos)
}

// Full reports whether there is no use in looking for more.
func (fs Faults) Full() bool { return len(fs) >= MaxFaults }

// Err returns the faults as one error, or nil if there are none.
func (fs Faults) Err() error {
	if len(fs) == 0 {
		return nil
	}
	return fs
}

// Error lists the faults one a line: those of flags, then each file's in order.
func (fs Faults) Error() string {
	byLine := func(a, b Fault) int {
		if a.Pos.Line == 0 || b.Pos.Line == 0 || a.Pos.Source == b.Pos.Source {
			return cmp.Compare(a.Pos.Line, b.Pos.Line)
		}
		return cmp.Compare(a.Pos.Source, b.Pos.Source)
	}
	var lines []string
	for _, f := range slices.SortedStableFunc(slices.Values(fs), byLine) {
		lines = append(lines, f.Error())
	}
	if fs.Full() {
		lines = append(lines, fmt.Sprintf("stopped after %d problems", MaxFaults))
	}
	return strings.Join(lines, "\n")
}
