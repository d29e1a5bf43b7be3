package recording

import (
	"iter"
	"regexp"
	"strings"
	"time"
)

// A line is one of a tool's output that is not empty, without the time that a logger put in front.
type line struct {
	// text is empty if the line has only a time.
	text    string
	number  int
	stamp   stamp
	stamped bool
}

// colourCode is what a colouring filter or a terminal's log leaves in a line.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[a-zA-Z]")

// plain takes out colours, and the no-break spaces with which a web page keeps columns.
func plain(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode.ReplaceAllString(text, "")
	}
	return strings.ReplaceAll(text, "\u00a0", " ")
}

// tidy takes off the quotes that Export-Csv or a spreadsheet puts round a line.
func tidy(line string) string { return strings.TrimSpace(strings.Trim(strings.TrimSpace(line), `"`)) }

func newLine(text string, number int) line {
	l := line{number: number}
	l.stamp, l.text, l.stamped = cutStamp(tidy(text))
	return l
}

func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		number := 0
		for text := range strings.Lines(text) {
			number++
			if l := newLine(text, number); (l.text != "" || l.stamped) && !yield(l) {
				return
			}
		}
	}
}

// reply is the probe that a line reports. A line is stamped when the reply comes.
func (l line) reply(rtt time.Duration, clock *steadyClock) probe {
	p := probe{rtt: rtt, sent: untimed}
	if l.stamped && l.stamp.whole {
		p.sent = clock.read(l.stamp.at) - rtt.Truncate(time.Second)
	} else if l.stamped {
		p.sent = clock.read(l.stamp.at) - rtt
	}
	return p
}

// A mark is a line that only one format has. Its word spares other lines the pattern.
type mark struct {
	word    string
	pattern *regexp.Regexp
}

func newMark(word, pattern string) mark { return mark{word, regexp.MustCompile(pattern)} }

// match returns the pattern's groups, or nil.
func (m mark) match(line string) []string {
	if !strings.Contains(line, m.word) {
		return nil
	}
	return m.pattern.FindStringSubmatch(line)
}

func (m mark) in(text string) bool {
	return anyLine(text, m.word, func(text string) bool {
		l := newLine(text, 0)
		return m.pattern.MatchString(l.text) || l.stamped && m.pattern.MatchString(text)
	})
}

// anyLine reports whether a line that has the word passes the test.
func anyLine(text, word string, test func(line string) bool) bool {
	for {
		at := strings.Index(text, word)
		if at < 0 {
			return false
		}
		var line string
		line, text, _ = strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
		if test(tidy(line)) {
			return true
		}
	}
}
