package recording

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A pingLog is what a file of ping's output holds. That may be several runs
// of ping, which are replayed one after another.
type pingLog struct {
	recognised bool
	probes     []probe
	duplicates int
	// unlisted counts the replies that a summary has and the lines lack.
	unlisted int
	// unknown counts the probes before a run's first line, if no summary tells their fate.
	unknown int
	// summary is of all runs, and last of the latest, until its times are read.
	summary, last summary

	clock steadyClock
	// reports has the lines of the Unix ping that is under way, and highest
	// the highest of their numbers.
	reports []report
	highest int
	unix    bool
	// firstNumber is that of a run's first probe, and opening is how its first line begins.
	firstNumber int
	opening     string
	// inWindowsRun is true from a heading until the summary.
	inWindowsRun bool
	// afterSummary counts the sentences since, which were probes if the run goes on.
	afterSummary int
	// rows counts the lines since the last heading that could be a table's.
	rows int
	// headed is true once a heading has named an address.
	headed      bool
	afterDashes bool
}

// A report is a line about a numbered probe. Its number does not wrap.
type report struct {
	number int
	probe
}

func scanPing(text string) (*pingLog, error) {
	log := &pingLog{inWindowsRun: true, firstNumber: 1}
	var fields []field
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.Trim(line, "0123456789.,;\t \n") == "" {
			log.rows += min(len(strings.TrimSpace(line)), 1)
			continue // which spares a large table the work below
		}
		if strings.Contains(line, "\x1b") {
			line = colourCode.ReplaceAllString(line, "")
		}
		// The table that Export-Csv or a spreadsheet makes of lines has them in quotes.
		at, line, stamped := cutStamp(strings.Trim(strings.TrimSpace(line), `"`))
		if line == "" {
			continue
		}
		fields = appendFields(fields[:0], line)
		p := lostProbe
		if rtt, ok := roundTrip(fields); ok {
			p.rtt = rtt
			// A line is stamped when the reply comes.
			if stamped && at.whole {
				p.sent = log.clock.read(at.at) - rtt.Truncate(time.Second)
			} else if stamped {
				p.sent = log.clock.read(at.at) - rtt
			}
		}
		if err := log.scanLine(line, fields, p); err != nil {
			return nil, lineError{number, err}
		}
	}
	return log, log.endRun(summary{})
}

func (l *pingLog) scanLine(line string, fields []field, p probe) error {
	afterDashes := l.afterDashes
	l.afterDashes = strings.HasPrefix(strings.TrimPrefix(line, "^C"), "--- ")
	if number, ok := sequence(line, fields); ok {
		return l.report(number, p, line)
	}
	if afterDashes || strings.Contains(line, "transmitted") {
		if m := unixCounts.FindStringSubmatch(line); m != nil {
			l.becomeUnix()
			l.last = summary{sent: int(atoi(m[1])), received: int(atoi(m[2]))}
			l.summary.sent += max(l.last.sent, l.last.received)
			return l.endRun(l.last)
		}
	}
	if strings.HasPrefix(line, "PING") && strings.Contains(line, "(") && address.MatchString(line) {
		l.recognised = l.recognised || strings.Contains(line, "bytes")
		err := l.endRun(summary{})
		if l.headed, l.firstNumber = true, 1; strings.Contains(line, "): ") || strings.HasPrefix(line, "PING6(") {
			l.firstNumber = 0 // BSD, macOS and BusyBox
		}
		return err
	}
	if l.unix {
		if m := unixTimes.FindStringSubmatch(line); m != nil && l.last.received > 0 {
			l.summary.addTimes(summary{received: l.last.received, min: millis(m[1]), mean: millis(m[2]), max: millis(m[3]), deviation: millis(m[4])})
			l.last = summary{}
		}
		return nil
	}
	return l.scanWindowsLine(line, fields, p)
}

// becomeUnix forgets the sentences that were taken for Windows' time-outs.
func (l *pingLog) becomeUnix() {
	if !l.unix {
		l.recognised, l.unix, l.probes = true, true, nil
	}
}

func millis(number string) time.Duration {
	value, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	return field{value: value}.duration()
}

