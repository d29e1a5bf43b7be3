package aggregate

import (
	"slices"
	"strings"
)

const (
	// maxCauses bounds a counter's causes, which may be a server's own words.
	maxCauses = 64
	// otherCauses holds the counts of those beyond maxCauses.
	otherCauses = "other"
	// maxCauseBytes is where a cause is cut off.
	maxCauseBytes = 200
)

// Causes splits a counter. It keeps the maxCauses names that sort first, so
// that what is kept does not depend on the order of samples or merges.
type Causes struct {
	// named is sorted by name.
	named []causeCount
	other int64
}

type causeCount struct {
	name  string
	count int64
}

// Add counts n for a cause.
func (c *Causes) Add(name string, n int64) {
	for i := range c.named {
		if c.named[i].name == name {
			c.named[i].count += n
			return
		}
	}
	if clean := strings.ToValidUTF8(name[:min(len(name), maxCauseBytes)], "?"); clean != name {
		c.Add(clean, n)
		return
	}
	i, _ := slices.BinarySearchFunc(c.named, name, func(c causeCount, name string) int { return strings.Compare(c.name, name) })
	if name == otherCauses || i == maxCauses {
		c.other += n
		return
	}
	if len(c.named) == maxCauses {
		c.other += c.named[maxCauses-1].count
		c.named = c.named[:maxCauses-1]
	}
	c.named = slices.Insert(c.named, i, causeCount{name, n})
}

// AddCauses adds the counts of from to into, within the bound of causes.
func AddCauses(into, from map[string]int64) map[string]int64 {
	if len(from) == 0 {
		return into
	}
	var sum Causes
	for _, counts := range []map[string]int64{into, from} {
		for name, n := range counts {
			sum.Add(name, n)
		}
	}
	return sum.ByName()
}

// ByName returns each cause's count.
func (c *Causes) ByName() map[string]int64 {
	counts := make(map[string]int64, len(c.named))
	for _, cause := range c.named {
		counts[cause.name] = cause.count
	}
	if c.other > 0 {
		counts[otherCauses] = c.other
	}
	return counts
}
