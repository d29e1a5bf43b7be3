package recording

import (
	"regexp"
	"slices"
	"strings"
)

const connectTimes = "its round trips are the times that TCP took to connect, so one that is 1s or 3s late was lost and sent again"

// Several programs are called tcping. The first group of each one's line is the host.
var tcpingLines = []mark{
	newMark("Probing ", `Probing (\S+)/tcp - `),
	newMark("Connected to ", `^Connected to (\S+?):? (?:via TCP: tcp_seq=|seq=\d|time=\S+ protocol=TCP)`),
	newMark(" on port ", `^(?:Reply|No reply) from (\S+) .*(?i:tcp_conn)=`),
	newMark("Ping tcp://", `^Ping tcp://([^\s(]+)`),
}

var (
	tcpingTime    = regexp.MustCompile(`time=(\d+(?:[.,]\d+)?) ?(ms|s|µs)\b`)
	tcpingNumber  = regexp.MustCompile(`seq=(\d{1,9})`)
	tcpingFailure = regexp.MustCompile(`(?i)^connection (timed out|refused|failed)`)
	tcpingCounts  = []mark{
		newMark(" successful", `^(?P<received>\d{1,9}) successful, (?P<lost>\d{1,9}) failed`),
		newMark(" transmitted", `^(?P<sent>\d{1,9}) (?:probes|packets) transmitted\D.*?(?P<received>\d{1,9}) received`),
		newMark("Attempted", `^Attempted = (?P<sent>\d{1,9}), Connected = (?P<received>\d{1,9})`),
	}
)

func isTcping(in *input) bool {
	return slices.ContainsFunc(tcpingLines, func(m mark) bool { return m.in(in.text) })
}

func tcpingHost(line string) string {
	for _, kind := range tcpingLines {
		if m := kind.match(line); m != nil {
			return withoutPort(m[1])
		}
	}
	return ""
}

func (r *Recording) readTcping(in *input) error {
	ours, err := in.linesOfHost(tcpingHost)
	if err != nil {
		return err
	}
	log, number := new(probeLog), 0 // of the last probe, if they have numbers
	for l := range ours {
		if tcpingHost(l.text) == "" && !tcpingFailure.MatchString(l.text) {
			log.scanTcpingSummary(l.text)
			continue
		}
		if log.closing.sent > 0 {
			log.endListedRun()
		}
		// Failures may have gone to standard error, and left only a gap.
		if m := tcpingNumber.FindStringSubmatch(l.text); m != nil {
			if next := int(atoi(m[1])); number > 0 {
				err = log.addLost(next - number - 1)
			}
			number = int(atoi(m[1]))
		} else if number > 0 {
			number++
		}
		if err != nil {
			return atLine(l.number, "%w", err)
		}
		log.probes = append(log.probes, tcpingProbe(l, &log.clock))
	}
	r.note(connectTimes)
	return r.fromLog(log, in)
}

// tcpingProbe does not take the time that a failure took for a round trip.
func tcpingProbe(l line, clock *steadyClock) probe {
	m, words := tcpingTime.FindStringSubmatch(l.text), strings.ToLower(l.text)
	connected := strings.HasPrefix(words, "connected to ") || strings.HasPrefix(words, "reply from ") ||
		strings.Contains(words, " is open") || strings.Contains(words, " connected - ") && !strings.Contains(words, "not connected")
	if m == nil || !connected {
		return lostProbe
	}
	return l.reply(fromMillis(atof(m[1])*timeUnits[m[2]].Seconds()*1000), clock)
}

func (l *probeLog) scanTcpingSummary(line string) {
	for _, kind := range tcpingCounts {
		if m := kind.match(line); m != nil {
			figure := func(name string) int { return int(atoi(byColumn(kind.pattern.SubexpNames(), m)(name))) }
			l.sumUpListed(max(figure("sent"), figure("received")+figure("lost")), figure("received"))
		}
	}
	if m := closingTimes.match(line); m != nil {
		l.closing = l.closing.withTimes(m[1], m[3], m[2], "")
	}
}
