package exec

import (
	"hash/maphash"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

const (
	// maxEchoes bounds the lines that wait for their copies. Past it, a copy may count again.
	maxEchoes = 1 << 16
	// ofRecord stands in for a pattern's number.
	ofRecord = -1
)

// echoes pairs what a process prints with its copy in the log, so that it counts once.
type echoes struct {
	seed maphash.Seed
	// ahead is how many more times each text has been printed than logged.
	ahead map[echoKey]int
}

// An echoKey is a line from where a pattern or a record begins, since a log often has a prefix of its own.
type echoKey struct {
	pattern int
	text    uint64
}

func newEchoes() *echoes { return &echoes{seed: maphash.MakeSeed(), ahead: map[echoKey]int{}} }

// repeats reports whether the text has come the other way already. Without a log, e is nil.
func (e *echoes) repeats(pattern int, text []byte, from origin) bool {
	if e == nil {
		return false
	}
	if len(e.ahead) == maxEchoes {
		clear(e.ahead)
	}
	key, step := echoKey{pattern, maphash.Bytes(e.seed, child.Plain(text))}, 1
	if from.logged {
		step = -1
	}
	isCopy := e.ahead[key]*step < 0
	e.ahead[key] += step
	if e.ahead[key] == 0 {
		delete(e.ahead, key)
	}
	return isCopy
}
