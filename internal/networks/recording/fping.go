package recording

import (
	"regexp"
	"slices"
	"strings"
)

var (
	fpingProbe   = newMark(" : [", `^\S+\s+: \[(\d{1,9})\], (?:timed out|\d+ bytes, ([\d.]+) ms)`)
	fpingSummary = newMark("xmt/rcv/", `^\S+\s+: xmt/rcv/%\w+ = (\d{1,9})/(\d{1,9})/\S+(?:.* min/avg/max = ([\d.]+)/([\d.]+)/([\d.]+))?`)
	// fpingTime has three digits at least, as all of fping's have.
	fpingTime = regexp.MustCompile(`^(-|\d{3,}|\d+\.\d+)$`)
)

func isFping(in *input) bool {
	return fpingProbe.in(in.text) || fpingSummary.in(in.text) || anyLine(in.text, " : ", func(line string) bool {
		host, times := fpingList(line)
		return len(times) > 1 && isHostName(host)
	})
}

// fpingList reads the line that ends fping -C, which has a time or a dash for each probe.
func fpingList(line string) (host string, times []string) {
	host, rest, _ := strings.Cut(line, " : ")
	host, times = strings.TrimSpace(host), strings.Fields(rest)
	if len(times) == 0 || strings.Contains(host, " ") || slices.ContainsFunc(times, func(word string) bool { return !fpingTime.MatchString(word) }) {
		return "", nil
	}
	return host, times
}

func fpingHost(line string) string {
	host, rest, _ := strings.Cut(line, " : ")
	if strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "xmt/") || strings.HasPrefix(rest, "duplicate") {
		return strings.TrimSpace(host)
	}
	host, _ = fpingList(line)
	return host
}

func (r *Recording) readFping(in *input) error {
	ours, err := in.linesOfHost(fpingHost)
	if err != nil {
		return err
	}
	// With -Q, the summary under each time is of an interval, and the last, if it comes, of them all.
	log, intervals, underTime := new(probeLog), summary{}, false
	for l := range ours {
		if m := fpingProbe.match(l.text); m != nil {
			p := lostProbe
			if m[2] != "" {
				p = l.reply(millis(m[2]), &log.clock)
			}
			err = log.report(int(atoi(m[1])), p, "", false)
		} else if m := fpingSummary.match(l.text); m != nil {
			s := summary{sent: int(atoi(m[1])), received: int(atoi(m[2]))}.withTimes(m[3], m[4], m[5], "")
			if s.hasTimes = m[3] != ""; underTime {
				intervals.add(s)
			} else {
				intervals, err = summary{}, log.endRun(s)
			}
		} else if _, times := fpingList(l.text); times != nil {
			err = log.addFpingList(times)
		} else if strings.Contains(l.text, " : duplicate for [") {
			log.duplicates++
		} else if strings.Contains(l.text, " : [") {
			return atLine(l.number, "the line is cut short or damaged: mend it, or take it out")
		}
		if underTime = l.text == ""; err != nil {
			return atLine(l.number, "%w", err)
		}
	}
	if err := log.endRun(intervals); err != nil {
		return err
	}
	return r.fromLog(log, in)
}

// addFpingList adds the probes of a list, unless they have had lines, which it then sums up.
func (l *probeLog) addFpingList(times []string) error {
	probes := slices.Repeat([]probe{lostProbe}, len(times))
	for i, text := range times {
		if text != "-" {
			probes[i].rtt = millis(text)
		}
	}
	if len(l.reports) > 0 {
		return l.endRun(summary{sent: len(probes), received: countReplies(probes)})
	}
	l.probes = append(l.probes, probes...)
	return l.addLost(0) // which checks the limit
}
