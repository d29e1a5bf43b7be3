package child

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	tailBytes    = 8 << 10
	lineRunesMax = 400
	lineBytesMax = (lineRunesMax + 1) * utf8.UTFMax
)

// A Tail keeps the end of a program's output, in bounded memory. It keeps the
// beginning of each line, since a secret is known by its own. It may be used
// from several goroutines.
type Tail struct {
	mu   sync.Mutex
	text []byte // at most 2 × tailBytes
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(p) {
		if len(t.text)+lineBytesMax >= 2*tailBytes {
			_, whole, _ := bytes.Cut(t.text[len(t.text)-tailBytes:], []byte("\n"))
			t.text = append(t.text[:0], whole...)
		}
		room := lineBytesMax - (len(t.text) - 1 - bytes.LastIndexByte(t.text, '\n'))
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		t.text = append(t.text, line[:min(len(line), room)]...)
		if ended {
			t.text = append(t.text, '\n')
		}
	}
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
