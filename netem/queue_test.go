package netem_test

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

func dueAt(due time.Duration) netem.Fate { return netem.Fate{Due: [2]time.Duration{due}, Copies: 1} }

func TestQueueAgreesWithAStableSort(t *testing.T) {
	random, queue := rand.New(rand.NewPCG(1, 2)), netem.NewQueue[uint32](math.MaxInt)
	var model []netem.Packet[uint32]
	for i := range uint32(5000) {
		now := time.Duration(i / 4)
		due, payload := now+time.Duration(random.IntN(30)), binary.BigEndian.AppendUint32(make([]byte, random.IntN(9)), i)
		queue.Put(dueAt(due), i, payload)
		model = append(model, netem.Packet[uint32]{Due: due, Tag: i, Data: slices.Clone(payload)})
		slices.SortStableFunc(model, func(a, b netem.Packet[uint32]) int { return cmp.Compare(a.Due, b.Due) })
		clear(payload)
		for ; len(model) > 0 && model[0].Due <= now; model = model[1:] {
			if got, ok := queue.Pop(now); !ok || got.Due != model[0].Due || got.Tag != model[0].Tag || !slices.Equal(got.Data, model[0].Data) {
				t.Fatalf("got %v, want %v", got, model[0])
			}
		}
		if early, ok := queue.Pop(now); ok || queue.Len() != len(model) {
			t.Fatalf("at %v: popped %v, and holds %d for %d", now, early, queue.Len(), len(model))
		}
	}
}

func TestPoppedDataSurvivesAReply(t *testing.T) {
	queue := netem.NewQueue[int](2)
	queue.Put(dueAt(0), 0, []byte("ping"))
	packet, _ := queue.Pop(0)
	queue.Put(dueAt(1), 0, []byte("pong"))
	if string(packet.Data) != "ping" {
		t.Errorf("the packet became %q", packet.Data)
	}
}

func TestFullQueueSaysHowManyCopiesItTook(t *testing.T) {
	queue, twice := netem.NewQueue[int](3), uplink(t, "{duplicate: 100%}").Send(0, 0)
	got := []int{queue.Put(twice, 0, nil), queue.Put(twice, 0, nil), queue.Put(twice, 0, nil)}
	if !slices.Equal(got, []int{2, 1, 0}) || queue.Len() != 3 {
		t.Errorf("took %v, and holds %d", got, queue.Len())
	}
}

// The ledger is kept for each packet, so errors cannot cancel out.
func TestEveryPacketIsAccountedForOnEveryPreset(t *testing.T) {
	const packets = 8000
	for _, preset := range networks.Presets() {
		for _, spec := range []string{preset.Name, "{base: " + preset.Name + ", duplicate: 5%, reorder: 5%, mtu: 1200, rate: 200kbit}"} {
			up, down := parse(t, spec).Links(1)
			queue := netem.NewQueue[int](math.MaxInt)
			var owed [packets]int
			var duplicated, delivered, lost int
			deliver := func(now time.Duration) {
				for packet, ok := queue.Pop(now); ok; packet, ok = queue.Pop(now) {
					delivered++
					owed[packet.Tag]--
				}
			}
			for i := range packets {
				now, size := time.Duration(i/2)*tick, i*37%1250
				fate := []*netem.Link{&up, &down}[i%2].Send(now, size)
				if dropped(fate) != (fate.Drop != 0) || !dropped(fate) && slices.Min(fate.Due[:fate.Copies]) < now {
					t.Fatalf("%s: packet %d has the fate %+v", spec, i, fate)
				}
				owed[i] = fate.Copies
				if dropped(fate) {
					lost++
				}
				duplicated += fate.Copies / 2
				queue.Put(fate, i, make([]byte, size))
				deliver(now)
				if i+1+duplicated != delivered+lost+queue.Len() {
					t.Fatalf("%s: %d sent + %d duplicated, but %d delivered + %d dropped + %d in flight", spec, i+1, duplicated, delivered, lost, queue.Len())
				}
			}
			deliver(time.Hour)
			if owed != [packets]int{} || delivered < packets/3 {
				t.Errorf("%s: %d were delivered, and not each as often as its fate said", spec, delivered)
			}
		}
	}
}
