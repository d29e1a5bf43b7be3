package flight

import "github.com/loadbot-project/loadbot/internal/base/prefetch"

// Prefetch asks for the part of the recorder that each tick needs.
func (r *Recorder) Prefetch() {
	if r != nil { // The compiler's own check would load from it, and wait.
		prefetch.Value(&r.detail)
	}
}

// PrefetchTape asks for the place of the next entry.
func (r *Recorder) PrefetchTape() {
	tail := r.detail.tail
	prefetch.Slice(tail[len(tail):min(len(tail)+headMax, cap(tail))])
}
