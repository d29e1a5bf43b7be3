package game

const (
	sparksPerTick    = 1
	sparksWaitingMax = 32
)

// showImpacts spends the tick's budget for cosmetic impacts. The rest wait.
func showImpacts(w *World) {
	s := &w.sparks
	due := min(len(s.waiting), sparksPerTick)
	for _, position := range s.waiting[:due] {
		copy(s.shown[:], s.shown[1:])
		s.shown[SparksMax-1] = Spark{Tick: w.Tick, Position: position}
	}
	s.waiting = append(s.waiting[:0], s.waiting[due:]...)
}
