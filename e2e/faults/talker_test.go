//go:build long && linux

package faults

import (
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// A manner is how one side of the mock game sends. testdata/mock.py reads the same.
type manner struct {
	// Every is the time between the packets that it sends of its own accord, or 0.
	Every time.Duration
	// With a Burst, it sends those only for so long in each BurstEvery.
	Burst, BurstEvery time.Duration
	// Random makes those gaps exponential, as are those of events.
	Random bool
	// Answers says that it answers each packet, after from ThinkMin to ThinkMax.
	Answers            bool
	ThinkMin, ThinkMax time.Duration
	// Retry is the silence after which it sends anyway, or 0.
	Retry time.Duration
	// Boot is how long a client takes to send its first packet, and Load how long a side is silent once it has met the other.
	Boot, Load time.Duration

	// Frozen holds the times at which it does nothing. A Deaf one ignores what comes meanwhile.
	Frozen []span
	Deaf   bool
	// ExitAt, KickAfter and RefuseFrom are 0 unless it exits then, closes each connection after so long, or answers 503 from then on.
	ExitAt, KickAfter, RefuseFrom time.Duration
	// Seats bounds a server's players, unless it is 0.
	Seats int
}

type span struct{ From, Until time.Duration }

const (
	helloEvery = 300 * time.Millisecond
	// seatHeld is how long a full server keeps a seat for a player who has gone.
	seatHeld = 400 * time.Millisecond
	// reconnectAfter is a client's wait once its connection is closed.
	reconnectAfter = 200 * time.Millisecond
)

// thaw is the first time from then on at which the side is not frozen.
func (m *manner) thaw(at time.Duration) time.Duration {
	for _, s := range m.Frozen {
		if s.From <= at && at < s.Until {
			at = s.Until
		}
	}
	return at
}

// A talker is one side of one conversation, with no I/O.
type talker struct {
	*manner
	random *rand.Rand
	met    bool
	// It sends nothing but a server's welcome before loaded.
	loaded, ownAt, answerAt, retryAt, welcomeAt, heardAt, thawAt time.Duration
}

func newClient(m *manner, seed uint64, now time.Duration) *talker {
	return &talker{
		manner: m, random: rand.New(rand.NewPCG(seed, 1)),
		retryAt: now + m.Boot, ownAt: driver.Never, answerAt: driver.Never, welcomeAt: driver.Never,
	}
}

// newServer is for a player whose first packet has come.
func newServer(m *manner, seed uint64, now time.Duration) *talker {
	t := newClient(m, seed, now)
	t.meet(now)
	t.welcomeAt = now
	return t
}

func (t *talker) meet(now time.Duration) {
	t.met, t.heardAt, t.loaded, t.retryAt = true, now, now+t.Load, driver.Never
	if t.Every > 0 {
		t.ownAt = t.loaded + t.Every
	}
}

func (t *talker) hear(now time.Duration) {
	if t.Deaf && t.thaw(now) > now {
		return
	}
	if !t.met {
		t.meet(now)
	}
	t.heardAt = now
	if t.Answers && t.answerAt == driver.Never {
		t.answerAt = max(t.thaw(now), t.loaded) + t.ThinkMin + time.Duration(t.random.Int64N(int64(t.ThinkMax-t.ThinkMin)+1))
		t.retryAt = driver.Never
	}
}

func (t *talker) due() time.Duration {
	return t.thaw(max(t.thawAt, min(t.ownAt, t.answerAt, t.retryAt, t.welcomeAt)))
}

// speak reports whether to send a packet, once it is due.
func (t *talker) speak(now time.Duration) (sends bool) {
	if t.thawAt = t.thaw(now); t.thawAt > now {
		return false
	}
	for _, at := range []*time.Duration{&t.answerAt, &t.retryAt, &t.welcomeAt} {
		if *at <= now {
			*at, sends = driver.Never, true
		}
	}
	if t.ownAt <= now {
		t.ownAt = max(t.ownAt+t.Every, now+t.Every/2)
		if t.Random {
			t.ownAt = now + ms + time.Duration(t.random.ExpFloat64()*float64(t.Every))
		}
		sends = sends || t.Burst == 0 || now%t.BurstEvery < t.Burst
	}
	switch {
	case !t.met:
		t.retryAt = now + helloEvery
	case sends && t.Retry > 0:
		t.retryAt = now + t.Retry
	}
	return sends
}

// A room is a server's players, by their addresses.
type room[Address comparable] struct {
	manner  *manner
	players []Address // in order, which a map would not keep
	talkers []*talker
}

func (r *room[Address]) hear(from Address, now time.Duration) {
	seated := 0
	for i, t := range r.talkers {
		if r.players[i] == from {
			t.hear(now)
			return
		}
		if now-t.heardAt < seatHeld {
			seated++
		}
	}
	if r.manner.Seats == 0 || seated < r.manner.Seats {
		r.players, r.talkers = append(r.players, from), append(r.talkers, newServer(r.manner, uint64(len(r.talkers)), now))
	}
}

func (r *room[Address]) due() time.Duration {
	due := driver.Never
	for _, t := range r.talkers {
		due = min(due, t.due())
	}
	return due
}

func (r *room[Address]) speak(now time.Duration, send func(Address)) {
	for i, t := range r.talkers {
		if t.due() <= now && t.speak(now) {
			send(r.players[i])
		}
	}
}
