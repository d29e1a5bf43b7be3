package hunt

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A planted game has one fault, for which it is named. Each tick its one bot
// sends an input and its server a snapshot, and each tells the newest it has heard.
type planted string

const (
	// The input buffer grows by a round trip for each snapshot that was lately lost on its own.
	rttAndLoss planted = "rtt-and-loss"
	// The server sends its welcome for only 20 ticks.
	joining planted = "joining"
	// The server keeps 48 snapshots to make deltas from, and stops only for a client that is silent.
	downlink planted = "downlink"
	// The server tells duplicates by a mask of 32 bits, which an older input is shifted out of.
	reordering planted = "reordering"
	// The server keeps 8 bits of a sequence, and sees that they wrap only within 16 of it.
	wrap planted = "wrap"
)

var faults = map[planted]struct {
	rule string
	// keys are those that matter, in order, each with its direction.
	keys string
}{
	rttAndLoss: {"input_queue_delay.max < 3s", "loss rtt"},
	joining:    {"bots_failed.count == 0", "outage:down"},
	downlink:   {"input_queue_delay.max < 48ms", "outage:down"},
	reordering: {"input_queue_delay.max < 32ms", "jitter spike:up"},
	wrap:       {"inputs_lost.count == 0", "outage:up"},
}

const plantedTick = time.Second / 60

// A plantedPacket carries the server's figure of the fault, for the bot to record.
type plantedPacket struct{ seq, heard, symptom uint16 }

func (p plantedPacket) bytes() []byte {
	put := binary.LittleEndian.AppendUint16
	return put(put(put(make([]byte, 0, 6), p.seq), p.heard), p.symptom)
}

func readPlanted(data []byte) plantedPacket {
	get := binary.LittleEndian.Uint16
	return plantedPacket{get(data), get(data[2:]), get(data[4:])}
}

func (g planted) Name() string { return string(g) }

func (g planted) Prepare(driver.Settings) (driver.Game, error) { return g, nil }

func (planted) Schema() play.Schema {
	return play.Schema{Game: "planted", Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (planted) Metrics() metric.Set {
	return metric.Set{Standard: []metric.ID{metric.InputQueueDelay, metric.InputsLost, metric.InputsSent}}
}

func (g planted) NewBot(config driver.BotConfig) driver.Bot {
	return &plantedBot{BotConfig: config, fault: g, due: config.Start, shortestRTT: driver.Never}
}

func (g planted) NewMatch(config driver.MatchConfig) driver.Match {
	return &plantedMatch{MatchConfig: config, fault: g, due: config.Start}
}

type plantedBot struct {
	driver.BotConfig
	fault            planted
	status           driver.Status
	out              plantedPacket
	due, shortestRTT time.Duration
	received         []uint16
}

func (b *plantedBot) Status() driver.Status   { return b.status }
func (b *plantedBot) Deadline() time.Duration { return b.due }
func (b *plantedBot) Leave(time.Duration)     { b.status.State = driver.Left }

func (b *plantedBot) Advance(now time.Duration) {
	if b.status.State == driver.Joining && now-b.Start >= b.JoinTimeout {
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
		return
	}
	b.due += plantedTick
	b.out.seq++
	b.Send(b.out.bytes())
}

func (b *plantedBot) Receive(now time.Duration, data []byte) {
	in := readPlanted(data)
	if b.fault == joining && b.status.State == driver.Joining && in.seq > 20 {
		return
	}
	b.status.State, b.out.heard = driver.Playing, max(b.out.heard, in.seq)
	switch b.fault {
	case rttAndLoss:
		b.shortestRTT = min(b.shortestRTT, now-b.Start-time.Duration(in.heard-1)*plantedTick)
		b.received = append(b.received, in.seq)
		if in.seq%30 == 0 && in.seq > 180 {
			b.Recorder.Observe(metric.InputQueueDelay, now, metric.Ms(b.shortestRTT)*float64(b.lostAlone(in.seq-180, in.seq-40)))
		}
	case wrap:
		b.Recorder.Count(metric.InputsLost, now, int(in.symptom))
	default:
		b.Recorder.Observe(metric.InputQueueDelay, now, float64(in.symptom))
	}
}

func (b *plantedBot) lostAlone(from, until uint16) (n int) {
	slices.Sort(b.received)
	for i, seq := range b.received[1:] {
		if from < seq && seq < until && seq-b.received[i] == 2 {
			n++
		}
	}
	return n
}

type plantedMatch struct {
	driver.MatchConfig
	fault  planted
	due    time.Duration
	client netip.AddrPort
	out    plantedPacket
	// base is the snapshot that the client has, and stale counts the inputs that have named it.
	base, stale uint16
}

func (m *plantedMatch) Deadline() time.Duration { return m.due }
func (m *plantedMatch) Close(time.Duration)     {}

func (m *plantedMatch) Advance(time.Duration) {
	m.due += plantedTick
	if m.client.IsValid() {
		m.out.seq++
		m.Send(m.client, m.out.bytes())
	}
}

func (m *plantedMatch) Receive(_ time.Duration, from netip.AddrPort, data []byte) {
	in, newest := readPlanted(data), m.out.heard
	m.stale++
	if in.heard > m.base || in.heard == 0 {
		m.base, m.stale = in.heard, 0
	}
	switch {
	case m.fault == downlink:
		m.out.symptom = max(m.out.symptom, m.stale)
	case m.fault == reordering && in.seq < newest:
		m.out.symptom = max(m.out.symptom, newest-in.seq)
	case m.fault == wrap && newest < 256-16 && in.seq >= 256+16:
		m.out.symptom = 1
	}
	m.client, m.out.heard = from, max(newest, in.seq)
}
