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
	// Nothing stands for the corrections that no trouble accounts for.
	Nothing Kind = "nothing"
)

var words = map[Kind]string{
	UplinkLoss: "uplink loss", DownlinkGap: "a downlink gap", DelaySpike: "a delay spike",
	ServerStall: "a stall of the server", ClientStall: "a stall of the client", Nothing: "nothing on the network",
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
type Signs uint8

// A kind may have several signs, since a game that shrugs off a little of it may not survive more.
const (
	LostOne Signs = 1 << iota
	LostTwo
	LostFour
	Late
	VeryLate
	Gap
	ServerSilent
	ClientSilent

	signCount = iota
)

var (
	troubles = []Kind{UplinkLoss, DownlinkGap, DelaySpike, ServerStall, ClientStall}
	signsOf  = map[Kind]Signs{
		UplinkLoss: LostOne | LostTwo | LostFour, DownlinkGap: Gap, DelaySpike: Late | VeryLate, ServerStall: ServerSilent, ClientStall: ClientSilent,
	}
)

// Kinds lists those that s has a sign of, or else Nothing.
func (s Signs) Kinds() []Kind {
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
	cells         [1 << signCount]cell
	byTime, byBot [Batches]batch
}

// A cell is the slots of time that followed just one set of signs.
type cell struct{ slots, corrections int64 }

// A batch is a part of the run. How far its corrections are from those expected shows how they cluster.
type batch struct {
	// slots is by term.
	slots       [termCount]int64
	corrections int64
}

// Add takes some equal slots of one bot's time, which lie in the given period of the run.
func (t *Tally) Add(bot, period int, signs Signs, slots, corrections int64) {
	t.cells[signs].slots += slots
	t.cells[signs].corrections += corrections
	for _, b := range [...]*batch{&t.byTime[period%Batches], &t.byBot[bot%Batches]} {
		b.corrections += corrections
		for term := range termCount {
			if termsAfter(signs).has(term) {
				b.slots[term] += slots
			}
		}
	}
}

// Absorb adds another tally.
func (t *Tally) Absorb(other *Tally) {
	from := other.numbers()
	for i, n := range t.numbers() {
		*n += *from[i]
	}
}

// numbers lists all of the tally's, in the order that they are stored.
func (t *Tally) numbers() (all []*int64) {
	for i := range t.cells {
		all = append(all, &t.cells[i].slots, &t.cells[i].corrections)
	}
	for i := range Batches {
		for _, b := range [...]*batch{&t.byTime[i], &t.byBot[i]} {
			all = append(all, &b.corrections)
			for term := range termCount {
				all = append(all, &b.slots[term])
			}
		}
	}
	return all
}

// MarshalText writes the numbers as varints in base64.
func (t *Tally) MarshalText() ([]byte, error) {
	var data []byte
	for _, n := range t.numbers() {
		data = binary.AppendUvarint(data, uint64(*n))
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
	for _, n := range t.numbers() {
		value, size := binary.Uvarint(data)
		if size <= 0 || value > countMax {
			return errDamaged
		}
		*n, data = int64(value), data[size:]
	}
	if len(data) > 0 || slices.ContainsFunc(t.cells[:], func(c cell) bool { return c.slots == 0 && c.corrections > 0 }) {
		return errDamaged
	}
	return nil
}
