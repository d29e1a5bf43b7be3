package server

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func TestSettingsPastALimitAreAllNamed(t *testing.T) {
	settings := usual
	settings.Map, settings.MatchSize, settings.MaxQueue, settings.SnapshotEvery, settings.MaxRewind = "moon", 121, 1025, 129, time.Hour
	_, err := New(settings)
	for _, want := range []string{`"moon"; use arena or open`, "match_size: 121", "max_queue: 1025", "snapshot_every: 129", "use 4096 or fewer"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestOnlyAnEchoedChallengeGetsASeat(t *testing.T) {
	b := newBench(t, usual)
	cookie := b.cookie(address(0), 7)
	forged := cookie
	forged.Nonce++
	refused := func(why string, from netip.AddrPort, cookie wire.Cookie) {
		if kind := b.ask(from, wire.KindConnect, &cookie, new(wire.Welcome)); kind != 0 || b.counts.cause != string(wire.BadCookie) {
			t.Errorf("a cookie that is %s was answered with kind %d", why, kind)
		}
	}
	refused("another's", address(1), cookie)
	refused("forged", address(0), forged)
	b.now += cookieLife + 1
	refused("old", address(0), cookie)
	if len(b.players) != 0 || len(b.vacated) != 4 || b.Deadline() != driver.Never {
		t.Errorf("%d strangers hold seats, and %d were vacated", len(b.players), len(b.vacated))
	}
}

func TestGateAdmitsWhileThereIsRoom(t *testing.T) {
	b := newBench(t, usual)
	cookie := b.cookie(address(0), 7)
	connect := wire.Write(nil, wire.KindConnect, &cookie)
	gate := newGate(driver.GateConfig{Secret: b.config.Secret, Send: b.config.Send, Recorder: &b.counts})
	if !gate.Admit(0, address(0), connect, true) || gate.Admit(0, address(1), connect, true) {
		t.Error("the gate did not admit exactly the address that was challenged")
	}
	var refusal wire.Refusal
	admitted := gate.Admit(0, address(0), connect, false)
	if _, body, _ := wire.Open(b.sent); admitted || !wire.Read(body, &refusal) || refusal.Reason != wire.Full || len(b.sent) > len(connect) {
		t.Errorf("with no room the gate answered %+v in %d bytes", refusal, len(b.sent))
	}
}

func TestOtherVersionsAndFullMatchesAreTold(t *testing.T) {
	b := newBench(t, usual)
	var refusal wire.Refusal
	b.ask(address(0), wire.KindHello, &wire.Hello{Version: 99}, &refusal)
	if refusal.Reason != wire.WrongVersion || refusal.Version != wire.Version {
		t.Errorf("version 99 was answered with %+v", refusal)
	}
	for n := range usual.MatchSize {
		b.join(n)
	}
	cookie := b.cookie(address(99), 7)
	b.ask(address(99), wire.KindConnect, &cookie, &refusal)
	if refusal.Reason != wire.Full {
		t.Errorf("a thirteenth player was answered with %+v", refusal)
	}
}

func TestRepeatedConnectKeepsTheSeatAndANewerOneReplacesIt(t *testing.T) {
	b := newBench(t, usual)
	c := b.join(0)
	old := b.players[0].cookie
	b.run(5)
	var again wire.Welcome
	b.ask(c.address, wire.KindConnect, &old, &again)
	if again != c.welcome {
		t.Errorf("the second welcome is %+v, want %+v", again, c.welcome)
	}
	fresh := b.cookie(c.address, 8)
	b.ask(c.address, wire.KindConnect, &fresh, &again)
	b.ask(c.address, wire.KindConnect, &old, new(wire.Welcome))
	if len(b.players) != 1 || b.players[0].token != again.Token || again.Token == c.welcome.Token {
		t.Errorf("there are %d players, and the token went from %x to %x", len(b.players), c.welcome.Token, b.players[0].token)
	}
}

func TestAClientWhoseWelcomeIsLostIsNotSilent(t *testing.T) {
	for _, playing := range []bool{false, true} {
		b := newBench(t, usual)
		c := b.join(0)
		if playing {
			c.send(1, 1)
		}
		cookie, most := b.players[0].cookie, int(usual.Timeout/tick)*3/4
		b.run(most)
		b.ask(c.address, wire.KindConnect, &cookie, new(wire.Welcome))
		b.run(most)
		if (len(b.players) == 0) != playing {
			t.Errorf("playing is %t, and %d are seated after a repeated connect", playing, len(b.players))
		}
	}
}

func TestGoodbyeFreesTheLowestSeatAndIsAlwaysAnswered(t *testing.T) {
	b := newBench(t, usual)
	leaver := b.join(0)
	b.join(1)
	if kind := b.ask(leaver.address, wire.KindGoodbye, &wire.Parting{Nonce: 7, Token: 1}, new(wire.Parting)); kind != 0 || len(b.players) != 2 {
		t.Errorf("a goodbye without the token got kind %d and left %d players", kind, len(b.players))
	}
	for range 2 {
		if kind := b.ask(leaver.address, wire.KindGoodbye, &wire.Parting{Nonce: 7, Token: leaver.welcome.Token}, new(wire.Parting)); kind != wire.KindFarewell {
			t.Errorf("a goodbye was answered with kind %d", kind)
		}
	}
	if seat := b.join(2).welcome.Seat; seat != 0 {
		t.Errorf("the next player got seat %d", seat)
	}
}

func TestSilentPlayersAndShutdownsGetAGoodbye(t *testing.T) {
	for reason, end := range map[wire.Reason]func(*bench){
		wire.Silent:       func(b *bench) { b.run(int(usual.Timeout/tick) + 2) },
		wire.ShuttingDown: func(b *bench) { b.Close(b.now) },
	} {
		b := newBench(t, usual)
		c := b.join(0)
		b.vacated = nil
		end(b)
		var goodbye wire.Parting
		kind, body, _ := wire.Open(b.sent)
		wire.Read(body, &goodbye)
		if kind != wire.KindGoodbye || goodbye.Reason != reason || !slices.Equal(b.vacated, []netip.AddrPort{c.address}) {
			t.Errorf("reason %d: the last datagram was of kind %d, %+v, and %v was vacated", reason, kind, goodbye, b.vacated)
		}
	}
}

func TestBadDatagramsChangeNothingAndAreCounted(t *testing.T) {
	b := newBench(t, usual)
	c := b.join(0)
	c.send(1, 3)
	earlier := slices.Clone(c.datagram)
	c.send(1, 4)
	b.run(1)
	changed := func(change func(*wire.InputsHeader)) []byte {
		header := c.header
		header.Newest++
		change(&header)
		return wire.WriteInputs(nil, &header, make([]game.Input, 1))
	}
	for _, bad := range []struct {
		flaw     wire.Flaw
		datagram []byte
	}{
		{wire.Corrupt, nil},
		{wire.Corrupt, c.datagram[:len(c.datagram)-1]},
		{wire.Oversized, make([]byte, wire.DatagramMax+1)},
		{wire.Stale, c.datagram},
		{wire.Stale, earlier},
		{wire.Stale, changed(func(h *wire.InputsHeader) { h.Epoch-- })},
		{wire.BadToken, changed(func(h *wire.InputsHeader) { h.Token++ })},
		{wire.FarFuture, changed(func(h *wire.InputsHeader) { h.Newest += 1000 })},
		{wire.FarFuture, changed(func(h *wire.InputsHeader) { h.Ack += 1000 })},
		{wire.Unexpected, changed(func(h *wire.InputsHeader) { h.Epoch, h.Starting = 2, false })},
		{wire.Unexpected, wire.Write(nil, wire.KindWelcome, &c.welcome)},
		{wire.Malformed, wire.Write(nil, wire.KindInputs, new(wire.Refusal))},
	} {
		before, rejected, sends := *b.players[0], b.counts.totals[metric.PacketsRejected], b.sends
		before.queue.slots = slices.Clone(before.queue.slots)
		b.Receive(b.now+time.Millisecond, c.address, bad.datagram)
		if b.counts.totals[metric.PacketsRejected] != rejected+1 || b.counts.cause != string(bad.flaw) {
			t.Errorf("a datagram that is %s was counted as %s", bad.flaw, b.counts.cause)
		}
		if !reflect.DeepEqual(before, *b.players[0]) || b.sends != sends {
			t.Errorf("a datagram that is %s changed the player, or was answered", bad.flaw)
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(int64(5), uint8(1), int64(1), uint16(0), uint8(3))
	f.Fuzz(func(t *testing.T, newest int64, epoch uint8, first int64, hold uint16, count uint8) {
		c := newBench(t, usual).join(0)
		for round := range int64(3) {
			c.header.Epoch, c.header.Start = epoch*uint8(round), wire.Start{First: first * round, Hold: hold}
			c.sendInputs(newest*round, make([]game.Input, 1+int(count)))
			c.run(3)
			if q := &c.players[0].queue; q.depth < 0 || q.depth > usual.MaxQueue || len(q.missed.gaps) > gapsMax {
				t.Fatalf("the queue holds %d inputs and %d gaps", q.depth, len(q.missed.gaps))
			}
		}
	})
}
