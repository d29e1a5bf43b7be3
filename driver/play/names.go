package play

import "slices"

// Button returns the set of those named buttons that the game has. Pressing
// the empty set does nothing, so a behaviour need not check.
func (s Schema) Button(names ...string) Buttons { return Buttons(bits(s.Buttons, names)) }

// Event returns the set of those named events that the game has.
func (s Schema) Event(names ...string) Events { return Events(bits(s.Events, names)) }

// Stat returns the index of a stat, for Entity.Stat, or -1 if the game has none.
func (s Schema) Stat(name string) int { return slices.Index(s.Stats, name) }

// Kind returns the index of a kind of entity, or -1 if the game has none.
func (s Schema) Kind(name string) int { return slices.Index(s.Kinds, name) }

func bits(known, names []string) (set uint32) {
	for _, name := range names {
		if i := slices.Index(known, name); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// Has reports whether the set holds the kind of an event.
func (e Events) Has(event Event) bool { return event.Kind >= 0 && e>>event.Kind&1 != 0 }

// Stat returns the stat with this index in Schema.Stats, if the bot knows it.
func (e *Entity) Stat(index int) (value float64, known bool) {
	if index < 0 || index >= len(e.Stats) {
		return 0, false
	}
	return e.Stats[index], true
}
