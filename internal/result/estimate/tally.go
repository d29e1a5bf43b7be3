package estimate

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// A Kind is a sort of trouble that may go before a correction.
type Kind string

// The kinds.
const (
	UplinkLoss  Kind = "uplink_loss"
	DownlinkGap Kind = "downlink_gap"
	DelaySpike  Kind = "delay_spike"
	ServerStall Kind = "server_stall"
	ClientStall Kind = "client_stall"
	// EventsOrGame stands for the corrections that came with events which hit all bots at once. The
	// game may have acted at those same times, and then no number of bots could tell the two apart.
	EventsOrGame Kind = "events_or_game"
	// JitterOrGame stands for the base rate of a game that even ordinary jitter harms, so that no time shows it without.
	JitterOrGame Kind = "jitter_or_game"
	// Nothing stands for the corrections that no trouble accounts for.
	Nothing Kind = "nothing"
)

var words = map[Kind]string{
	UplinkLoss: "uplink loss", DownlinkGap: "a downlink gap", DelaySpike: "a delay spike",
	ServerStall: "a stall of the server", ClientStall: "a stall of the client", Nothing: "nothing on the network",
	EventsOrGame: "the profile's events",
}

// Words names some kinds in a sentence.
func Words(kinds ...Kind) string {
	var names []string
	for _, k := range kinds {
		names = append(names, cmp.Or(words[k], string(k)))
	}
	return strings.Join(names, " and ")
}

// Signs is a set of things that the packets showed shortly before a moment. Results store these bits.
type Signs uint16

// A kind may have several signs, since a game that shrugs off a little of it may not survive more.
const (
	// Lost is a packet on the uplink, and LostInARow a second one.
	Lost Signs = 1 << iota
	LostInARow
	// These say that the server waited for the client's packets after a loss, or without one. Any wait counts but
	// the shortest, a long one is longer than usual, and a far one is rare.
	Missed
	LongMissed
	FarMissed
	Late
	LongLate
	// Spike is a delay on the uplink that is far above its jitter.
	Spike
	Gap
	ServerSilent
	ClientSilent
	// Scheduled takes the place of all others, at the time of an event that hits all bots at once.
	Scheduled

	signCount = iota
)

var (
	troubles = []Kind{UplinkLoss, DownlinkGap, DelaySpike, ServerStall, ClientStall, EventsOrGame}
	signsOf  = map[Kind]Signs{
		UplinkLoss: Lost | LostInARow | Missed | LongMissed | FarMissed, DownlinkGap: Gap, DelaySpike: Late | LongLate | Spike, ServerStall: ServerSilent, ClientStall: ClientSilent,
		EventsOrGame: Scheduled,
	}
)

// Kinds lists those that s has a sign of, or else Nothing. An ordinary wait is not worth telling.
func (s Signs) Kinds() []Kind {
	s &^= Late
	if s == 0 {
		return []Kind{Nothing}
	}
	return slices.DeleteFunc(slices.Clone(troubles), func(k Kind) bool { return s&signsOf[k] == 0 })
}

// Batches is how many parts a tally is cut into, by time and again by bot.
const Batches = 16

// A Tally counts a group's time and corrections by the signs that went before. It holds only sums of
// integers, so those of workers, shards and seeds add up exactly.
type Tally struct {
	// cells is by the exact set of signs.
	cells         [Scheduled + 1]cell
	byTime, byBot [Batches]batch
}

// A cell is some slots of time, and their corrections.
type cell struct{ slots, corrections int64 }

func (c *cell) add(more cell) {
	c.slots, c.corrections = c.slots+more.slots, c.corrections+more.corrections
}

// A batch is a part of the run, by term. How batches differ shows how the corrections cluster.
type batch [termCount]cell

// Add takes some equal slots of one bot's time, which lie in the given period of the run.
func (t *Tally) Add(bot, period int, signs Signs, slots, corrections int64) {
	more := cell{slots, corrections}
	t.cells[signs].add(more)
	for term := range termCount {
		if termsAfter(signs).has(term) {
			t.byTime[period%Batches][term].add(more)
			t.byBot[bot%Batches][term].add(more)
		}
	}
}

// Absorb adds another tally.
func (t *Tally) Absorb(other *Tally) {
	from := other.all()
	for i, c := range t.all() {
		c.add(*from[i])
	}
}

// all lists the tally's cells, in the order that they are stored. Those of Scheduled are last, since older results lack them.
func (t *Tally) all() (all []*cell) {
	for signs := range Scheduled {
		all = append(all, &t.cells[signs])
	}
	last := []*cell{&t.cells[Scheduled]}
	for i := range Batches {
		for term := range termCount {
			if terms(Scheduled).has(term) {
				last = append(last, &t.byTime[i][term], &t.byBot[i][term])
			} else {
				all = append(all, &t.byTime[i][term], &t.byBot[i][term])
			}
		}
	}
	return append(all, last...)
}

// MarshalText writes each cell that has any slots as three varints, in base64: its place, its slots and its corrections.
func (t *Tally) MarshalText() ([]byte, error) {
	var data []byte
	for i, c := range t.all() {
		if c.slots > 0 {
			data = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(data, uint64(i)), uint64(c.slots)), uint64(c.corrections))
		}
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

// countMax is more slots than any run has, and little enough that sums cannot overflow.
const countMax = 1 << 48

var errDamaged = errors.New("a tally of estimated_causes is not as loadbot writes it")

// UnmarshalText reads what MarshalText writes.
func (t *Tally) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return errDamaged
	}
	for all := t.all(); len(data) > 0; {
		var numbers [3]int64
		for i := range numbers {
			n, size := binary.Uvarint(data)
			if size <= 0 || n > countMax {
				return errDamaged
			}
			numbers[i], data = int64(n), data[size:]
		}
		if numbers[0] >= int64(len(all)) || numbers[1] == 0 {
			return errDamaged
		}
		*all[numbers[0]] = cell{numbers[1], numbers[2]}
	}
	return nil
}
