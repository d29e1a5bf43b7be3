package recording

import (
	"cmp"
	"fmt"
	"time"
)

var irttJSON = newMark(`"irtt"`, `irtt"\s*:\s*"\d`)

func isIRTT(in *input) bool { return irttText.recognises(in) || irttJSON.in(in.text) }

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
	offset := r.clockOffset(up, down)
	for i, p := range probes {
		probes[i].skew = min(max(p.skew-offset, -p.rtt/2), p.rtt/2)
	}
}

// clockOffset gives what to take from the delays up and add to those down, given the least of each.
func (r *Recording) clockOffset(up, down time.Duration) time.Duration {
	if min(up, down) >= 0 {
		r.note("the delays one way are as right as the two machines' clocks were")
		return 0
	}
	offset := (up - down) / 2
	r.warn("the two machines' clocks were about %s apart, so the least delay is taken to be the same each way; how each varies is kept", Round(offset.Abs()))
	return offset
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

func (r *Recording) readIRTT(in *input) error {
	if !irttJSON.in(in.text) {
		return irttText.read(r, in)
	}
	documents, err := decodeAll[irttDocument](in.text)
	if err != nil {
		return fmt.Errorf("irtt's JSON is damaged (%w): save it again with irtt client -o FILE", err)
	}
	var hosts hostList
	for _, d := range documents {
		if address := withoutPort(d.Config.RemoteAddress); address != "" {
			hosts.add(cmp.Or(withoutPort(d.Config.Supplied.RemoteAddress), address), address)
		}
	}
	chosen, err := hosts.choose(in.Host)
	if err != nil {
		return err
	}
	log := new(probeLog)
	for _, d := range documents {
		if hosts.find(withoutPort(d.Config.RemoteAddress)) != chosen {
			continue
		}
		for _, trip := range d.RoundTrips {
			trip.addTo(log)
		}
		log.duplicates += max(d.Stats.Duplicates, 0)
		log.closing = summary{sent: d.Stats.Sent, received: d.Stats.Received}
		log.endRun()
	}
	return r.fromLog(log, in)
}

func (t irttRoundTrip) addTo(log *probeLog) {
	p, delay := lostProbe, t.Delay
	switch {
	case t.Lost == "true_up":
		log.lost[0]++
	case t.Lost == "true_down":
		log.lost[1]++
	case delay.RTT != nil:
		p.rtt = roundTrip(*delay.RTT)
		if delay.Send != nil && delay.Receive != nil {
			p.skew = min(max(*delay.Send/2-*delay.Receive/2, -50*maxLength), 50*maxLength)
		}
	}
	if sent := t.Timestamps.Client.Send.Wall; sent != nil && *sent > 0 {
		p.sent = log.clock.read(*sent)
	}
	log.list(p)
}
