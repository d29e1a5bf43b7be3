package exec

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/vclock"
	"github.com/loadbot-project/loadbot/driver"
)

// A virtualHandle plans the turns of one process, and passes on their effects.
//
// Nothing reaches a client sooner than its lookahead. So its turns are taken in batches
// ahead of the run's clock, on any core. A batch begins half a lookahead before its first
// turn and covers the other half, which leaves the cores something to do while the run's
// clock moves through the last one. A server has no lookahead, so its batch is one turn.
//
// What a batch covers depends on virtual time alone, and whatever touches the process
// waits for its batch first. Hence the number of cores changes nothing.
//
// All times here are by the programs' clock.
type virtualHandle struct {
	runner  *virtualRunner
	process *process
	program *vclock.Program
	// client is nil for a server, and once the process is cut off from its bots.
	client *client
	// killAt is Never until the process is told to end.
	notBefore, killAt, due time.Duration
	// lookahead is as of the last plan, and the next is not worth making before planAt.
	lookahead, planAt time.Duration

	// batch, unless nil, owns the program and the gateway's sockets.
	batch *turnBatch
	// turns have been taken, and wait for the run's clock.
	turns []turn
	// played counts a client's batches since a bot of its joined.
	played, weighAfter int
}

func newVirtualHandle(r *virtualRunner, p *process, startAt time.Duration) *virtualHandle {
	// Nothing reaches a process that has yet to start, and starting takes long, so it may begin at once.
	h := &virtualHandle{runner: r, process: p, notBefore: startAt, killAt: driver.Never, lookahead: 2 * startSpread}
	if c, isClient := p.listener.(*client); isClient {
		h.client, c.gateway.owner = c, h
	}
	p.terminal.Writer, p.cmd.Stderr = postponedWriter{h, p.terminal.Writer}, postponedWriter{h, p.cmd.Stderr}
	if p.log != nil {
		p.log.to = postponedWriter{h, p.log.to}
	}
	return h
}

func (h *virtualHandle) now() time.Duration { return h.runner.now() }

// step does the first thing that is due.
func (h *virtualHandle) step(now time.Duration) error {
	defer h.reschedule()
	switch {
	case now >= h.killAt:
		h.end()
		return nil
	case h.batch == nil && !h.hasTurnBy(now):
		h.plan(now)
	}
	if h.batch != nil && h.batch.from <= now {
		h.await()
	}
	if !h.hasTurnBy(now) {
		return nil
	}
	t := h.turns[0]
	h.turns = slices.Delete(h.turns, 0, 1)
	t.takeEffect()
	if t.ended && t.err == nil {
		h.end()
	}
	return t.err
}

func (h *virtualHandle) hasTurnBy(now time.Duration) bool {
	return len(h.turns) > 0 && h.turns[0].at <= now
}

// plan begins a batch, unless something may still reach the process before its next turn.
func (h *virtualHandle) plan(now time.Duration) {
	lead, from, undisturbed := h.runner.lead, max(h.nextTurn(), now), now
	h.lookahead = 0
	if h.client != nil {
		h.lookahead, undisturbed = h.client.outlook(now - lead)
		undisturbed = min(later(undisturbed, lead), h.killAt)
	}
	if from > now && from >= undisturbed {
		h.planAt = undisturbed
		if undisturbed <= now {
			h.planAt = from
		}
		return
	}
	b := &turnBatch{handle: h, from: from, until: max(min(from+h.lookahead/2, undisturbed), from+1)}
	if h.client != nil {
		b.gateway = h.client.gateway
		b.incoming = b.gateway.takeBefore(b.until - lead)
	}
	h.batch = b
	if from > now {
		b.job = h.runner.pool.Start(b.run)
	}
}

// nextTurn is when the process has something to do or to receive. It must stand still.
func (h *virtualHandle) nextTurn() time.Duration {
	next := h.program.Deadline()
	if h.client != nil {
		next = min(next, later(h.client.gateway.nextDue(), h.runner.lead))
	}
	return max(next, h.notBefore)
}

func (h *virtualHandle) await() {
	b, r := h.batch, h.runner
	if b == nil {
		return
	}
	if b.job != nil {
		r.pool.Wait(b.job, &r.core)
	} else {
		b.run(&r.core)
	}
	h.batch, h.turns, h.notBefore = nil, append(h.turns, b.turns...), max(h.notBefore, b.present.at)
	h.weigh()
	h.reschedule()
}

func (h *virtualHandle) reschedule() {
	h.due = h.killAt
	if len(h.turns) > 0 {
		h.due = min(h.due, h.turns[0].at)
	}
	switch {
	case h.batch != nil:
		h.due = min(h.due, h.batch.from)
	case h.program.Ended() || len(h.turns) > 0 && h.turns[len(h.turns)-1].holds:
	case h.nextTurn() != driver.Never:
		next := h.nextTurn()
		h.due = min(h.due, next, max(next-h.lookahead/2, h.planAt))
	}
	h.runner.next = min(h.runner.next, h.due)
}

// weigh looks at the memory of a client in the game, and of its server, ever more rarely.
func (h *virtualHandle) weigh() {
	server := h.runner.handles[0]
	if !h.process.inGame.Load() || h.program.Ended() || server.batch != nil {
		return
	}
	h.played++
	if h.played > h.weighAfter {
		h.weighAfter = 16 * h.played
		gate.Weigh(server.program.Memory(), h.program.Memory())
	}
}

func (h *virtualHandle) end() {
	r := h.runner
	h.await()
	turns := h.turns
	h.turns = nil
	for _, t := range turns {
		t.takeEffect()
	}
	r.handles = slices.DeleteFunc(r.handles, func(other *virtualHandle) bool { return other == h })
	h.program.Kill()
	if h.client != nil {
		h.client.gateway.poll() // for the connections that its end has closed
	}
	h.disconnect()
	h.process.exit(h.program.Err(), h.killAt != driver.Never)
	h.process.finish()
	h.killAt = driver.Never
}

// disconnect closes a client's gateway.
func (h *virtualHandle) disconnect() {
	if h.client != nil {
		h.await()
		h.client.gateway.close()
		h.client = nil
	}
}

func (h *virtualHandle) tell(line []byte) bool {
	h.await()
	defer h.reschedule()
	return h.program.Tell(line)
}

func (h *virtualHandle) poke() {
	h.await()
	h.program.Poke()
	h.reschedule()
}

func (h *virtualHandle) stop() {
	r := h.runner
	if h.killAt != driver.Never || h.process.finished.Load() {
		return
	}
	h.await()
	h.notBefore = max(h.notBefore, r.now()+r.lead)
	h.killAt = r.now() + r.lead + h.process.program.stopTimeout
	h.program.Terminate()
	h.reschedule()
}
