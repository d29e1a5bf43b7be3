package wire

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(100)
	os.Exit(m.Run())
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustOpen(t failer, datagram []byte, want Kind) Body {
	t.Helper()
	kind, body, flaw := Open(datagram)
	if kind != want || flaw != Sound {
		t.Fatalf("Open gave kind %d and the flaw %q, want kind %d", kind, flaw, want)
	}
	return body
}

func TestNumbersOfEveryLengthSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Uint32(), 1, 50).Draw(t, "values")
		w := writer(nil, DatagramMax, KindInputs)
		for _, value := range values {
			w.number(value)
			w.change(int32(value), 7)
		}
		r := reader(mustOpen(t, w.seal(), KindInputs))
		for _, want := range values {
			if number, change := r.number(0), r.change(0, 7); number != want || change != int32(want) || r.failed() {
				t.Fatalf("read %d and %d, want %d", number, change, want)
			}
		}
		r.bits(0, 8)
		if !r.failed() {
			t.Fatalf("reading past the end did not fail")
		}
	})
}

func TestEveryFlippedBitAndTruncationIsCaught(t *testing.T) {
	sound := WriteInputs(nil, &InputsHeader{Token: 1}, make([]game.Input, 20))
	for bit := range 8 * len(sound) {
		flipped := slices.Clone(sound)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, _, flaw := Open(flipped); flaw != Corrupt {
			t.Errorf("with bit %d flipped, the flaw is %q", bit, flaw)
		}
		if _, _, flaw := Open(sound[:bit/8]); flaw != Corrupt {
			t.Errorf("cut to %d bytes, the flaw is %q", bit/8, flaw)
		}
	}
	if _, _, flaw := Open(make([]byte, DatagramMax+1)); flaw != Oversized {
		t.Errorf("an oversized datagram's flaw is %q", flaw)
	}
}

func TestHeldKeysTakeUnder40Bytes(t *testing.T) {
	held := game.Input{Keys: game.Keys{Heading: 200, Throttle: 7, Buttons: game.Jump}, Aim: game.Aim{Yaw: 40000, Pitch: 60000}}
	header := InputsHeader{Token: 1<<32 - 1, Epoch: 1, Newest: 60000, Ack: 60000, Stamp: 1<<32 - 1, Starting: true, Start: Start{59981, 1}}
	if size := len(WriteInputs(nil, &header, slices.Repeat([]game.Input{held}, 20))); size >= 40 {
		t.Errorf("20 ticks of held keys take %d bytes", size)
	}
}

// sometimes returns value one time in three, since real data is mostly zeros.
func sometimes[T any](random *rand.Rand, value T) (zero T) {
	if random.IntN(3) == 0 {
		return value
	}
	return zero
}

func anyVec(random *rand.Rand) game.Vec {
	part := func() int32 { return sometimes(random, int32(random.Uint32())>>random.IntN(32)) }
	return game.Vec{X: part(), Y: part(), Z: part()}
}

func anyInputs(random *rand.Rand, count int) (inputs []game.Input) {
	for range count {
		bits := random.Uint64()
		inputs = append(inputs, game.Input{
			Keys:  sometimes(random, game.Keys{Heading: uint8(bits), Throttle: uint8(bits>>8) % 8, Buttons: game.Buttons(bits>>16) % (1 << game.ButtonCount)}),
			Aim:   sometimes(random, game.Aim{Yaw: game.Angle(bits >> 32), Pitch: game.Angle(bits >> 48)}),
			Claim: sometimes(random, game.Claim{Made: true, Seen: random.Uint32N(1 << game.SeenBits), Target: game.Entity(bits >> 24)}),
		})
	}
	return inputs
}

func seeded(t *rapid.T) *rand.Rand { return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)) }

func TestInputsSurviveAndTheOldestGiveWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := seeded(t)
		inputs := anyInputs(random, 1+random.IntN(600))
		header := InputsHeader{Token: random.Uint32(), Epoch: 3, Newest: random.Int64N(1 << 40), Ack: random.Int64N(1 << 40), Stamp: Stamp(random.Uint32())}
		datagram := WriteInputs(nil, &header, inputs)

		var r InputsReader
		if !r.ReadHeader(mustOpen(t, datagram, KindInputs), header.Newest-30000, header.Ack+30000) || r.InputsHeader != header {
			t.Fatalf("read the header %+v, want %+v", r.InputsHeader, header)
		}
		got, ok := r.ReadInputs(nil, -1<<40)
		if !ok || !slices.Equal(got, inputs[:header.Count]) {
			t.Fatalf("read %v, want %v", got, inputs)
		}
		if header.Count < len(inputs) && len(datagram) < DatagramMax-16 {
			t.Fatalf("inputs were left out of a datagram of %d bytes", len(datagram))
		}
	})
}

