package session

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

const (
	ours   wire.Token = 0x11223344
	theirs wire.Token = 0xaabbccdd
)

// A rig plays the server by hand.
type rig struct {
	*Session
	t         *testing.T
	now       time.Duration
	sent      []wire.Packet
	delivered []string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t}
	r.Session = New(Config{
		Token: ours,
		Send: func(datagram []byte) {
			packet, ok := wire.ParsePacket(bytes.Clone(datagram), new([wire.MaxPayload]byte))
			if !ok {
				t.Fatalf("sent % x", datagram)
			}
			r.sent = append(r.sent, packet)
		},
		Deliver: func(_ time.Duration, message []byte) { r.delivered = append(r.delivered, string(message)) },
	})
	return r
}

func online(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	r.wait()
	r.hear(tokenReply)
	r.hear(control(wire.ControlConnectAccept))
	r.sent = nil
	return r
}

var tokenReply = control(wire.ControlToken, 0xaa, 0xbb, 0xcc, 0xdd)

func control(payload ...byte) wire.Packet {
	return wire.Packet{Token: ours, Control: true, Payload: payload}
}

func vital(sequence wire.Sequence, message string) wire.Packet {
	return wire.Packet{Token: ours, Chunks: 1, Payload: wire.Chunk{Vital: true, Sequence: sequence, Message: []byte(message)}.Append(nil)}
}

func (r *rig) hear(packet wire.Packet) {
	r.t.Helper()
	if err := r.Receive(r.now, packet.Append(nil)); err != nil {
		r.t.Fatal(err)
	}
}

// wait returns what is sent at the next deadline.
func (r *rig) wait() []wire.Packet {
	r.sent, r.now = nil, r.Deadline()
	r.Advance(r.now)
	return r.sent
}

func (r *rig) last() wire.Packet { return r.sent[len(r.sent)-1] }

func TestHandshakeRepeatsEachRequestUntilItIsAnswered(t *testing.T) {
	r := newRig(t)
	for _, stage := range []struct {
		token   wire.Token
		request byte
		answer  wire.Packet
	}{{wire.NoToken, wire.ControlToken, tokenReply}, {theirs, wire.ControlConnect, control(wire.ControlConnectAccept)}} {
		for range 2 {
			sent := r.wait()
			if len(sent) != 1 || sent[0].Token != stage.token || len(sent[0].Payload) < 512 ||
				!bytes.HasPrefix(sent[0].Payload, []byte{stage.request, 0x11, 0x22, 0x33, 0x44}) {
				t.Fatalf("request %d went as %+v", stage.request, sent)
			}
		}
		r.now += 30 * time.Millisecond
		r.hear(stage.answer)
	}
	if r.State() != Online || r.RTT() != 30*time.Millisecond {
		t.Errorf("state %d, round trip %v", r.State(), r.RTT())
	}
}

func TestVitalMessagesAreResentUntilAcknowledged(t *testing.T) {
	r := online(t)
	r.SendVital(r.now, []byte("first"))
	r.SendVital(r.now, []byte("second"))
	r.Send(r.now, []byte("once"))
	acknowledge := func(ack wire.Sequence) {
		packet := control(wire.ControlKeepAlive)
		packet.Ack = ack
		r.hear(packet)
	}

	acknowledge(9) // never sent, so it proves nothing
	if sent := r.wait(); len(sent) != 2 {
		t.Fatalf("resent %+v", sent)
	}
	acknowledge(1)
	sent := r.wait()
	if chunk, _, _ := wire.CutChunk(sent[0].Payload); len(sent) != 1 || !chunk.Resent || chunk.Sequence != 2 || string(chunk.Message) != "second" {
		t.Fatalf("resent %+v", sent)
	}
	acknowledge(2)
	quietSince := r.now
	if sent := r.wait(); len(sent) != 1 || !sent[0].Control || sent[0].Payload[0] != wire.ControlKeepAlive || r.now-quietSince > time.Second {
		t.Errorf("after %v of quiet, sent %+v", r.now-quietSince, sent)
	}
}

func TestAResendIsMadeAtOnceWhenAskedFor(t *testing.T) {
	r := online(t)
	r.SendVital(r.now, []byte("lost"))
	r.hear(wire.Packet{Token: ours, Resend: true})
	if len(r.sent) != 2 {
		t.Errorf("sent %+v", r.sent)
	}
}

func TestVitalMessagesAreDeliveredOnceAndInOrder(t *testing.T) {
	r := online(t)
	r.hear(vital(1, "a"))
	r.hear(vital(1, "a"))
	r.Send(r.now, nil)
	if r.last().Resend {
		t.Error("a duplicate made it ask for a resend")
	}
	r.hear(vital(3, "c"))
	r.Send(r.now, nil)
	if p := r.last(); !p.Resend || p.Ack != 1 {
		t.Errorf("after a gap, sent %+v", p)
	}
	r.hear(vital(2, "b"))
	if len(r.delivered) != 3 {
		t.Errorf("with the gap filled, delivered %q", r.delivered)
	}
	r.hear(vital(3, "c"))
	if !slices.Equal(r.delivered, []string{"a", "b", "c"}) {
		t.Errorf("delivered %q", r.delivered)
	}
}

func TestDeliveryOutlastsTheSequenceNumbers(t *testing.T) {
	r := online(t)
	var sequence wire.Sequence
	for range 2500 {
		sequence = sequence.Next()
		r.hear(vital(sequence, "news"))
	}
	if len(r.delivered) != 2500 {
		t.Errorf("delivered %d", len(r.delivered))
	}
}

func TestOnlyTheServerCanCloseTheConnection(t *testing.T) {
	r := online(t)
	closing := control(append([]byte{wire.ControlClose}, "Server shutdown\x00"...)...)
	stray := closing
	stray.Token++
	if err := r.Receive(r.now, stray.Append(nil)); !errors.Is(err, ErrWrongToken) || r.State() != Online {
		t.Errorf("another token: %v, state %d", err, r.State())
	}
	r.hear(closing)
	if r.State() != Closed || r.Reason() != "Server shutdown" {
		t.Errorf("state %d, reason %q", r.State(), r.Reason())
	}
}
