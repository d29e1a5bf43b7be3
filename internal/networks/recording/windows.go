package recording

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scanWindowsLine reads a ping that numbers nothing, but has a line for each probe.
func (l *pingLog) scanWindowsLine(line string, fields []field, p probe) error {
	switch {
	case len(fields) >= 2 && fields[0].spaced && fields[1].spaced:
		l.inWindowsRun, l.afterHeading = false, false
		if s := &l.closing; len(fields) == 3 && fields[2].millis {
			s.min, s.max, s.mean, s.hasTimes = fromMillis(fields[0].value), fromMillis(fields[1].value), fromMillis(fields[2].value), true
		} else if l.headed || l.recognised {
			l.recognised = true
			l.sumUpListed(int(min(fields[0].value, math.MaxInt32)), int(min(fields[1].value, math.MaxInt32)))
		}
	case p.rtt != unanswered && isWindowsReply(line, fields):
		l.beginWindowsRun()
		err := l.addLost(l.afterSummary)
		l.recognised, l.inWindowsRun, l.afterSummary = true, true, 0
		l.probes = append(l.probes, p)
		return err
	case line[0] <= '9' && tracertHop.MatchString(line):
		l.inWindowsRun, l.afterSummary = false, 0 // Its sentences are not about ping's probes.
	case isHeading(line) && address.MatchString(line):
		if !l.headed && !l.recognised {
			l.probes = nil // a console's banner has sentences too
		}
		l.headed, l.inWindowsRun, l.afterHeading, l.afterSummary, l.rows = true, true, true, 0, 0
	case !isSentence(line):
		l.rows++
	case !l.inWindowsRun:
		l.afterSummary++ // Ctrl-Break prints a summary, and ping goes on
	default:
		l.recognised = l.recognised || l.headed && len(l.probes) > 0
		l.beginWindowsRun()
		return l.addLost(1)
	}
	return nil
}

// beginWindowsRun waits for a probe, since a summary has a heading too.
func (l *pingLog) beginWindowsRun() {
	if l.afterHeading {
		l.afterHeading = false
		l.endListedRun()
	}
}

// isWindowsReply reports whether a line with a round trip says who sent it.
func isWindowsReply(line string, fields []field) bool {
	head := line[:strings.IndexAny(line, "=<")]
	from := firstAddress(head)
	// A reply over IPv6 has a time and nothing else.
	overIPv6 := strings.Contains(from, ":") && len(fields) == 1 && strings.Contains(head, ": ")
	return overIPv6 || strings.HasPrefix(line, "Reply from ") && !strings.Contains(head, " on port ") || from != "" && strings.EqualFold(fields[len(fields)-1].key, "ttl")
}

func isHeading(line string) bool {
	return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
}

// isSentence reports whether a line ends as Windows ends each report of a lost
// probe: in a full stop, or in the two bytes of an East Asian one.
func isSentence(line string) bool {
	last, size := utf8.DecodeLastRuneInString(line)
	before, _ := utf8.DecodeLastRuneInString(line[:len(line)-size])
	switch {
	case line[0] == '#' || strings.Contains(line, "%") && strings.Contains(line, ")"):
		return false // a comment, or the wrapped end of the summary
	case last == '.' || last == '。' || last == '?' && before == '?':
		return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || r == '?' })
	}
	// Shift JIS, Big5 and GBK, read as Windows-1252, which has no character for 0x81.
	return (before == '\u0081' || before == utf8.RuneError) && last == 'B' || before == '¡' && (last == 'C' || last == '£')
}