func TestTheLargestInputsFitTheRoomThatIsMadeForThem(t *testing.T) {
	var inputs []game.Input
	for i := range 120 {
		turned := game.Angle((i + 1) % 2 << 15)
		inputs = append(inputs, game.Input{
			Keys: game.Keys{Heading: uint8(i + 1)}, Aim: game.Aim{Yaw: turned, Pitch: turned}, Claim: game.Claim{Made: true, Target: game.Nobody},
		})
		header := InputsHeader{Newest: 60_000, Starting: true, Start: Start{First: 1, Hold: 60_000}}
		var r InputsReader
		r.ReadHeader(mustOpen(t, WriteInputs(nil, &header, inputs), KindInputs), header.Newest, 0)
		if got, ok := r.ReadInputs(nil, 0); !ok || !slices.Equal(got, inputs[:header.Count]) {
			t.Fatalf("read %v, want %v", got, inputs)
		}
	}
}

func anyFrame(random *rand.Rand, tick int64, entities int) *Frame {
	frame := &Frame{Tick: tick, Poses: make([]game.Pose, entities)}
	for e := range frame.Poses {
		if bits := random.Uint64(); bits%4 != 0 {
			frame.Poses[e] = game.Pose{
				Position: anyVec(random), Drift: sometimes(random, game.Drift{X: int16(bits >> 8), Z: int16(bits >> 24)}), Facing: uint8(bits >> 40),
				Status: game.Status{Kind: game.Player + game.Kind(e%5), Team: uint8(e % 3), Life: uint8(bits>>48) % game.Lives, Health: 200, Alive: e%2 == 0},
			}
		}
	}
	return frame
}

// anyJournal returns records that end as the header says.
func anyJournal(random *rand.Rand, header *SnapshotHeader, ticks int) (journal []Record) {
	seq := random.Int64N(1 << 30)
	for tick := header.Tick - int64(ticks) + 1; tick <= header.Tick; tick++ {
		for second := range 1 + sometimes(random, sometimes(random, 1)) {
			record := Record{Epoch: header.Epoch, Turn: Ran, Second: second == 1, Wait: sometimes(random, Span(random.IntN(900))), Depth: 1}
			if random.IntN(4) == 0 {
				record.Turn, record.Timing = Turn(random.IntN(4)), sometimes(random, Timing{Measured: true, Late: random.Uint32(), Took: 9})
				record.Outside = sometimes(random, game.Outside{Push: anyVec(random), Knockback: anyVec(random), Granted: 64, Fate: game.Dies})
				record.Verdict = sometimes(random, game.Verdict{Outcome: game.Missed, Rewind: 99, Clamped: true, TargetAt: anyVec(random)})
				record.Mishaps = sometimes(random, Mishaps{Late: 2, Lost: 300, LatestBack: -4, LatestBy: 77})
				seq += sometimes(random, random.Int64N(9)-4)
			}
			if record.Turn.Steps() {
				seq++
			}
			record.Seq, record.Outside.Tick = seq, tick
			journal = append(journal, record)
		}
	}
	header.Ack = seq
	return journal
}

func everyone(frame *Frame) func() []game.Entity {
	return func() (all []game.Entity) {
		for e, pose := range frame.Poses {
			if pose.Kind != game.Absent {
				all = append(all, game.Entity(e))
			}
		}
		return all
	}
}

