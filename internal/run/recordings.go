package run

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
)

// surelyRepeats reports whether a replay is bound to give the run's own events. Whether a program repeats shows only when it is replayed.
func (t *Test) surelyRepeats() bool {
	return t.lineup.Virtual && t.lineup.NoDigest == "" && len(t.lineup.Commands) == 0
}

// addRecordings gives each of the worst bots what its flight recorder has kept.
func (s *session) addRecordings(r *result.Result) {
	t := s.test
	for i, bot := range r.WorstBots {
		recorder := s.played.Recorders[bot.Bot]
		if recorder == nil {
			continue
		}
		kept := recorder.Recording(s.played.Stopped, causeMask(s.layout, t.secrets))
		if len(r.Steering) == 0 { // or it may have been on another network
			network := t.profile.Groups[slices.Index(t.spec.Groups, bot.Group)].Network
			kept.LinkEvents = linkEvents(network, t.profile.Duration)
		}
		r.WorstBots[i].Recording = kept
	}
}
