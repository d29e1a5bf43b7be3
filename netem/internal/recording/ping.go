package recording

import (
	"errors"
	"math"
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
	summary  summary

	clock steadyClock
	// reports has the lines of the Unix ping that is under way, and highest
	// the highest of their numbers.
	reports []report
	highest int
	unix    bool
	// inWindowsRun is true from a heading until the summary.
	inWindowsRun bool
	// headed is true once a heading has named an address.
	headed      bool
	afterDashes bool
}

// A report is a line about a numbered probe. Its number does not wrap.
type report struct {
	number int
	probe
}

// A summary is ping's own closing figures, of the last run in the file.
type summary struct {
	sent, received            int
	min, mean, max, deviation time.Duration
	hasTimes                  bool
}

func scanPing(text string) (*pingLog, error) {
	log := &pingLog{inWindowsRun: true}
	var fields []field
	number := 0
	for line := range strings.Lines(text) {
		number++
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
			l.recognised, l.unix = true, true
			l.summary = summary{sent: int(atoi(m[1])), received: int(atoi(m[2]))}
			return l.endRun(l.summary)
		}
	}
	if strings.HasPrefix(line, "PING") && strings.Contains(line, "(") && address.MatchString(line) {
		l.recognised = l.recognised || strings.Contains(line, "bytes")
		return l.endRun(summary{})
	}
	if l.unix {
		if m := unixTimes.FindStringSubmatch(line); m != nil {
			s := &l.summary
			s.min, s.mean, s.max, s.deviation, s.hasTimes = millis(m[1]), millis(m[2]), millis(m[3]), millis(m[4]), true
		}
		return nil
	}
	return l.scanWindowsLine(line, fields, p)
}

func millis(number string) time.Duration {
	value, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	return field{value: value}.duration()
}

// report notes a line about a numbered probe.
func (l *pingLog) report(number int, p probe, line string) error {
	const wrap, nearby = 1 << 16, 1 << 10
	if !l.unix {
		l.recognised, l.unix, l.probes = true, true, nil
	}
	if len(l.reports) > 0 {
		ahead := ((number-l.highest)%wrap+wrap+nearby)%wrap - nearby
		// Numbers that start again with no header are a new run, if this is
		// too far back to be a late reply.
		if number <= 1 && (ahead < -16 || ahead > nearby) && !strings.Contains(line, "DUP") && p.rtt < 10*time.Second {
			if err := l.endRun(summary{}); err != nil {
				return err
			}
		} else {
			number = l.highest + ahead
		}
	}
	if len(l.reports) == 0 || number > l.highest {
		l.highest = number
	}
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
		return nil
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
	l.probes, l.reports = append(l.probes, run...), l.reports[:0]
	if s.received > replies {
		l.unlisted += s.received - replies
		return nil
	}
	return l.addLost(s.sent - len(run))
}

func (l *pingLog) addLost(n int) error {
	if len(l.probes)+n > maxProbes {
		return errTooManyProbes
	}
	l.probes = append(l.probes, slices.Repeat([]probe{lostProbe}, max(n, 0))...)
	return nil
}

// scanWindowsLine reads a ping that numbers nothing, but has a line for each probe.
func (l *pingLog) scanWindowsLine(line string, fields []field, p probe) error {
	switch {
	case len(fields) >= 2 && fields[0].spaced && fields[1].spaced:
		l.inWindowsRun = false
		if s := &l.summary; len(fields) == 3 && fields[2].millis {
			s.min, s.max, s.mean, s.hasTimes = fields[0].duration(), fields[1].duration(), fields[2].duration(), true
		} else if l.headed || l.recognised {
			l.recognised = true
			*s = summary{sent: int(min(fields[0].value, math.MaxInt32)), received: int(min(fields[1].value, math.MaxInt32))}
		}
	case p.rtt != unanswered && isWindowsReply(line, fields):
		l.recognised, l.inWindowsRun = true, true
		l.probes = append(l.probes, p)
		return l.addLost(0)
	case isHeading(line) && address.MatchString(line):
		if !l.headed && !l.recognised {
			l.probes = nil // a console's banner has sentences too
		}
		l.headed, l.inWindowsRun = true, true
	case l.inWindowsRun && isSentence(line):
		l.recognised = l.recognised || l.headed && len(l.probes) > 0
		return l.addLost(1)
	}
	return nil
}

func (r *Recording) fromPing(log *pingLog, options Options) error {
	if options.Column != "" || options.Unit != 0 {
		return errors.New("this is ping's output, and column and unit are for tables: leave them out")
	}
	s := log.summary
	if !slices.ContainsFunc(log.probes, func(p probe) bool { return p.rtt != unanswered }) {
		if s.hasTimes && s.received > 0 {
			r.fromSummary(s)
			return nil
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
	if log.unlisted > 0 {
		r.warn("ping's summary counts %s more than the file has lines for: only the lines are replayed", count(log.unlisted, "probe"))
	}
	return nil
}

// fromSummary makes a plain link, whose jitter is what gives the summary's
// deviation, or as much of that as keeps every round trip above its minimum.
func (r *Recording) fromSummary(s summary) {
	sent := max(s.sent, s.received)
	r.Figures = Figures{Sent: sent, Replies: s.received, Min: s.min, Mean: s.mean, Max: s.max}
	r.RoundTrips = &RoundTrips{Length: time.Second, OneWayLoss: oneWayLoss(1 - float64(s.received)/float64(sent))}
	r.RoundTrips.add(0, s.mean)
	r.Jitter = max(0, s.mean-s.min) / 2
	if s.deviation > 0 {
		r.Jitter = min(r.Jitter, time.Duration(float64(s.deviation)*math.Sqrt(1.5)))
	}
	r.warn("there is only ping's summary, so this is a plain link with no bursts or spikes: %s round trip, ± %s and %.3g%% loss each way; to replay them, record without -q",
		Round(s.mean), Round(r.Jitter), 100*r.RoundTrips.OneWayLoss)
}
