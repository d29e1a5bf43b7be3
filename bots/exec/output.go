package exec

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/child"
)

const (
	maxLine   = 256 << 10
	lastLines = 10
	// maxFalseStarts bounds the work on a line that is full of braces.
	maxFalseStarts = 8
)

// A transcript reads what one program prints. Its functions are called from
// the goroutines that read standard output and standard error.
type transcript struct {
	game *game
	// speaker names the program in notes.
	speaker string
	// dismissed ends when the program is told to. What it reports after that
	// is not of the run, and would swell the rates.
	dismissed context.Context
	// onAwaited is called for each line that contains awaited, unless that is empty.
	awaited   string
	onAwaited func()
	onSample  func(sample)
	// onView is nil when views are not wanted.
	onView func(*play.View)

	stdout, stderr child.LineWriter
	// other keeps the lines that are meant for people.
	other child.Tail
}

func (t *transcript) attach(cmd *exec.Cmd) {
	lines := child.LineWriter{Take: t.line, BytesMax: maxLine}
	t.stdout, t.stderr = lines, lines
	cmd.Stdout, cmd.Stderr = &t.stdout, &t.stderr
}

// finish reads the unfinished last lines of a program that has exited.
func (t *transcript) finish() {
	t.stdout.Flush()
	t.stderr.Flush()
}

// recordKey finds the lines that were meant as records, even with the wrong quotes.
var recordKey = regexp.MustCompile(`["'](metric|view)\\?["']\s*:`)

func (t *transcript) line(line []byte) {
	if t.awaited != "" && bytes.Contains(line, []byte(t.awaited)) {
		t.onAwaited()
	}
	if !t.takeRecords(line) {
		_, _ = t.other.Write(append(line, '\n'))
	}
}

// takeRecords reads the records amid a line's other text, such as a logger's
// prefix. It reports whether there were any, and all of them JSON.
func (t *transcript) takeRecords(line []byte) (found bool) {
	for rest := line; ; found = true {
		key := recordKey.FindIndex(rest)
		if key == nil {
			return found
		}
		isView := rest[key[0]+1] == 'v'
		r, after, ok := cutRecord(rest, key[0])
		switch {
		case t.dismissed.Err() != nil, !ok && isView && t.onView == nil:
			return false
		case !ok && len(line) == maxLine:
			t.reject(line, &rejection{causeMalformed, fmt.Sprintf("a line may have up to %d KiB", maxLine>>10)})
			return false
		case !ok:
			t.reject(line, &rejection{causeMalformed, "it is not a JSON object, on one line, with text for its metric and cause"})
			return false
		}
		if problem := t.take(r); problem != nil {
			t.reject(line, problem)
		}
		rest = after
	}
}

// cutRecord finds the object that holds the key at the given index.
func cutRecord(text []byte, key int) (r record, rest []byte, ok bool) {
	start := key
	for range maxFalseStarts {
		if start = bytes.LastIndexByte(text[:start], '{'); start < 0 {
			break
		}
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		r = record{}
		if decoder.Decode(&r) != nil {
			continue
		}
		if end := start + int(decoder.InputOffset()); end > key && (r.Metric != nil || r.View != nil) {
			return r, text[end:], true
		}
	}
	return record{}, nil, false
}

func (t *transcript) take(r record) *rejection {
	if r.Metric != nil {
		s, problem := t.game.catalogue.sample(r)
		if problem == nil {
			t.emit(s)
		}
		return problem
	}
	if t.onView != nil {
		view, err := parseView(r.View, &t.game.schema)
		if err != nil {
			return &rejection{causeBadView, err.Error()}
		}
		t.onView(view)
	}
	return nil
}

func (t *transcript) emit(s sample) {
	s.at = t.game.now()
	t.onSample(s)
}

func (t *transcript) reject(line []byte, problem *rejection) {
	t.emit(sample{id: samplesRejected, kind: metric.Counter, value: 1, cause: problem.cause})
	t.game.notes.add(problem.why, fmt.Sprintf("%s printed a line that was rejected, because %s:", t.speaker, problem.why), string(line))
}

// report notes what became of the program, with its last lines.
func (t *transcript) report(what string) {
	lines := t.other.Lines(lastLines)
	if len(lines) == 0 {
		t.game.notes.add(what, fmt.Sprintf("%s: %s. It printed no message.", t.speaker, what))
		return
	}
	t.game.notes.add(what, fmt.Sprintf("%s: %s. Its last lines:", t.speaker, what), lines...)
}
