//go:build long

package result_test

import (
	"testing"

	"github.com/loadbot-project/loadbot/internal/result/resultfile"
)

// An endless reader leaves its buffer as it finds it, for speed.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessStreamIsRefusedInLittleMemory(t *testing.T) {
	wantRefusedWithin(t, 100<<20, func() error { _, err := resultfile.Decode(endless{}, "standard input"); return err })
}
