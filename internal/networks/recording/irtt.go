package recording

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var (
	irttReply     = newMark("ipdv=", `^seq=(\d{1,9}) rtt=(\S+)(?: rd=(\S+))?(?: sd=(\S+))? ipdv=`)
	irttHeading   = newMark("[Connecting]", `^\[Connecting\] connecting to (\S+)`)
	irttTimes     = newMark("RTT", `^RTT\s+(\S+)\s+(\S+)\s+(?:\S+\s+)?(\S+)\s+(\S+)$`)
	irttDuration  = newMark("duration:", `^duration: (\S+) \(wait (\S+)\)`)
	irttCounts    = newMark("packets sent/received:", `^packets sent/received: (\d{1,9})/(\d{1,9}) `)
	irttAtServer  = newMark("server packets received:", `^server packets received: (\d{1,9})/`)
	irttJSON      = newMark(`"irtt"`, `irtt"\s*:\s*"\d`)
	microsSpelled = strings.NewReplacer("Âµ", "µ", "┬╡", "µ", "┬Á", "µ", "æs", "µs", "?s", "µs")
)

func isIRTT(in *input) bool {
	return irttReply.in(in.text) || irttCounts.in(in.text) || irttJSON.in(in.text)
}

func (r *Recording) readIRTT(in *input) error {
	read := irttText
	if irttJSON.in(in.text) {
		read = irttDocuments
	}
	log, err := read(in)
	if err == nil {
		err = log.endRun(summary{})
	}
	if err != nil {
		return err
	}
	log.summary.lost = log.lost
	r.reconcileClocks(log.probes)
	return r.fromLog(log, in)
}

// reconcileClocks deals with a server's clock that is so far off that a delay one way is negative.
func (r *Recording) reconcileClocks(probes []probe) {
	up, down, skewed := maxRTT, maxRTT, false
	for _, p := range probes {
		if p.rtt != unanswered {
			up, down, skewed = min(up, p.rtt/2+p.skew), min(down, p.rtt/2-p.skew), skewed || p.skew != 0
		}
	}
	if !skewed {
		return
	}
	if min(up, down) >= 0 {
		r.note("the delays one way are as right as the two machines' clocks were")
		return
	}
	offset := (up - down) / 2
	for i, p := range probes {
		probes[i].skew = min(max(p.skew-offset, -p.rtt/2), p.rtt/2)
	}
	r.warn("the two machines' clocks were about %s apart, so the least delay is taken to be the same each way; how each varies is kept", Round(offset.Abs()))
}

// An irttScanner keeps the first fault in a time, so that lines read straight through.
type irttScanner struct {
	probeLog
	run    summary
	length time.Duration
	err    error
}

func (s *irttScanner) time(text string) time.Duration {
	d, err := time.ParseDuration(microsSpelled.Replace(text)) // as a Windows console may have mangled it
	if err != nil || d.Abs() > 50*maxLength {
		s.err, d = cmp.Or(s.err, fmt.Errorf("expected a time such as 40.1ms, not %s", units.Quote(text))), 0
	}
	return d
}

func (s *irttScanner) rtt(text string) time.Duration { return min(max(s.time(text), 0), maxRTT) }

func irttText(in *input) (*probeLog, error) {
	ours, err := in.linesOfHost(func(line string) string {
		if m := irttHeading.match(line); m != nil {
			return withoutPort(m[1])
		}
		return ""
	})
	if err != nil {
		return nil, err
	}
	s := new(irttScanner)
	for l := range ours {
		if err := s.scan(l); err != nil || s.err != nil {
			return nil, atLine(l.number, "%w", cmp.Or(s.err, err))
		}
	}
	return &s.probeLog, nil
}

