package watchdog

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// A Channel is a server's UDP port, or all of TCP, whose connections come and go.
type Channel uint32

const overTCP Channel = 1 << 16

const (
	// channelsMax are judged apart.
	channelsMax = 8
	// playEvery is the longest mean gap of a conversation that is surely play.
	playEvery = 100 * time.Millisecond
)

// channels keeps apart the conversations of a bot that has several, so that chat or a heartbeat on one
// cannot hide that play has died on another.
type channels struct {
	// first is the bot's only one, once used says that it has any, until apart holds them all.
	first Channel
	used  bool
	apart []*channelTalk
}

type channelTalk struct {
	conversation
	channel Channel
}

// find returns a channel's own conversation, or nil.
func (cs *channels) find(c Channel) *channelTalk {
	for _, talk := range cs.apart {
		if talk.channel == c {
			return talk
		}
	}
	return nil
}

// use is find for a channel on which a playing bot or its server has sent.
func (cs *channels) use(c Channel, at time.Duration) *channelTalk {
	if !cs.used {
		cs.first, cs.used = c, true
	}
	if cs.apart == nil && c == cs.first {
		return nil
	}
	for _, c := range [...]Channel{cs.first, c} {
		if cs.find(c) == nil && len(cs.apart) < channelsMax {
			talk := &channelTalk{channel: c}
			talk.restart(at)
			cs.apart = append(cs.apart, talk)
		}
	}
	return cs.find(c)
}

// pace is the mean gap of the busier side while it sent, or longer than any if that is not known.
func (c *conversation) pace() time.Duration {
	pace := time.Hour
	for i := range c {
		if s := &c[i]; s.beats >= habitBeats {
			pace = min(pace, (s.sent-s.began)/time.Duration(s.beats))
		}
	}
	return pace
}

// suspects are those of the channels that carry play: the quickest, and any that is quick enough.
func (cs *channels) suspects(explained []blame.Interval, now time.Duration) (all []suspect) {
	for _, talk := range cs.apart {
		suspects, pace := talk.suspects(explained, now), talk.pace()
		others := slices.DeleteFunc(slices.Clone(cs.apart), func(other *channelTalk) bool { return other == talk })
		quickest := !slices.ContainsFunc(others, func(other *channelTalk) bool { return other.pace() <= pace })
		if pace > playEvery && (!quickest || talk.conversation[tcp.Down].beats == 0) {
			continue
		}
		for _, s := range suspects {
			// Both sides leave a lobby's channel once play has begun on another.
			movedOn := func(other *channelTalk) bool {
				return other.pace() <= playEvery || other.conversation[tcp.Up].began > max(s.From-time.Second, talk.conversation[tcp.Up].began)
			}
			if s.ignoring || !slices.ContainsFunc(others, movedOn) {
				all = append(all, s)
			}
		}
	}
	return all
}
