package aggregate

import (
	"slices"
	"strings"
)

const (
	// maxCauses bounds a metric's causes, which may be a server's own words.
	maxCauses = 64
	// otherCauses holds the samples of those beyond maxCauses.
	otherCauses = "other"
	// maxCauseBytes is where a cause is cut off.
	maxCauseBytes = 200
)

// CleanCause returns the name under which a cause is kept.
func CleanCause(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), maxCauseBytes)], "?")
}

// AddCause adds value to one of the causes, which may be nil, and returns them.
// Beside the known ones, it keeps the maxCauses names that sort first, so that
// what is kept does not depend on the order of samples or merges.
func AddCause[T any](causes map[string]T, known []string, name string, value T, add func(sum, value T) T) map[string]T {
	if causes == nil {
		causes = map[string]T{}
	}
	sum, seen := causes[name]
	if !seen {
		name = CleanCause(name)
		sum, seen = causes[name]
	}
	causes[name] = add(sum, value)
	if seen {
		return causes
	}
	if last, n := lastUnknown(causes, known); n > maxCauses {
		causes[otherCauses] = add(causes[otherCauses], causes[last])
		delete(causes, last)
	}
	return causes
}

// Plus is AddCause's add for counts.
func Plus(sum, n int64) int64 { return sum + n }

// Folded reports whether a cause's samples, if it had any, went among the others.
func Folded[T any](causes map[string]T, known []string, name string) bool {
	_, anyFolded := causes[otherCauses]
	last, n := lastUnknown(causes, known)
	return anyFolded && n == maxCauses && name > last && name != otherCauses && !slices.Contains(known, name)
}

// lastUnknown counts the causes that may be folded, and finds the one that sorts last.
func lastUnknown[T any](causes map[string]T, known []string) (last string, n int) {
	for name := range causes {
		if name != otherCauses && !slices.Contains(known, name) {
			last, n = max(last, name), n+1
		}
	}
	return last, n
}
