package result

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Shard is one part of a run, for one process. The zero Shard is the whole.
type Shard struct {
	// Index counts from 0.
	Index int `json:"index"`
	Count int `json:"count"`
}

// String writes the shard as --shard takes it.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// A Part is what a shard's result says of itself.
type Part struct {
	Shard
	// Rules are kept to be judged on the whole.
	Rules []string `json:"rules,omitempty"`
}

// shardsMax is far more than a run has matches to deal.
const shardsMax = 1 << 20

// ParseShard reads a shard written as I/N.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	switch {
	case indexErr != nil || countErr != nil || index < 0 || count < 1:
		return Shard{}, fmt.Errorf("%s is not a shard: write I/N, such as 0/3 for the first of three", units.Quote(text))
	case count > shardsMax:
		return Shard{}, fmt.Errorf("%d shards is past the limit of %d", count, shardsMax)
	case index >= count:
		return Shard{}, fmt.Errorf("there is no shard %d of %d: shards count from 0, so the last is %d/%[2]d", index, count, count-1)
	}
	return Shard{index, count}, nil
}
