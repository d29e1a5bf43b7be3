package run

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// enoughPlay is how long a match must run, or else a quarter of the duration. In its first moments, any server looks healthy.
const enoughPlay = 5 * time.Second

// newKickoffs makes one for each server of a fleet that the run starts, and else one for all, if the run waits for play.
func (t *Test) newKickoffs() []record.Kickoff {
	switch {
	case t.lineup.PlayingWhen == "":
		return nil
	case t.games[0].Program != nil && len(t.lineup.ServerNames) > 1:
		return make([]record.Kickoff, len(t.lineup.ServerNames))
	}
	return make([]record.Kickoff, 1)
}

func (s *session) kickOff(server int, at time.Duration) {
	s.kickoffs[min(max(server, 0), len(s.kickoffs)-1)].Set(at)
}

// reportKickoffs tells when the last of this shard's matches began, or of one that did not in time.
func (s *session) reportKickoffs(info *result.RunInfo) {
	t, awaited := s.test, []int{0}
	switch {
	case s.kickoffs == nil || len(s.matches) == 0:
		return
	case len(s.kickoffs) > 1:
		awaited = t.roster.ServersOf(s.matches, t.lineup.Servers)
	}
	for _, server := range awaited {
		match := "the match"
		if len(s.kickoffs) > 1 {
			match += " on " + t.lineup.ServerNames[server]
		}
		at, began := s.kickoffs[server].At()
		played, least := t.profile.Duration-at, min(enoughPlay, t.profile.Duration/4)
		if !began || played <= 0 {
			info.Unplayed = fmt.Sprintf("%s never began: no program printed options.playing_when, %s, before the end; "+
				"see with --verbose what they print, or lengthen duration", match, units.Quote(t.lineup.PlayingWhen))
			return
		}
		info.PlayingFrom = max(info.PlayingFrom, result.Seconds(at))
		if played < least {
			info.Unplayed = fmt.Sprintf("%s began only %s before the end, and a verdict needs %s of play: lengthen duration",
				match, units.FormatDuration(played.Truncate(time.Millisecond)), units.FormatDuration(least))
			return
		}
	}
}
