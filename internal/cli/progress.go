package cli

import (
	"io"

	"github.com/loadbot-project/loadbot/internal/report"
)

// progress shows progress on standard error until stop is called. Meanwhile,
// whatever else is written there goes above it.
func (a *app) progress() (live *report.Live, stop func()) {
	if !a.stderr.decorated {
		live = report.NewLive(a.notes(), nil)
		return live, live.Close
	}
	screen := newStream(a.stderr.to)
	live = report.NewLive(screen, &report.Terminal{Theme: screen.theme(), Width: screen.width})
	a.stderr.divert(live)
	return live, func() {
		live.Close()
		a.stderr.divert(screen.to)
	}
}

func (s *stream) divert(to io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to = to
}
