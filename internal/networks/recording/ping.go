package recording

import (
	"cmp"
	"strings"
)

// A pingLog is what a file of ping's output holds.
type pingLog struct {
	probeLog
	recognised bool
	err        error
	// last is the latest summary of a Unix ping, until its times are read.
	last summary

	// The lines are about the host called current. If only is not empty, those of others are passed over.
	hosts         hostList
	current, only string
	hostsHeaded   bool

	unix bool
	// inWindowsRun is true from a heading until the summary, and afterHeading until the next probe or summary.
	inWindowsRun, afterHeading bool
	// afterSummary counts the sentences since, which were probes if the run goes on.
	afterSummary int
	// rows counts the lines since the last heading that could be a table's.
	rows        int
	afterDashes bool
}

func isPing(in *input) bool {
	log := in.pingLog()
	return log.hasReply() || log.unix && log.summary.hasTimes
}

// pingLog reads the text as if it were ping's output, and of one host.
func (in *input) pingLog() *pingLog {
	if in.ping == nil {
		in.ping = scanPing(in.text, "")
	}
	return in.ping
}

func scanPing(text, only string) *pingLog {
	log := &pingLog{probeLog: probeLog{firstNumber: 1}, inWindowsRun: true, only: only}
	var fields []field
	number := 0
	for text := range strings.Lines(text) {
		number++
		if strings.Trim(text, "0123456789.,;\t \n") == "" {
			log.rows += min(len(strings.TrimSpace(text)), 1)
			continue // which spares a large table the work below
		}
		l := newLine(text, number)
		if l.text == "" {
			continue
		}
		fields = appendFields(fields[:0], l.text)
		rtt, answered := roundTrip(fields)
		if log.noteHost(l.text, fields, answered); only != "" && log.current != only {
			continue
		}
		p := lostProbe
		if answered {
			p = l.reply(rtt, &log.clock)
		}
		if err := log.scanLine(l.text, fields, p); err != nil {
			log.err = atLine(number, "%w", err)
			return log
		}
	}
	log.err = log.endRun(summary{})
	return log
}

// noteHost follows which host the lines are about. Under a heading, a reply from an
// address that none has named is to a broadcast, and so about the same host.
func (l *pingLog) noteHost(line string, fields []field, answered bool) {
	if named, ok := strings.CutPrefix(strings.TrimPrefix(line, "^C"), "--- "); ok {
		name, _, _ := strings.Cut(named, " ")
		l.current = cmp.Or(l.hosts.find(name), l.current)
		return
	}
	if names := headingNames(line); len(names) > 0 {
		l.current, l.hostsHeaded = l.hosts.add(names...), true
		return
	}
	if !answered || strings.Contains(line, "DUP") {
		return
	}
	address := firstAddress(line)
	if known := l.hosts.find(address); known != "" {
		l.current = known
	} else if _, numbered := sequence(line, fields); address != "" && !l.hostsHeaded && (numbered || isWindowsReply(line, fields)) {
		l.current = l.hosts.add(address)
	}
}

// headingNames returns the name and the address in the line that begins a run, or nil.
func headingNames(line string) []string {
	var name, address string
	switch before, after, bracketed := strings.Cut(line, " ["); {
	case strings.HasPrefix(line, "PING6("):
		_, after, _ = strings.Cut(line, "-->")
		address = firstAddress(after)
	case strings.HasPrefix(line, "PING ") && strings.Contains(line, "("):
		name, after, _ = strings.Cut(line[len("PING "):], "(")
		address = firstAddress(after)
	case !isHeading(line) || !strings.Contains(strings.ToLower(line), "ping") && !windowsSize.MatchString(line) || strings.Contains(line, "hops"):
	case bracketed:
		name, address = before[strings.LastIndexByte(before, ' ')+1:], firstAddress(after)
	default:
		address = firstAddress(line)
	}
	if address == "" {
		return nil
	}
	return []string{cmp.Or(strings.TrimSpace(name), address), address}
}

func (l *pingLog) scanLine(line string, fields []field, p probe) error {
	afterDashes := l.afterDashes
	l.afterDashes = strings.HasPrefix(strings.TrimPrefix(line, "^C"), "--- ")
	if number, ok := sequence(line, fields); ok {
		l.becomeUnix()
		opening, _, _ := strings.Cut(line, "seq")
		return l.report(number, p, opening, strings.Contains(line, "DUP"))
	}
	if afterDashes || strings.Contains(line, "transmitted") {
		if m := unixCounts.FindStringSubmatch(line); m != nil {
			l.becomeUnix()
			l.last = summary{sent: int(atoi(m[1])), received: int(atoi(m[2]))}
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
			l.summary.addTimes(l.last.withTimes(m[1], m[2], m[3], m[4]))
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
		l.runStart, l.closing = 0, summary{}
	}
}

// certain is false if only a heading and sentences point to ping, and rows
// follow them as they would a table's title.
func (l *pingLog) certain() bool {
	return l.unix || l.hasReply() || l.summary.sent+l.closing.sent > 0 || l.rows < 2
}

func (r *Recording) readPing(in *input) error {
	log := in.pingLog()
	host, err := log.hosts.choose(in.Host)
	if err == nil && len(log.hosts.names) > 1 {
		log = scanPing(in.text, host)
	}
	if err := cmp.Or(err, log.err); err != nil {
		return err
	}
	if err := r.fromLog(&log.probeLog, in); err != nil {
		return err
	}
	if !log.unix && log.hasReply() && r.Figures.Replies < r.Figures.Sent && len(timedProbes(log.probes)) < 2 {
		r.note("a time-out is replayed as one interval, although Windows waits up to 4s for each")
	}
	return nil
}
