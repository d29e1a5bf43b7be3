package tcp_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

func drawNetwork(t *rapid.T) *netem.Network {
	if rapid.IntRange(0, 3).Draw(t, "preset") == 3 {
		return parse(t, rapid.SampledFrom(networks.Presets()).Draw(t, "name").Name)
	}
	var keys []string
	for _, key := range []struct {
		format    string
		low, high int
	}{
		{"rtt: %dms", 0, 600}, {"jitter: %dms", 0, 80}, {"loss: %d%%", 0, 25}, {"duplicate: %d%%", 0, 30}, {"corrupt: %d%%", 0, 10},
		{"queue: 300ms, rate: %dkbit", 100, 10_000}, {"mtu: %dB", 1000, 1500}, {"limit: %d", 20, 100},
		{"events: [{from: 500ms, for: %dms, loss: 100%%}, {every: 3s, for: 200ms, extra_delay: 900ms}]", 1, 20_000},
	} {
		if rapid.Bool().Draw(t, key.format) {
			keys = append(keys, fmt.Sprintf(key.format, rapid.IntRange(key.low, key.high).Draw(t, "value")))
		}
	}
	return parse(t, "{"+strings.Join(keys, ", ")+"}")
}

// A pipe is a flow, with all that went into it and all that came out.
type pipe struct {
	flow          *tcp.Flow
	written, read []byte
	ending        error
}

func (p *pipe) take(t *rapid.T, most int) error {
	data, err := p.flow.Peek()
	if err != nil && len(p.read)+len(data) != len(p.written) {
		t.Fatalf("the flow ended with %v after %d bytes of %d", err, len(p.read)+len(data), len(p.written))
	}
	n := min(most, len(data))
	p.read = append(p.read, data[:n]...)
	p.flow.Discard(n)
	return err
}

func TestTheSameBytesArriveInOrder(t *testing.T) {
	noise := make([]byte, 2*tcp.BufferBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // cannot fail
	rapid.Check(t, func(t *rapid.T) {
		link, _ := newLink(drawNetwork(t), rapid.Uint64().Draw(t, "seed"))
		var now time.Duration
		var pipes []*pipe
		dial := func(*rapid.T) {
			c := link.Dial(now)
			pipes = append(pipes, &pipe{flow: &c.Up}, &pipe{flow: &c.Down})
		}
		pick := func(t *rapid.T) *pipe { return pipes[rapid.IntRange(0, len(pipes)-1).Draw(t, "pipe")] }
		write := func(most int) func(*rapid.T) {
			return func(t *rapid.T) {
				p := pick(t)
				data := noise[rapid.IntRange(0, 1000).Draw(t, "from"):][:rapid.IntRange(0, most).Draw(t, "bytes")]
				p.written = append(p.written, data[:p.flow.Write(now, data)]...)
				if held := len(p.written) - len(p.read); held > tcp.BufferBytes {
					t.Fatalf("the flow holds %d bytes", held)
				}
			}
		}
		dial(t)
		t.Repeat(map[string]func(*rapid.T){
			"dial": dial, "message": write(200), "state": write(10_000), "flood": write(tcp.BufferBytes + 1000),
			"wait": func(t *rapid.T) {
				now += time.Duration(rapid.IntRange(0, 2000).Draw(t, "ms")) * ms
				link.Advance(now)
			},
			"read": func(t *rapid.T) { _ = pick(t).take(t, rapid.IntRange(0, 100_000).Draw(t, "bytes")) },
			"end": func(t *rapid.T) {
				switch p := pick(t); {
				case rapid.Bool().Draw(t, "reset"):
					p.flow.Reset(now)
					p.ending = tcp.ErrReset
				case p.ending == nil:
					p.flow.CloseWrite(now)
					p.ending = io.EOF
				}
			},
		})

		link.Advance(now + 24*time.Hour)
		if link.Next() != math.MaxInt64 {
			t.Fatalf("the link is still busy after a day")
		}
		for i, p := range pipes {
			if err := p.take(t, math.MaxInt); !bytes.Equal(p.read, p.written) || !errors.Is(err, p.ending) {
				t.Fatalf("flow %d gave %d bytes and %v, which differ from the %d and %v that it was given", i, len(p.read), err, len(p.written), p.ending)
			}
		}
	})
}
