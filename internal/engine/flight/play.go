package flight

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/netem"
)

// Play tells a listener what a recording has kept: first of the corrections, and then the detail.
func Play(kept *result.Recording, to Listener) error {
	data, err := unseal(kept.Tape)
	if err != nil {
		return err
	}
	return readTape(data, func(e entry) error {
		if !e.isSound(len(kept.Words)) {
			return errDamaged
		}
		switch v := e.values; e.kind {
		case packetUp, packetDown:
			to.Packet(e.packet())
		case predicted, confirmed, mispredicted, corrected, ally, other:
			to.Track(e.sighting())
		case queueDepth, inputLead, bufferTarget, silence:
			to.Observe(metricOf[e.kind], e.at, float64(v[0])/tenths)
		case repeated, inputsLost, discarded, frozen, resynced, denied:
			to.CountCause(metricOf[e.kind], e.at, kept.Words[v[1]], int(v[0]))
		case correction:
			to.CountCause(metric.Corrections, e.at, kept.Words[v[0]], int(v[4])+1)
			if v[1] > 0 {
				to.Observe(metric.CorrectionDistance, e.at, float64(v[1]-1)/millimetres)
			}
			if v[2] > 0 {
				to.Observe(metric.ReplayDepth, e.at, float64(v[2]-1))
			}
			if v[3] > 0 {
				to.Preceded(e.at, estimate.Signs(v[3]-1))
			}
		case distance:
			to.Observe(metric.CorrectionDistance, e.at, float64(v[0])/millimetres)
		case depth:
			to.Observe(metric.ReplayDepth, e.at, float64(v[0]))
		case status:
			to.Status(e.at, driver.Status{State: driver.State(v[0]), Reason: kept.Words[v[1]]})
		default: // A later release may keep more.
		}
		return nil
	})
}

// isSound checks the values that choose from a list.
func (e entry) isSound(words int) bool {
	isWord := func(value int64) bool { return 0 <= value && value < int64(words) }
	switch e.kind {
	case packetUp, packetDown:
		return e.values[1] >= -int64(netem.OldAddress)
	case repeated, inputsLost, discarded, frozen, resynced, denied, status:
		return isWord(e.values[1])
	case correction:
		return isWord(e.values[0]) && e.values[4] < atOnceMax
	default:
		return true
	}
}

func (e entry) packet() path.Transmission {
	return path.Transmission{
		At: e.at, Direction: path.Direction(e.kind - packetUp), Bytes: int(e.values[0]), Again: e.values[2] != 0,
		Delay: time.Duration(max(e.values[1], 0)) * instant, Drop: netem.Drop(max(-e.values[1], 0)),
	}
}

func (e entry) sighting() play.Sighting {
	seen := play.Sighting{At: e.at, Of: play.Subject(slices.Index(subjects[:], e.kind))}
	v, perMetre := e.values[:], float64(millimetres)
	if e.kind >= ally {
		seen.ID, v, perMetre = play.EntityID(v[0]), v[1:], twentieths
	}
	vec := func(v []int64) play.Vec {
		return play.Vec{X: float64(v[0]) / perMetre, Y: float64(v[1]) / perMetre, Z: float64(v[2]) / perMetre}
	}
	seen.Position, seen.Miss = vec(v), vec(v[3:])
	return seen
}
