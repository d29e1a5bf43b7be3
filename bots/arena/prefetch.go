package arena

import "github.com/loadbot-project/loadbot/internal/base/prefetch"

// The tester calls these on the real clock, a little before it needs the bot.

// Prefetch asks for the bot itself.
func (b *bot) Prefetch() { prefetch.Value(b) }

// PrefetchAdvance asks for what else a frame will touch.
func (b *bot) PrefetchAdvance() {
	c := &b.client
	prefetch.Func(&b.config.Send)
	prefetch.Func(&b.config.Track)
	prefetch.Slice(c.window)
	prefetch.Slice(c.datagram)
	prefetch.Slice(c.scene.near)
	prefetch.Slice(c.scene.frames)
}

// PrefetchReceive asks for what else a snapshot will touch, if it is like the last.
func (b *bot) PrefetchReceive() {
	c := &b.client
	if !c.begun {
		return
	}
	prefetch.Func(&b.config.Track)
	last := &c.inbound.reader.Snapshot
	prefetch.Slice(c.scene.frames)
	prefetch.Slice(c.scene.spare.Poses)
	prefetch.Slice(last.Journal)
	for ahead := range int64(len(last.Journal)) {
		prefetch.Value(c.predictor.At(last.Ack + 1 + ahead))
	}
	if base := c.scene.at(last.Tick + int64(len(last.Journal)) - int64(last.BaseAge)); base != nil {
		prefetch.Slice(base.Poses)
	}
}

func (b *bracket) prefetch() {
	prefetch.Slice(b.before.Poses)
	if b.after != nil {
		prefetch.Slice(b.after.Poses)
	}
}
