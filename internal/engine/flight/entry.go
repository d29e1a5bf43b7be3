package flight

import (
	"math"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// A kind says what an entry is. Results store these numbers and the order of each one's values, so add only at the end.
type kind uint8

const (
	// rewind begins each block, and sets the time back to 0.
	rewind kind = iota
	// A packet has its bytes, then its delay in instants or minus its netem.Drop, and 1 if it is sent again.
	packetUp
	packetDown
	// The player has x, y and z in millimetres, and then its miss. The others have their ID, and then twentieths of a metre.
	predicted
	confirmed
	mispredicted
	corrected
	ally
	other
	// A sample has its value in tenths.
	queueDepth
	inputLead
	bufferTarget
	silence
	// A count has its number, and the word for its cause.
	repeated
	inputsLost
	discarded
	frozen
	resynced
	denied
	// A correction has the word for its cause, its millimetres, the ticks replayed, its estimate.Signs, and how many more came with it.
	// The middle three have 1 added, and are 0 if they are not known.
	correction
	// A status has the driver.State and the word for its reason.
	status
	// These are the millimetres or the ticks of a correction whose own entry does not have them.
	distance
	depth

	kindCount
)

// atOnceMax bounds the corrections of one entry, each of which a story lists.
const atOnceMax = 100

const (
	millimetres = 1000
	twentieths  = 20
	tenths      = 10
)

var (
	subjects = [...]kind{
		play.Predicted: predicted, play.Confirmed: confirmed, play.Mispredicted: mispredicted, play.Corrected: corrected, play.Ally: ally, play.Other: other,
	}
	metricOf = [kindCount]metric.ID{
		queueDepth: metric.InputQueueDepth, inputLead: metric.InputLead, bufferTarget: metric.BufferTarget, silence: metric.SnapshotGap,
		repeated: metric.InputsRepeated, inputsLost: metric.InputsLost, discarded: metric.InputsDiscarded, frozen: metric.FrozenTicks,
		resynced: metric.Resyncs, denied: metric.HitsDenied,
	}
	// totalled names the kinds that have a total. That of packets is of the lost ones.
	totalled = map[kind]story.Kind{
		packetUp: story.LostUp, packetDown: story.LostDown, repeated: story.Repeated, inputsLost: story.InputsLost, discarded: story.Discarded,
		frozen: story.Frozen, resynced: story.Resynced, denied: story.Denied, correction: story.Corrected,
	}
	// badness is what each one adds to how bad a moment is. A correction's metres and a silence's quarters of a second add as much again.
	badness = [kindCount]float64{
		packetUp: 0.05, packetDown: 0.05, repeated: 0.1, inputsLost: 0.1, discarded: 0.1, frozen: 0.1, resynced: 3, denied: 0.25, correction: 1, status: 1000,
	}
)

// steps gives a value in parts of its unit. One that is not a number is 0.
func steps(value, perUnit float64) int32 {
	switch scaled := value * perUnit; {
	case math.Abs(scaled) < math.MaxInt32:
		return int32(math.RoundToEven(scaled))
	case math.IsNaN(scaled):
		return 0
	default:
		return int32(math.Copysign(math.MaxInt32, scaled))
	}
}
