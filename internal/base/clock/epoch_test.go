package clock

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCountsKeepTheirPrecisionOverTheLongestRun(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for perSecond, oneCount := range map[int64]time.Duration{10_000_000: 100, 3_579_545: 279, 24_000_000: 41, 4_000_000_000: 0} {
		if got := countsToDuration(perSecond*int64(week/time.Second)+1, perSecond); got != week+oneCount {
			t.Errorf("a week and one count at %d Hz are %v, want %v", perSecond, got, week+oneCount)
		}
	}
}

func TestAnEpochFollowsFakeTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		epoch := Start()
		time.Sleep(time.Hour)
		if got := epoch.Elapsed(); got != time.Hour {
			t.Errorf("an hour took %v", got)
		}
		if epoch.Wall != epoch.Wall.Round(0) {
			t.Error("fake time has a monotonic reading, so Windows would not tell it from the real one")
		}
	})
}
