//go:build long

package arena

import (
	"testing"
)

func TestSkirmishOnABadLinkIsExplainedOver50Seeds(t *testing.T) { skirmishIsExplained(t, 50) }

func TestClocksDriftForAnHour(t *testing.T) { driftFor(t, 3600, "200ppm") }

func TestBotJoinsAServerThatHasRunForHours(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		r := new(rig)
		r.play(t, `
duration: 2h30m
behaviour: hold-keys
network: {rtt: 40ms}
groups:
  resident: {bots: 1, behaviour: idle}
  newcomer: {bots: 1, join: {after: 2h}}
`, pacer).sound().within("input_queue_depth{group=resident}.count", 2.49*3600*60, 2.5*3600*60)
		// Half an hour is more than 2^16 ticks.
		r.diaries = r.diaries[1:]
		r.settled(t, 7200+settling, 8999, 1)
	})
}