func (s *irttScanner) scan(l line) error {
	if m := irttReply.match(l.text); m != nil {
		p := l.reply(s.rtt(m[2]), &s.clock)
		if m[3] != "" && m[4] != "" {
			p.skew = (s.time(m[4]) - s.time(m[3])) / 2
		}
		return s.report(int(atoi(m[1])), p, "", false)
	}
	if m := irttTimes.match(l.text); m != nil {
		s.run = summary{min: s.rtt(m[1]), mean: s.rtt(m[2]), max: s.rtt(m[3]), deviation: s.rtt(m[4]), hasTimes: true, hasDeviation: true}
	} else if m := irttDuration.match(l.text); m != nil {
		s.length = s.time(m[1]) - s.time(m[2])
	} else if m := irttCounts.match(l.text); m != nil {
		if s.run.sent, s.run.received = int(atoi(m[1])), int(atoi(m[2])); s.run.sent > 1 && s.length > 0 {
			s.interval = min(s.length/time.Duration(s.run.sent-1), maxLength)
		}
		return s.endRun(s.run)
	} else if m := irttAtServer.match(l.text); m != nil {
		arrived := int(atoi(m[1]))
		s.lost[0] += max(s.run.sent-arrived, 0)
		s.lost[1] += max(arrived-s.run.received, 0)
	} else if strings.HasPrefix(l.text, "DUP! seq=") {
		s.duplicates++
	} else if strings.HasPrefix(l.text, "seq=") {
		return errors.New("the line is cut short or damaged: mend it, or take it out")
	} else if irttHeading.match(l.text) != nil {
		s.headed, s.run = true, summary{}
		return s.endRun(summary{})
	}
	return nil
}

// An irttDocument is what irtt client -o writes. Its times are nanoseconds.
type irttDocument struct {
	Config struct {
		RemoteAddress string `json:"remote_address"`
		Supplied      struct {
			RemoteAddress string `json:"remote_address"`
		}
	}
	Stats struct {
		Sent       int `json:"packets_sent"`
		Received   int `json:"packets_received"`
		Duplicates int
	}
	RoundTrips []irttRoundTrip `json:"round_trips"`
}

type irttRoundTrip struct {
	Lost       string
	Timestamps struct {
		Client struct{ Send struct{ Wall *time.Duration } }
	}
	Delay struct{ RTT, Send, Receive *time.Duration }
}

func irttDocuments(in *input) (*probeLog, error) {
	documents, err := decodeAll[irttDocument](in.text)
	if err != nil {
		return nil, fmt.Errorf("irtt's JSON is damaged (%w): save it again with irtt client -o FILE", err)
	}
	var hosts hostList
	for _, d := range documents {
		if address := withoutPort(d.Config.RemoteAddress); address != "" {
			hosts.add(cmp.Or(withoutPort(d.Config.Supplied.RemoteAddress), address), address)
		}
	}
	chosen, err := hosts.choose(in.Host)
	log := new(probeLog)
	for _, d := range documents {
		if hosts.find(withoutPort(d.Config.RemoteAddress)) != chosen {
			continue
		}
		for _, trip := range d.RoundTrips {
			trip.addTo(log)
		}
		log.duplicates += max(d.Stats.Duplicates, 0)
		log.sumUpListed(d.Stats.Sent, d.Stats.Received)
		log.endListedRun()
	}
	return log, err
}

func (t irttRoundTrip) addTo(log *probeLog) {
	p, delay := lostProbe, t.Delay
	switch {
	case t.Lost == "true_up":
		log.lost[0]++
	case t.Lost == "true_down":
		log.lost[1]++
	case delay.RTT != nil:
		if p.rtt = min(max(*delay.RTT, 0), maxRTT); delay.Send != nil && delay.Receive != nil {
			p.skew = min(max(*delay.Send/2-*delay.Receive/2, -50*maxLength), 50*maxLength)
		}
	}
	if sent := t.Timestamps.Client.Send.Wall; sent != nil && *sent > 0 {
		p.sent = log.clock.read(*sent)
	}
	log.probes = append(log.probes, p)
}
