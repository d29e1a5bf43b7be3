package flight

import "github.com/loadbot-project/loadbot/internal/base/prefetch"

// PrefetchTape asks for the place of the next entry.
func (r *Recorder) PrefetchTape() {
	tail := r.detail.tail
	prefetch.Slice(tail[len(tail):min(len(tail)+headMax, cap(tail))])
}
