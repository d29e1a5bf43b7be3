package recording

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A probeLog gathers what a tool has printed about one host: a line for each probe,
// numbered or not, and summaries. Several runs are replayed one after another.
type probeLog struct {
	series
	clock steadyClock
	// summary is of all runs, and ways has their delays up and down, if the tool tells them apart.
	summary    summary
	ways       [2]summary
	duplicates int
	// unlisted counts the probes that a summary has and the lines lack.
	unlisted int
	// unknown counts the probes before a run's first line, if no summary tells their fate.
	unknown int
	// disagreement tells of the first summary that differs from its lines in another way.
	disagreement string
	// headed is true once a heading has begun a run.
	headed bool
	err    error

	// These are of the run that is under way. It is numbered if any of its lines is.
	reports              []report
	closing              summary
	closingWays          [2]summary
	firstNumber, highest int
	numbered             bool
}

// A report is a line about a probe. Its number does not wrap.
type report struct {
	number int
	probe
}

func (p probe) answered() bool { return p.rtt != unanswered }

// list notes the probe that follows the last.
func (l *probeLog) list(p probe) {
	if len(l.reports) == 0 {
		l.highest = l.firstNumber - 1
	}
	l.highest++
	l.reports = append(l.reports, report{l.highest, p})
}

// number notes a line about a numbered probe.
func (l *probeLog) number(number int, p probe, duplicate bool) {
	const wrap, nearby = 1 << 16, 1 << 10
	if len(l.reports) > 0 {
		ahead := ((number-l.highest)%wrap+wrap+nearby)%wrap - nearby
		// Numbers that start again with no heading are a new run, if this is
		// too far back to be a late reply, or if grep has taken every heading.
		again := !l.headed && number == l.reports[0].number && l.reports[0].answered()
		if number <= 1 && (ahead < -16 || ahead > nearby || again && l.highest < wrap-nearby) && !duplicate && p.rtt < 10*time.Second {
			l.endRun()
		} else {
			number = l.highest + ahead
		}
	}
	if len(l.reports) == 0 {
		l.highest = number
	}
	l.reports, l.highest, l.numbered = append(l.reports, report{number, p}), max(l.highest, number), true
	if len(l.probes)+l.highest-l.reports[0].number >= maxProbes {
		l.err = errTooManyProbes
	}
}

// endRun turns the reports of a run into probes. A number that has no
// line is a lost probe, and so is each further one that the summary counts.
func (l *probeLog) endRun() {
	s, first := l.closing, l.firstNumber
	var run []probe
	if len(l.reports) > 0 {
		first = slices.MinFunc(l.reports, func(a, b report) int { return a.number - b.number }).number
		run = slices.Repeat([]probe{lostProbe}, l.highest-first+1)
	}
	replies := 0
	for _, r := range l.reports {
		switch p := &run[r.number-first]; {
		case !r.answered():
		case p.answered():
			l.duplicates++
		default:
			*p = r.probe
			replies++
		}
	}
	before, after := 0, 0
	switch missing, skipped := s.sent-len(run), max(first-l.firstNumber, 0); {
	case s.sent == 0 && l.headed:
		l.unknown += skipped
	case s.sent == 0:
	case missing < 0 || replies > s.received || missing == 0 && replies < s.received:
		l.disagreement = cmp.Or(l.disagreement, fmt.Sprintf("%d of %d probes as answered, and its lines %d of %d", s.received, s.sent, replies, len(run)))
	case replies < s.received:
		l.unlisted += s.received - replies
	case len(l.probes)+s.sent > maxProbes:
		l.err = errTooManyProbes
	case l.numbered || len(run) == 0:
		before, after = min(skipped, missing), missing-min(skipped, missing)
	case missing > 1: // Ctrl-C may take the line of the last probe.
		l.unlisted += missing
	}
	l.probes = append(l.probes, slices.Concat(slices.Repeat([]probe{lostProbe}, before), run, slices.Repeat([]probe{lostProbe}, after))...)
	if s.sent > 1 && s.length > 0 {
		l.interval = min(s.length/time.Duration(s.sent-1), maxLength)
	}
	l.summary.add(s)
	for d, way := range l.closingWays {
		way.received = s.received
		l.ways[d].addTimes(way)
	}
	l.reports, l.closing, l.closingWays, l.numbered = l.reports[:0], summary{}, [2]summary{}, false
}

// fromLog replays the probes, or if there is none with a reply, the summary.
func (r *Recording) fromLog(l *probeLog, in *input) error {
	l.endRun()
	if l.err != nil {
		return l.err
	}
	if !slices.ContainsFunc(l.probes, probe.answered) {
		if l.summary.hasTimes {
			l.summary.lost = l.lost
			return r.fromSummary(l.summary, l.ways, in)
		}
		return noReply(r.Format, max(l.summary.sent, len(l.probes)))
	}
	r.reconcileClocks(l.probes)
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