func TestSnapshotsSurviveAndAlwaysFit(t *testing.T) {
	var w SnapshotWriter
	rapid.Check(t, func(t *rapid.T) {
		random := seeded(t)
		tick, entities := 5000+random.Int64N(1<<32), 1+random.IntN(243)
		sent := Snapshot{
			SnapshotHeader: SnapshotHeader{Token: 9, Tick: tick, Epoch: 2, Slack: -3, Echoes: true, Echo: Stamp(random.Uint32())},
			Avatar:         game.Avatar{Body: game.Body{Position: anyVec(random), Grounded: true}, Gear: game.Gear{Ammo: 20, Recoil: 3}},
			Sparks:         []game.Vec{anyVec(random)}, World: anyFrame(random, tick, entities),
		}
		if random.IntN(3) > 0 {
			sent.Base, sent.BaseAge = anyFrame(random, tick-3, entities), 3
			sent.Base.Held.Add(game.Entity(random.IntN(entities)))
		}
		sent.Journal = anyJournal(random, &sent.SnapshotHeader, 1+random.IntN(1<<random.IntN(9)))
		datagram := w.Write(&sent, everyone(sent.World))

		r := SnapshotReader{Snapshot: Snapshot{World: &Frame{Poses: make([]game.Pose, entities)}, Base: sent.Base}}
		if !r.ReadHeader(mustOpen(t, datagram, KindSnapshot), tick+30000, sent.Ack-30000) || !r.ReadRest(0) {
			t.Fatalf("the snapshot was malformed")
		}
		if r.SnapshotHeader != sent.SnapshotHeader || r.Avatar != sent.Avatar || !slices.Equal(r.Sparks, sent.Sparks) || r.World.Held != sent.World.Held {
			t.Fatalf("read %+v, want %+v", r.Snapshot, sent)
		}
		for e, want := range sent.World.Poses {
			if got := r.World.Poses[e]; got != want && !sent.World.Held.Has(game.Entity(e)) {
				t.Fatalf("entity %d is %+v, want %+v", e, got, want)
			}
		}
		if len(r.Journal) == 0 || !slices.Equal(r.Journal, sent.Journal[len(sent.Journal)-len(r.Journal):]) {
			t.Fatalf("read the journal %+v, want the end of %+v", r.Journal, sent.Journal)
		}
		if len(r.Journal) < len(sent.Journal) && len(datagram) < DatagramMax-100 {
			t.Fatalf("records were left out of a datagram of %d bytes", len(datagram))
		}
	})
}

func TestUneventfulTicksAreRunLengthCoded(t *testing.T) {
	size := func(ticks int64) int {
		s := Snapshot{SnapshotHeader: SnapshotHeader{Tick: 5000, Ack: ticks}, World: &Frame{}}
		for seq := int64(1); seq <= ticks; seq++ {
			s.Journal = append(s.Journal, Record{Seq: seq, Turn: Ran, Wait: 250, Depth: 1, Outside: game.Outside{Tick: s.Tick - ticks + seq}})
		}
		return len(new(SnapshotWriter).Write(&s, nil))
	}
	if one, many := size(1), size(1000); many > one+2 {
		t.Errorf("1 tick takes %d bytes and 1,000 take %d", one, many)
	}
}

var soundWelcome = Welcome{
	Nonce: 0x11223344, Token: 0xaabbccdd, Seat: 5, Tick: 70000, Extrapolate: true,
	Settings: game.Settings{Tick: 16 * time.Millisecond, Seats: 12, Map: game.Open, MaxRewind: 350 * time.Millisecond, Damage: true},
}

func TestWelcomeWithImpossibleRulesIsMalformed(t *testing.T) {
	for name, spoil := range map[string]func(*Welcome){
		"no tick":       func(w *Welcome) { w.Settings.Tick = 0 },
		"seat":          func(w *Welcome) { w.Seat = 12 },
		"seats":         func(w *Welcome) { w.Settings.Seats = 200 },
		"map":           func(w *Welcome) { w.Settings.Map = 9 },
		"rewind":        func(w *Welcome) { w.Settings.MaxRewind = time.Hour },
		"early tick":    func(w *Welcome) { w.Tick = 0 },
		"end of a time": func(w *Welcome) { w.Tick = 1 << 62 },
	} {
		spoilt := soundWelcome
		spoil(&spoilt)
		if Read(mustOpen(t, Write(nil, KindWelcome, &spoilt), KindWelcome), new(Welcome)) {
			t.Errorf("%s: the welcome was accepted", name)
		}
	}
}

// FuzzDecoders skips the checksum, which would stop nearly every input.
func FuzzDecoders(f *testing.F) {
	for _, example := range examples() {
		f.Add([]byte(mustOpen(f, example.datagram, Kind(example.datagram[0]))))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, message := range []Message{new(Hello), new(Cookie), new(Refusal), new(Parting)} {
			Read(body, message)
		}
		if welcome := new(Welcome); Read(body, welcome) {
			game.NewRules(welcome.Settings)
		}

		var inputs InputsReader
		if inputs.ReadHeader(body, 0, 0) {
			if read, ok := inputs.ReadInputs(nil, -1<<20); ok && len(read) != inputs.Count {
				t.Errorf("read %d of %d inputs", len(read), inputs.Count)
			}
		}

		snapshot := SnapshotReader{Snapshot: Snapshot{World: &Frame{Poses: make([]game.Pose, 5)}}}
		if snapshot.ReadHeader(body, 1<<20, 0) && snapshot.ReadRest(0) {
			if len(snapshot.Journal) > JournalMax {
				t.Errorf("read a journal of %d records", len(snapshot.Journal))
			}
			for _, pose := range snapshot.World.Poses {
				pose.Centre()
			}
		}
	})
}