// report notes a line about a numbered probe.
func (l *pingLog) report(number int, p probe, line string) error {
	const wrap, nearby = 1 << 16, 1 << 10
	l.becomeUnix()
	opening, _, _ := strings.Cut(line, "seq")
	if len(l.reports) > 0 {
		ahead := ((number-l.highest)%wrap+wrap+nearby)%wrap - nearby
		// Numbers that start again with no header are a new run, if this is
		// too far back to be a late reply, or if grep has taken every header.
		again := !l.headed && number == l.reports[0].number && opening == l.opening && l.reports[0].rtt != unanswered
		if number <= 1 && (ahead < -16 || ahead > nearby || again && l.highest < wrap-nearby) && !strings.Contains(line, "DUP") && p.rtt < 10*time.Second {
			if err := l.endRun(summary{}); err != nil {
				return err
			}
		} else {
			number = l.highest + ahead
		}
	}
	if len(l.reports) == 0 {
		l.highest, l.opening = number, opening
	}
	l.highest = max(l.highest, number)
	l.reports = append(l.reports, report{number, p})
	if len(l.probes)+l.highest-l.reports[0].number >= maxProbes {
		return errTooManyProbes
	}
	return nil
}

// endRun turns the reports of a Unix ping into probes. A number that has no
// line is a lost probe, and so is each further one that the summary counts.
func (l *pingLog) endRun(s summary) error {
	if len(l.reports) == 0 {
		if s.received > 0 {
			l.unlisted += s.received
			return nil
		}
		return l.addLost(s.sent)
	}
	first := slices.MinFunc(l.reports, func(a, b report) int { return a.number - b.number }).number
	run, replies := slices.Repeat([]probe{lostProbe}, l.highest-first+1), 0
	for _, r := range l.reports {
		switch p := &run[r.number-first]; {
		case r.rtt == unanswered:
		case p.rtt == unanswered:
			*p = r.probe
			replies++
		default:
			l.duplicates++
		}
	}
	l.reports = l.reports[:0]
	missing, before := max(s.sent-len(run), 0), max(first-l.firstNumber, 0)
	if s.received > replies {
		l.unlisted, missing = l.unlisted+s.received-replies, 0
	} else if s.sent == 0 && l.headed {
		l.unknown += before
	}
	if err := l.addLost(min(before, missing)); err != nil {
		return err
	}
	l.probes = append(l.probes, run...)
	return l.addLost(missing - min(before, missing))
}

func (l *pingLog) addLost(n int) error {
	if len(l.probes)+n > maxProbes {
		return errTooManyProbes
	}
	l.probes = append(l.probes, slices.Repeat([]probe{lostProbe}, max(n, 0))...)
	return nil
}

func (l *pingLog) hasReply() bool {
	return slices.ContainsFunc(l.probes, func(p probe) bool { return p.rtt != unanswered })
}

// certain is false if only a heading and sentences point to ping, and rows
// follow them as they would a table's title.
func (l *pingLog) certain() bool { return l.unix || l.hasReply() || l.summary.sent > 0 || l.rows < 2 }

func (r *Recording) fromPing(log *pingLog, options Options) error {
	if options.Column != "" || options.Unit != 0 {
		return errors.New("this is ping's output, and column and unit are for tables: leave them out")
	}
	s := log.summary
	if !log.hasReply() {
		if s.hasTimes && s.received > 0 {
			return r.fromSummary(s)
		}
		return noReply(max(s.sent, len(log.probes)))
	}
	r.Figures.Duplicates = log.duplicates
	r.note("read as the output of ping")
	if err := r.fromProbes(log.probes, options.Interval); err != nil {
		return err
	}
	if log.duplicates > 0 {
		r.note("left out %s: only the first reply to a probe counts", count(log.duplicates, "duplicate"))
	}
	if !log.unix {
		// Ctrl-C may take the line of the last probe.
		log.unlisted = s.sent - len(log.probes)
		if log.unlisted == 1 {
			log.unlisted = 0
		}
		if r.Figures.Replies < r.Figures.Sent && len(timedProbes(log.probes)) < 2 {
			r.note("a time-out is replayed as one interval, although Windows waits up to 4s for each")
		}
	}
	if log.unknown > 0 {
		r.warn("left out %s before the first line: with no summary, there is no telling whether they were lost or cut from the file", count(log.unknown, "probe"))
	}
	if log.unlisted > 0 {
		r.warn("ping's summary counts %s more than the file has lines for: only the lines are replayed", count(log.unlisted, "probe"))
	}
	return nil
}
