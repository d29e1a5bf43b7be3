package child

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	tailBytes    = 8 << 10
	lineRunesMax = 400
)

// A Tail keeps the end of a program's output, in bounded memory. It may be
// used from several goroutines.
type Tail struct {
	mu   sync.Mutex
	text []byte // at most 2 × tailBytes
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	end := p[max(0, len(p)-tailBytes):]
	if len(t.text)+len(end) > 2*tailBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-tailBytes:]...)
	}
	t.text = append(t.text, end...)
	return len(p), nil
}

// Lines returns up to n of the last lines that are not blank, each an Excerpt.
func (t *Tail) Lines(n int) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(string(t.text)) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, Excerpt(line))
		}
	}
	return lines[max(0, len(lines)-n):]
}

// Excerpt makes another program's words one short line that cannot steer a
// terminal.
func Excerpt(text string) string {
	if short := fmt.Sprintf("%.*s", lineRunesMax, text); len(short) < len(text) {
		text = short + "…"
	}
	return units.Printable(spaces.Replace(text))
}

var spaces = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")
