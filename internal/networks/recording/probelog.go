package recording

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A probeLog gathers what a tool has printed about one host: a line for each probe,
// or numbered lines, and summaries. Several runs are replayed one after another.
type probeLog struct {
	series
	clock steadyClock
	// summary is of all runs.
	summary    summary
	duplicates int
	// unlisted counts the probes that a summary has and the lines lack.
	unlisted int
	// unknown counts the probes before a run's first line, if no summary tells their fate.
	unknown int
	// disagreement tells of the first summary that differs from its lines in another way.
	disagreement string
	// headed is true once a heading has named the host.
	headed bool

	// reports has the numbered lines of the run that is under way, and highest
	// the highest of their numbers.
	reports []report
	highest int
	// firstNumber is that of a run's first probe, and opening is how its first line begins.
	firstNumber int
	opening     string

	// A run with no numbers begins at runStart. Its latest summary, closing, is of the probes up to closedAt.
	runStart, closedAt int
	closing            summary
}

// A report is a line about a numbered probe. Its number does not wrap.
type report struct {
	number int
	probe
}

// report notes a line about a numbered probe. opening is how the line begins.
func (l *probeLog) report(number int, p probe, opening string, duplicate bool) error {
	const wrap, nearby = 1 << 16, 1 << 10
	if len(l.reports) > 0 {
		ahead := ((number-l.highest)%wrap+wrap+nearby)%wrap - nearby
		// Numbers that start again with no header are a new run, if this is
		// too far back to be a late reply, or if grep has taken every header.
		again := !l.headed && number == l.reports[0].number && opening == l.opening && l.reports[0].rtt != unanswered
		if number <= 1 && (ahead < -16 || ahead > nearby || again && l.highest < wrap-nearby) && !duplicate && p.rtt < 10*time.Second {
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

// endRun turns the reports of a run into probes. A number that has no
// line is a lost probe, and so is each further one that the summary counts.
func (l *probeLog) endRun(s summary) error {
	l.summary.add(s)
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
	if s.sent > 0 && (replies > s.received || len(run) > s.sent) {
		l.disagree(s, replies, len(run))
	}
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

func (l *probeLog) addLost(n int) error {
	if len(l.probes)+n > maxProbes {
		return errTooManyProbes
	}
	l.probes = append(l.probes, slices.Repeat([]probe{lostProbe}, max(n, 0))...)
	return nil
}

func (l *probeLog) hasReply() bool {
	return slices.ContainsFunc(l.probes, func(p probe) bool { return p.rtt != unanswered })
}

// sumUpListed notes a summary of a run that has a line for each probe. A later one of the same run replaces it.
func (l *probeLog) sumUpListed(sent, received int) {
	if len(l.probes) == l.runStart {
		l.endListedRun()
	}
	l.closing, l.closedAt = summary{sent: sent, received: received}, len(l.probes)
}

func (l *probeLog) endListedRun() {
	if s := l.closing; s.sent > 0 {
		l.summary.add(s)
		run := l.probes[l.runStart:l.closedAt]
		switch replies := countReplies(run); {
		case s.sent > len(run)+1: // Ctrl-C may take the line of the last probe.
			l.unlisted += s.sent - len(run)
		case s.sent < len(run) || s.received != replies:
			l.disagree(s, replies, len(run))
		}
	}
	l.closing, l.runStart = summary{}, len(l.probes)
}

func (l *probeLog) disagree(s summary, replies, sent int) {
	l.disagreement = cmp.Or(l.disagreement, fmt.Sprintf("%d of %d probes as answered, and its lines %d of %d", s.received, s.sent, replies, sent))
}

// fromLog replays the probes, or if there is none with a reply, the summary.
func (r *Recording) fromLog(l *probeLog, in *input) error {
	l.endListedRun()
	if err := l.endRun(summary{}); err != nil {
		return err
	}
	if !l.hasReply() {
		if l.summary.hasTimes {
			return r.fromSummary(l.summary, in)
		}
		return noReply(r.Format, max(l.summary.sent, len(l.probes)))
	}
	r.Figures.Duplicates = l.duplicates
	r.note("read as the output of %s", r.Format)
	l.interval = cmp.Or(in.Interval, l.interval)
	if err := r.fromProbes(l.series); err != nil {
		return err
	}
	if l.duplicates > 0 {
		r.note("left out %s: only the first reply to a probe counts", units.Plural(l.duplicates, "duplicate"))
	}
	if l.unknown > 0 {
		r.warn("left out %s before the first line: with no summary, there is no telling whether they were lost or cut from the file", units.Plural(l.unknown, "probe"))
	}
	if l.unlisted > 0 {
		r.warn("%s's summary counts %s more than the file has lines for: only the lines are replayed", r.Format, units.Plural(l.unlisted, "probe"))
	}
	if l.disagreement != "" {
		r.warn("%s's summary counts %s: the lines are replayed", r.Format, l.disagreement)
	}
	return nil
}
