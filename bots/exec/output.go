package exec

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

const (
	// maxLine lets the samples of any one line fit in a bot's queue.
	maxLine = 2 * participant.SamplesMax
	// So many of a program's last lines are shown, and of its last on standard error.
	lastLines, lastErrors = 10, 3
)

// flushEachLine is advice that also a program which cannot be changed can follow.
const flushEachLine = "flush each line (a C program does behind stdbuf -oL, and Python with -u)"

// A listener takes what a transcript finds, from the goroutines that read a program's output.
type listener interface {
	// awaited is called for each line that contains the awaited text.
	awaited()
	samples(batch)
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
}

// read reports whether the line is meant for people.
func (t *transcript) read(line []byte) bool {
	if t.awaited != "" && bytes.Contains(line, []byte(t.awaited)) {
		t.listener.awaited()
	}
	for i := range t.program.patterns {
		if b, problem, ok := t.program.patterns[i].match(line); ok {
			if problem != nil {
				t.game.coverage.noteMissed(t.program, t.program.patterns[i].metric)
			}
			t.take(line, b, problem)
		}
	}
	rest, found := t.readRecords(line)
	return !t.readNotices(line, rest) && !found
}

// readHeldBack takes a line of a stream that said nothing until its process was
// told to end. It has probably lain in a buffer, so nobody knows when it happened.
func (t *transcript) readHeldBack(line []byte) {
	for _, p := range t.program.patterns {
		if _, _, ok := p.match(line); ok {
			t.game.coverage.noteMissed(t.program, p.metric)
			t.game.notes.add("held back", t.speaker+" printed lines that match a pattern only once it was told to end, so they do not count. "+
				"It must "+flushEachLine+". The first was:", string(line))
		}
	}
}

func (t *transcript) keep(line []byte) { _, _ = t.other.Write(append(line, '\n')) }

func (t *transcript) keepError(line []byte) {
	t.keep(line)
	_, _ = t.errors.Write(append(line, '\n'))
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
func (t *transcript) readRecords(line []byte) (rest []byte, found bool) {
	for rest = line; ; found = true {
		key := recordKey.FindIndex(rest)
		if key == nil {
			return rest, found
		}
		isView := rest[key[0]+1] == 'v'
		r, after, ok := cutRecord(rest, key[0], record.isReport)
		switch {
		case !ok && isView && !t.wantsViews:
			return nil, false
		case !ok && len(line) == maxLine:
			t.reject(line, &rejection{causeMalformed, fmt.Sprintf("a line may have up to %d KiB", maxLine>>10)})
			return nil, false
		case !ok:
			t.reject(line, &rejection{causeMalformed, "it is not a JSON object, on one line, with text for its metric and cause"})
			return nil, false
		case r.Metric != nil:
			b, problem := r.batch(t.game.catalogue)
			t.take(line, b, problem)
		case t.wantsViews:
			t.reject(line, t.listener.message(record{View: r.View, Bot: r.Bot}))
		}
		rest = after
	}
}

// readNotices reads the connect, joined and left in the rest of a line. A logger
// may use those words too, so a line that is not JSON is no fault.
func (t *transcript) readNotices(line, rest []byte) (found bool) {
	for key := noticeKey.FindIndex(rest); key != nil; key = noticeKey.FindIndex(rest) {
		r, after, ok := cutRecord(rest, key[0], record.isNotice)
		if !ok {
			break
		}
		t.reject(line, t.listener.message(r))
		rest, found = after, true
	}
	return found
}

func (t *transcript) take(line []byte, b batch, problem *rejection) {
	if problem == nil {
		t.listener.samples(b)
	}
	t.reject(line, problem)
}

// reject counts and notes the problem, unless it is nil.
func (t *transcript) reject(line []byte, problem *rejection) {
	if problem == nil {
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
