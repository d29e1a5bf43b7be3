package cli

import (
	"io"

	"github.com/loadbot-project/loadbot/internal/report"
)

// A liveProgress shows a run's progress on standard error until it is closed.
type liveProgress struct {
	*report.Live
	restore func()
}

// progress starts to show progress. Meanwhile, whatever else is written to
// standard error goes above it.
func (a *app) progress() liveProgress {
	switch {
	case a.quiet:
		return liveProgress{report.NewLive(io.Discard, nil), func() {}}
	case !a.stderr.decorated:
		return liveProgress{report.NewLive(a.stderr, nil), func() {}}
	}
	screen := newStream(a.stderr.to)
	live := report.NewLive(screen, &report.Terminal{Theme: screen.theme(), Width: screen.width})
	a.stderr.divert(live)
	return liveProgress{live, func() { a.stderr.divert(screen.to) }}
}

// Close takes the progress off the screen.
func (p liveProgress) Close() {
	p.Live.Close()
	p.restore()
}

func (s *stream) divert(to io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to = to
}
