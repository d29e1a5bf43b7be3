package batch

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	requestQuestion = 1<<3 | nested
	requestReleased = 2<<3 | varint

	questionBot   = 1<<3 | varint
	questionGroup = 2<<3 | varint
	questionSeed  = 3<<3 | varint
	questionView  = 4<<3 | nested

	viewTime  = 1<<3 | varint
	viewStart = 2<<3 | varint
	viewTick  = 3<<3 | varint
	viewSelf  = 4<<3 | nested
	viewOther = 5<<3 | nested
	viewEvent = 6<<3 | nested

	entityID       = 1<<3 | varint
	entityKind     = 2<<3 | varint
	entityTeam     = 3<<3 | varint
	entityPosition = 4<<3 | nested
	entityVelocity = 5<<3 | nested
	entityVisible  = 6<<3 | varint
	entityAlive    = 7<<3 | varint
	entityStats    = 8<<3 | nested

	eventKind  = 1<<3 | varint
	eventTime  = 2<<3 | varint
	eventOther = 3<<3 | varint
	eventValue = 4<<3 | double
)

// An Asker is the life of a bot that a question comes from.
type Asker struct {
	Bot   uint64
	Group uint32
	Seed  uint64
}

// AppendQuestion adds a question to a request. Requests may be cut and joined
// between what these functions append.
func AppendQuestion(request []byte, asker Asker, view *play.View) []byte {
	w := writer{request}
	question := w.begin(requestQuestion)
	w.uint(questionBot, asker.Bot)
	w.uint(questionGroup, uint64(asker.Group))
	w.uint(questionSeed, asker.Seed)
	w.view(view)
	w.end(question)
	return w.bytes
}

// AppendReleased adds a bot that will not ask again to a request.
func AppendReleased(request []byte, bot uint64) []byte {
	w := writer{request}
	w.always(requestReleased, bot)
	return w.bytes
}

func (w *writer) view(view *play.View) {
	start := w.begin(questionView)
	w.uint(viewTime, uint64(view.Time))
	w.uint(viewStart, uint64(view.Start))
	w.uint(viewTick, uint64(view.Tick))
	w.entity(viewSelf, &view.Self)
	for i := range view.Others {
		w.entity(viewOther, &view.Others[i])
	}
	for _, event := range view.Events {
		start := w.begin(viewEvent)
		w.uint(eventKind, uint64(event.Kind))
		w.uint(eventTime, uint64(event.Time))
		w.uint(eventOther, uint64(event.Other))
		w.float(eventValue, event.Value)
		w.end(start)
	}
	w.end(start)
}

func (w *writer) entity(t tag, e *play.Entity) {
	start := w.begin(t)
	w.uint(entityID, uint64(e.ID))
	w.uint(entityKind, uint64(e.Kind))
	w.uint(entityTeam, uint64(e.Team))
	w.vec(entityPosition, e.Position)
	w.vec(entityVelocity, e.Velocity)
	w.bool(entityVisible, e.Visible)
	w.bool(entityAlive, e.Alive)
	w.uint(entityStats, uint64(8*len(e.Stats)))
	for _, stat := range e.Stats {
		w.bytes = binary.LittleEndian.AppendUint64(w.bytes, math.Float64bits(stat))
	}
	w.end(start)
}

// ReadRequest calls answer for each question, with view filled in, and returns
// the released bots. It reuses the view's memory. Only loadbot writes requests,
// so lists of numbers are read only in the forms that this package gives them.
func ReadRequest(request []byte, view *play.View, answer func(Asker) error) (released []uint64, err error) {
	r := reader{rest: request, shared: &shared{stats: make([]float64, 0, 64)}}
	for err == nil && r.next() {
		switch r.tag {
		case requestReleased:
			released = append(released, r.bits)
		case requestQuestion:
			asker := r.question(view)
			if err = r.err(); err == nil {
				err = answer(asker)
			}
		}
	}
	return released, cmp.Or(err, r.err())
}

func (r *reader) question(view *play.View) (asker Asker) {
	*view, r.stats = play.View{Others: view.Others[:0], Events: view.Events[:0]}, r.stats[:0]
	f := r.inner()
	for f.next() {
		switch f.tag {
		case questionBot:
			asker.Bot = f.bits
		case questionGroup:
			asker.Group = uint32(f.bits)
		case questionSeed:
			asker.Seed = f.bits
		case questionView:
			f.view(view)
		}
	}
	return asker
}

func (r *reader) view(view *play.View) {
	f := r.inner()
	for f.next() {
		switch f.tag {
		case viewTime:
			view.Time = time.Duration(f.bits)
		case viewStart:
			view.Start = time.Duration(f.bits)
		case viewTick:
			view.Tick = time.Duration(f.bits)
		case viewSelf:
			f.entity(&view.Self)
		case viewOther:
			view.Others = append(view.Others, play.Entity{})
			f.entity(&view.Others[len(view.Others)-1])
		case viewEvent:
			view.Events = append(view.Events, f.event())
		}
	}
}

func (r *reader) entity(e *play.Entity) {
	f := r.inner()
	for f.next() {
		switch f.tag {
		case entityID:
			e.ID = play.EntityID(f.bits)
		case entityKind:
			e.Kind = f.int()
		case entityTeam:
			e.Team = f.int()
		case entityPosition:
			f.vec(&e.Position)
		case entityVelocity:
			f.vec(&e.Velocity)
		case entityVisible:
			e.Visible = f.bits != 0
		case entityAlive:
			e.Alive = f.bits != 0
		case entityStats:
			first := len(r.stats)
			for packed := f.body; len(packed) >= 8; packed = packed[8:] {
				r.stats = append(r.stats, math.Float64frombits(binary.LittleEndian.Uint64(packed)))
			}
			e.Stats = slices.Clip(r.stats[first:])
		}
	}
}

func (r *reader) event() (e play.Event) {
	f := r.inner()
	for f.next() {
		switch f.tag {
		case eventKind:
			e.Kind = f.int()
		case eventTime:
			e.Time = time.Duration(f.bits)
		case eventOther:
			e.Other = play.EntityID(f.bits)
		case eventValue:
			e.Value = f.float()
		}
	}
	return e
}
