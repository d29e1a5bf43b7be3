package recording

import "strings"

var (
	pspingHeading = newMark("warmup", `(?:iterations \(warmup (\d{1,9})\)|seconds \((\d{1,9}) warmup pings\))`)
	pspingConnect = newMark("Connecting to ", `^Connecting to (\S+:\d+)( \(warmup\))?:(?: from \S+:)?\s*(?:([\d.,]+) ?ms$)?`)
	pspingReply   = newMark("Reply from ", `^Reply from (\S+): (\d+[.,]\d+) ?ms$`)
	pspingTarget  = newMark(" ", `^(?:Pinging (\S+) with|TCP connect to (\S+):$)`)
	pspingCounts  = newMark("Sent = ", `^Sent = (\d{1,9}), Received = (\d{1,9})`)
	// closingTimes is in the summaries of psping and tcping.
	closingTimes = newMark("Minimum", `^Minimum ?= ([\d.,]*\d) ?ms, Maximum ?= ([\d.,]*\d) ?ms, Average ?= ([\d.,]*\d) ?ms`)
)

func isPsping(in *input) bool {
	return pspingHeading.in(in.text) || pspingReply.in(in.text) || anyLine(in.text, pspingConnect.word, func(line string) bool {
		m := pspingConnect.match(newLine(line, 0).text)
		return m != nil && m[3] != ""
	})
}

func pspingHost(line string) string {
	if m := pspingConnect.match(line); m != nil {
		return withoutPort(m[1])
	}
	if m := pspingReply.match(line); m != nil {
		return m[1]
	}
	if m := pspingTarget.match(line); m != nil {
		return withoutPort(m[1] + m[2])
	}
	return ""
}

func (r *Recording) readPsping(in *input) error {
	ours, err := in.linesOfHost(pspingHost)
	if err != nil {
		return err
	}
	// Over ICMP the warm-up has no mark, and a lost probe is a sentence. Over TCP that only explains the line before.
	log, warmups, overTCP, inRun := new(probeLog), 0, false, true
	for l := range ours {
		rtt, isProbe := "", false
		if m := pspingConnect.match(l.text); m != nil {
			rtt, isProbe, overTCP, warmups = m[3], m[2] == "", true, 0
		} else if m := pspingReply.match(l.text); m != nil {
			rtt, isProbe, overTCP, inRun = m[2], true, false, true
		} else if m := pspingHeading.match(l.text); m != nil {
			log.endListedRun()
			warmups, overTCP, inRun = int(atoi(m[1]+m[2])), false, true
		} else if m := pspingCounts.match(l.text); m != nil {
			log.sumUpListed(int(atoi(m[1])), int(atoi(m[2])))
			inRun = false
		} else if m := closingTimes.match(l.text); m != nil {
			log.closing = log.closing.withTimes(m[1], m[3], m[2], "")
		} else if strings.HasPrefix(l.text, "PsPing ") {
			inRun = false
		} else {
			isProbe = inRun && !overTCP && l.text != "" && isSentence(l.text) && (warmups > 0 || len(log.probes) > log.runStart || saysTimeOut(l.text))
		}
		switch {
		case !isProbe:
		case warmups > 0:
			warmups--
		case rtt == "":
			log.probes = append(log.probes, lostProbe)
		default:
			log.probes = append(log.probes, l.reply(millis(rtt), &log.clock))
		}
	}
	if overTCP {
		r.note(connectTimes)
	}
	return r.fromLog(log, in)
}
