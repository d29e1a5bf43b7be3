package exec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/vclock"
)

// printedMax bounds the output that one batch keeps for later.
const printedMax = 64 << 20

var errFlood = fmt.Errorf("printed more than %d MiB at once", printedMax>>20)

// A turnBatch is the turns of one process from one time to just before another. It may run
// on any goroutine, so it touches nothing of the run, and leaves that to the turns' effects.
type turnBatch struct {
	handle      *virtualHandle
	from, until time.Duration
	// gateway is nil for a server, whose sockets the engine polls.
	gateway  *gateway
	incoming []datagram
	// job is nil if the batch is needed at once.
	job *vclock.Job

	present turn
	// turns leaves out those of which nothing came.
	turns []turn
	// printed counts the bytes of output.
	printed int
}

// A turn is what came of running a process until it waited.
type turn struct {
	at      time.Duration
	effects []func()
	// holds says that no other may be taken before this one has had its effects.
	holds, ended bool
	err          error
}

func (t *turn) takeEffect() {
	for _, effect := range t.effects {
		effect()
	}
}

func (b *turnBatch) run(core *vclock.Core) {
	for at := b.from; at < b.until && !b.present.holds && !b.handle.runner.failed.Load(); at = max(b.next(), at) {
		b.present = turn{at: at}
		b.takeTurn(core)
		if len(b.present.effects) > 0 || b.present.holds {
			b.turns = append(b.turns, b.present)
		}
	}
}

func (b *turnBatch) next() time.Duration {
	next := b.handle.program.Deadline()
	if len(b.incoming) > 0 {
		next = min(next, b.incoming[0].due+b.handle.runner.lead)
	}
	return next
}

func (b *turnBatch) takeTurn(core *vclock.Core) {
	h, t := b.handle, &b.present
	for ; len(b.incoming) > 0 && b.incoming[0].due+h.runner.lead <= t.at; b.incoming = b.incoming[1:] {
		b.incoming[0].send()
		h.program.Poke()
	}
	if h.program.Deadline() > t.at {
		return
	}
	err := h.program.Run(t.at, core)
	t.ended = h.program.Ended()
	if !t.ended && h.process.log != nil {
		h.process.log.poll()
	}
	if b.gateway != nil {
		b.gateway.poll()
	}
	if b.printed > printedMax {
		err = errFlood
	}
	t.err = h.process.explain(err)
	t.holds = t.holds || t.ended || err != nil
}

// explain tells the user what to do about an error of the virtual clock's, which may be nil.
func (p *process) explain(err error) error {
	switch {
	case errors.Is(err, vclock.ErrNoAnswer):
		return fmt.Errorf("%s (%s) %w; if it is only slow, raise options.ready_timeout, or use --clock real", p.speaker, p.program.name(), err)
	case err != nil:
		return fmt.Errorf("%s (%s) %w, so it cannot run on the virtual clock: use --clock real", p.speaker, p.program.name(), err)
	}
	return nil
}

func (h *virtualHandle) postpone(effect func()) {
	if h.batch == nil {
		effect()
		return
	}
	h.batch.present.effects = append(h.batch.present.effects, effect)
}

func (h *virtualHandle) hold() {
	if h.batch != nil {
		h.batch.present.holds = true
	}
}

// A postponedWriter passes on a process's output at the time of the turn that printed it.
type postponedWriter struct {
	handle *virtualHandle
	to     io.Writer
}

func (w postponedWriter) Write(p []byte) (int, error) {
	if b := w.handle.batch; b != nil {
		b.printed += len(p)
		if b.printed > printedMax {
			return len(p), nil // The turn ends in errFlood.
		}
	}
	text := bytes.Clone(p)
	w.handle.postpone(func() { _, _ = w.to.Write(text) }) // They keep or drop lines, and do not fail.
	return len(p), nil
}
