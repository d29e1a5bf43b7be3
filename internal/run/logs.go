package run

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

// The logs of a run share logsBytes, within these bounds for each.
const (
	logsBytes   = 64 << 20
	minLogBytes = 4 << 10
	maxLogBytes = 4 << 20
)

// Logs takes what programs print, and masks the run's secrets in it. It may be nil.
type Logs struct {
	// Show, unless nil, is given each line that is meant for people, as it comes.
	Show io.Writer
	// Keep is for a single run, whose Texts are wanted.
	Keep bool

	mu     sync.Mutex
	mask   func(string) string
	byName map[string]*boundedLog
}

// open returns the participant.Run.Printed of a test.
func (l *Logs) open(t *Test) func(name string, line []byte, forPeople bool) {
	if l == nil || l.Show == nil && !l.Keep {
		return nil
	}
	mask, processes := t.secrets.Mask, t.lineup.Servers
	for _, command := range t.lineup.Commands {
		processes += command.Clients
	}
	limit := min(max(logsBytes/max(processes, 1), minLogBytes), maxLogBytes)
	if l.Keep {
		l.mask, l.byName = mask, map[string]*boundedLog{}
	}
	return func(name string, line []byte, forPeople bool) {
		if l.Show != nil && forPeople {
			fmt.Fprintf(l.Show, "%s: %s\n", name, child.Excerpt(mask(string(child.Plain(line)))))
		}
		if !l.Keep {
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.byName[name] == nil {
			l.byName[name] = &boundedLog{half: limit / 2}
		}
		l.byName[name].add(child.Plain(line))
	}
}

// Texts gives each program's name and lines, once the run is over. They are masked only now, when all secrets are known.
func (l *Logs) Texts(yield func(name, text string) bool) {
	for _, name := range slices.Sorted(maps.Keys(l.byName)) {
		var text strings.Builder
		for line := range strings.Lines(l.byName[name].String()) {
			text.WriteString(l.mask(strings.TrimSuffix(line, "\n")) + "\n")
		}
		if !yield(name, text.String()) {
			return
		}
	}
}

// A boundedLog keeps the first lines and the last, each in so many bytes.
type boundedLog struct {
	half       int
	head, tail bytes.Buffer
	dropped    int
}

func (b *boundedLog) add(line []byte) {
	end := "\n"
	if longest := b.half / 2; len(line) > longest {
		line, end = line[:longest], "…\n"
	}
	to := &b.tail
	if b.tail.Len() == 0 && b.head.Len()+len(line)+len(end) <= b.half {
		to = &b.head
	}
	to.Write(line)
	to.WriteString(end)
	for b.tail.Len() > b.half {
		b.tail.Next(bytes.IndexByte(b.tail.Bytes(), '\n') + 1)
		b.dropped++
	}
}

func (b *boundedLog) String() string {
	if b.dropped == 0 {
		return b.head.String() + b.tail.String()
	}
	return fmt.Sprintf("%s… loadbot left out %d lines here\n%s", &b.head, b.dropped, &b.tail)
}
