package tcp

import (
	"bytes"
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

// A Tap takes each packet of a connection as it is offered to a link.
type Tap func(at time.Duration, direction Direction, header Header, payload []byte, fate netem.Fate)

// A Header is what a packet would say on a wire, if each end's first sequence number were 0.
type Header struct {
	Seq, Ack           uint32
	SYN, ACK, FIN, RST bool
}

func (f *Flow) tap(number int64, size int, fate netem.Fate) {
	header := Header{Seq: uint32(f.sent), Ack: uint32(f.opposite.arrived), ACK: f.opposite.arrived > 0}
	var payload []byte
	if s := f.segments.at(number); s != nil {
		holds := func(place int64) bool { return s.start <= place && place < s.end }
		header.Seq, header.SYN, header.FIN, header.RST = uint32(s.start), holds(0), holds(f.finAt), holds(f.resetAt)
		// By the time of a retransmission, the reader may have taken the bytes.
		if s.payload == nil && size > 0 {
			s.payload = bytes.Clone(f.data.Bytes()[s.start-f.read:][:size])
		}
		payload = s.payload
	}
	f.conn.tap(f.now(), f.direction, header, payload, fate)
}
