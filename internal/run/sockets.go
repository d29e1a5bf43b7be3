package run

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/profiles"
)

const (
	// spareFiles is for all but the bots: plugins, pollers, results and the runtime.
	spareFiles = 64
	// launchedFiles is what a bot's own program takes: a socket to it, its pipes and its process.
	launchedFiles = 5
)

// reserveSockets sees that the process may open a socket for each bot and match.
func (s *session) reserveSockets(matches []int) error {
	if s.profile.Transport != profiles.UDP {
		return nil
	}
	bots := s.roster.botsIn(matches)
	need := bots + spareFiles + s.options.workers()
	if s.server != nil {
		need += len(matches)
	}
	if s.launcher != nil {
		need += bots * launchedFiles
	}
	if limit := raiseFileLimit(need); limit < need {
		return fmt.Errorf("%w: %d bots over UDP need %d open files, and the limit is %d; "+
			"raise it with `ulimit -n %[3]d` (LimitNOFILE under systemd, --ulimit nofile with Docker), or split the run with --shard",
			ErrTooManyBots, bots, need, limit)
	}
	return nil
}

// socketError marks an error that fewer bots would avoid.
func socketError(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, transport.ErrNoPort) {
		return fmt.Errorf("%w: %w", ErrTooManyBots, err)
	}
	return err
}
