package process

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

const (
	// lineBytesMax is where a long line is cut.
	lineBytesMax = 4096
	// tailLines is how much of a plugin's output goes with an error.
	tailLines = 10
)

var handshakePattern = regexp.MustCompile(`^\d+\|\d+\|\w+\|`)

// An output takes all that one plugin prints, in bounded memory.
type output struct {
	name string
	tail child.Tail
	// handshake gets the first line of standard output that looks like one.
	handshake chan string

	mu  sync.Mutex
	log io.Writer // nil unless the user wants to see it
}

func newOutput(name string, log io.Writer) *output {
	return &output{name: name, handshake: make(chan string, 1), log: log}
}

func (o *output) stderr() *child.LineWriter {
	return &child.LineWriter{BytesMax: lineBytesMax, Take: o.keep}
}

func (o *output) stdout() *child.LineWriter {
	shaken := false
	return &child.LineWriter{BytesMax: lineBytesMax, Take: func(line []byte) {
		if shaken || !handshakePattern.Match(line) {
			o.keep(line)
			return
		}
		shaken = true
		o.handshake <- strings.TrimSpace(string(line))
	}}
}

func (o *output) keep(line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.tail.Write(append(line, '\n'))
	if o.log != nil {
		fmt.Fprintf(o.log, "%s: %s\n", o.name, child.Excerpt(string(line)))
	}
}

// quoteTail returns the end of the output, to follow a message. A Go program
// that dies says why above its stacks, so then it starts from there.
func (o *output) quoteTail() string {
	lines := o.tail.Lines(1000)
	if len(lines) == 0 {
		return ""
	}
	first := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	if first < 0 {
		first = max(0, len(lines)-tailLines)
	}
	return "\nits output ends:\n  " + strings.Join(lines[first:min(len(lines), first+tailLines)], "\n  ")
}
