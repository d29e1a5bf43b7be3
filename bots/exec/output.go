package exec

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

const (
	// maxLine lets the samples of any one line fit in a bot's queue.
	maxLine = 2 * participant.SamplesMax
	// So many of a program's last lines are shown, and of its last on standard error.
	lastLines, lastErrors = 10, 3
)

// flushEachLine is advice for a program that holds its output back even from a terminal.
const flushEachLine = "flush each line"

// A listener takes what a transcript finds, from the goroutines that read a program's output.
type listener interface {
	// awaited is called for each line that contains the awaited text.
	awaited()
	// samples reports false if they came too late to count.
	samples(batch) bool
	// message takes a record that is no sample.
	message(record) *rejection
}

// A transcript reads the lines that one process prints.
type transcript struct {
	game     *game
	program  *program
	listener listener
	// speaker names the process in notes.
	speaker string
	awaited string
	// wantsViews says that a view that cannot be read is a fault, and not just another line.
	wantsViews bool
	// other keeps the lines that are meant for people, and errors those of them on standard error.
	other, errors child.Tail

	// reading lets one stream be read at a time, and guards the rest.
	reading sync.Mutex
	echoes  *echoes // nil unless the program has a log
	tallies tallies
}

// An origin is where and when a line came.
type origin struct {
	logged bool
	// late says that the process had been told to end, and spokeInTime that this stream had a line before that.
	late, spokeInTime bool
}

// read reports whether the line is meant for people.
func (t *transcript) read(line []byte, from origin) bool {
	t.reading.Lock()
	defer t.reading.Unlock()
	if t.awaited != "" && !from.late && bytes.Contains(line, []byte(t.awaited)) {
		t.listener.awaited()
	}
	t.readMatches(line, from)
	rest, found := t.readRecords(line, from)
	return !t.readNotices(line, rest, from) && !found
}

func (t *transcript) readMatches(line []byte, from origin) {
	for i, p := range t.program.patterns {
		b, problem, said := p.match(line)
		switch {
		case said == nil || t.echoes.repeats(i, said, from):
		case from.late && from.spokeInTime && !p.takesValue() && t.tallies.of(p.metric).excuseGoodbye():
		default:
			t.take(line, from, b, problem)
		}
	}
}

func (t *transcript) keep(line []byte) { _, _ = t.other.Write(append(child.Plain(line), '\n')) }

func (t *transcript) keepError(line []byte) {
	t.keep(line)
	_, _ = t.errors.Write(append(child.Plain(line), '\n'))
}

// tail gives the last lines for people. A program that dies flushes its standard
// output after it has said why, so the last errors are shown however far back they are.
func (t *transcript) tail() []string {
	lines := t.other.Lines(lastLines)
	earlier := slices.DeleteFunc(t.errors.Lines(lastErrors), func(line string) bool { return slices.Contains(lines, line) })
	if len(earlier) == 0 {
		return lines
	}
	return slices.Concat(earlier, []string{"…"}, lines)
}

// readRecords reads the samples and views amid a line's other text, such as a
// logger's prefix. It reports whether there were any, and all of them JSON.
func (t *transcript) readRecords(line []byte, from origin) (rest []byte, found bool) {
	for rest = line; ; found = true {
		key := recordKey.FindIndex(rest)
		if key == nil {
			return rest, found
		}
		isView := rest[key[0]+1] == 'v'
		r, after, ok := cutRecord(rest, key[0], record.isReport)
		switch {
		case !ok && isView && !t.wantsViews, t.echoes.repeats(ofRecord, rest[key[0]:], from):
		case !ok && isView:
			t.reject(line, from, malformed(line))
		case !ok:
			t.take(line, from, batch{metric: t.game.catalogue.meantBy(rest[key[0]:])}, malformed(line))
		case r.Metric != nil:
			b, problem := r.batch(t.game.catalogue)
			t.take(line, from, b, problem)
		case t.wantsViews && !from.late:
			t.reject(line, from, t.listener.message(record{View: r.View, Bot: r.Bot}))
		}
		if !ok {
			return nil, false
		}
		rest = after
	}
}

func malformed(line []byte) *rejection {
	if len(line) == maxLine {
		return &rejection{causeMalformed, fmt.Sprintf("a line may have up to %d KiB", maxLine>>10)}
	}
	return &rejection{causeMalformed, "it is not a JSON object, on one line, with text for its metric and cause"}
}

// readNotices reads the connect, joined, left and track in the rest of a line. A logger
// may use those words too, so a line that is not JSON is no fault.
func (t *transcript) readNotices(line, rest []byte, from origin) (found bool) {
	for key := noticeKey.FindIndex(rest); key != nil; key = noticeKey.FindIndex(rest) {
		r, after, ok := cutRecord(rest, key[0], record.isNotice)
		if !ok {
			break
		}
		if !from.late && !t.echoes.repeats(ofRecord, rest[key[0]:], from) {
			t.reject(line, from, t.listener.message(r))
		}
		rest, found = after, true
	}
	return found
}

// take passes samples on. With a problem, the batch only tells which metric is the poorer for it, if any.
func (t *transcript) take(line []byte, from origin, b batch, problem *rejection) {
	switch {
	case problem != nil:
		if b.metric != nil && !from.late {
			t.game.coverage.noteRejected(b.metric)
		}
		t.reject(line, from, problem)
	case !from.late && t.listener.samples(b):
		t.tallies.of(b.metric).inTime += b.amount()
	default:
		t.tallies.of(b.metric).late += b.amount()
	}
}

// reject counts and notes the problem, unless it is nil.
func (t *transcript) reject(line []byte, from origin, problem *rejection) {
	if problem == nil || from.late {
		return
	}
	t.listener.samples(problem.batch())
	if t.game.notes.lacks(problem.why) {
		t.game.notes.add(problem.why, fmt.Sprintf("%s printed a line that was rejected, because %s:", t.speaker, problem.why), string(line))
	}
}

// report notes what became of the process or of one of its bots, with its last
// lines. The subject calls the process, after who and what.
func (t *transcript) report(who, what, subject string) {
	lines := t.tail()
	if len(lines) == 0 {
		t.game.notes.add(what, fmt.Sprintf("%s: %s. %s printed no message.", who, what, subject))
		return
	}
	t.game.notes.add(what, fmt.Sprintf("%s: %s. %s last printed:", who, what, subject), lines...)
}
