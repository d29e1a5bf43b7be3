package estimate

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var trials = flag.Int("trials", 10, "how many runs to simulate for each check of the intervals")

// A world is a game whose truth is known. Its slots are 100 ms, and its periods 2 s.
type world struct {
	// trouble is the chance of each sign in a slot, and harm the chance that it sets off a burst.
	trouble, harm map[Signs]float64
	// idle is the chance of a burst for no reason, in the average bot. A burst has a correction in each of up to longest slots.
	idle    float64
	longest int
	// together gives all bots the same trouble and the same idle bursts.
	together bool
}

// play returns a run's tally, and how many of its corrections came for no reason.
func (w world) play(seed uint64) (tally *Tally, idle int64) {
	tally = new(Tally)
	for bot := range 16 {
		own := rand.New(rand.NewPCG(seed, uint64(bot)+1))
		shared, rate := own, w.idle*2*own.Float64()
		if w.together {
			shared, rate = rand.New(rand.NewPCG(seed, 0)), w.idle
		}
		var burst int
		for slot := range 320 {
			var signs Signs
			var corrections int64
			for sign := Signs(1); sign < 1<<signCount; sign <<= 1 {
				if w.trouble[sign] > 0 && shared.Float64() < w.trouble[sign] {
					signs |= sign
					if own.Float64() < w.harm[sign] {
						corrections += 1 + own.Int64N(int64(w.longest))
					}
				}
			}
			if shared.Float64() < rate {
				burst = 1 + shared.IntN(w.longest)
			}
			if burst > 0 {
				burst, corrections, idle = burst-1, corrections+1, idle+1
			}
			tally.Add(bot, slot/20, signs, 1, corrections)
		}
	}
	return tally, idle
}

func concluded(tallies ...*Tally) *Estimate {
	var e *Estimate
	for i, tally := range tallies {
		e = e.With(string(rune('a'+i)), tally)
	}
	e.Conclude()
	return e
}

func (e *Estimate) of(kind Kind) Share {
	return e.Shares[slices.IndexFunc(e.Shares, func(s Share) bool { return s.Kind == kind })]
}

var everyTrouble = map[Signs]float64{Lost: 0.6, Missed: 0.1, Late: 0.4, Spike: 0.03, Gap: 0.2, ServerSilent: 0.01, ClientSilent: 0.01}

func TestChanceAloneSeldomStandsOut(t *testing.T) {
	for name, w := range map[string]world{
		"lone corrections":           {trouble: everyTrouble, idle: 0.05, longest: 1},
		"bursts":                     {trouble: everyTrouble, idle: 0.02, longest: 10},
		"bursts to all bots at once": {trouble: everyTrouble, idle: 0.03, longest: 10, together: true},
	} {
		wrong := 0
		for seed := range uint64(*trials) {
			tally, _ := w.play(seed)
			if e := concluded(tally); e.Corrections > 0 && e.of(Nothing).Share < 1 {
				wrong++
			}
		}
		t.Logf("%s: trouble stood out in %d of %d runs", name, wrong, *trials)
		if wrong > 1+*trials/50 {
			t.Errorf("%s: that is over 2%%", name)
		}
	}
}

func TestTheIntervalHoldsTheTruth(t *testing.T) {
	for name, w := range map[string]world{
		"lone corrections": {trouble: everyTrouble, harm: map[Signs]float64{Lost: 0.08}, idle: 0.05, longest: 1},
		"bursts":           {trouble: everyTrouble, harm: map[Signs]float64{Missed: 0.2}, idle: 0.02, longest: 10},
	} {
		var held, found int
		for seed := range uint64(*trials) {
			tally, idle := w.play(seed)
			e := concluded(tally)
			got, truth := e.of(UplinkLoss), 1-float64(idle)/float64(e.Corrections)
			if got.Low <= truth && truth <= got.High {
				held++
			}
			if math.Abs(got.Share-truth) < 0.15 {
				found++
			}
		}
		t.Logf("%s: of %d runs, the interval held the truth in %d, and the share was within 15 points in %d", name, *trials, held, found)
		if held < *trials*9/10 || found < *trials*8/10 {
			t.Errorf("%s: that is too few", name)
		}
	}
}

func TestOneOutageIsBlamedForWhatFollowsIt(t *testing.T) {
	tally, idle := world{idle: 0.02, longest: 3}.play(1)
	for bot := range 16 {
		tally.Add(bot, 5, ServerSilent, 4, 10)
	}
	if got, want := concluded(tally).of(ServerStall), 160/float64(160+idle); math.Abs(got.Share-want) > 0.05 || got.Low == 0 {
		t.Errorf("got %+v, want about %.2f", got, want)
	}
}

func TestAGroupThatPlaysHarderOnAWorseNetworkIsNotBlamedOnIt(t *testing.T) {
	calm, _ := world{idle: 0.01, longest: 1}.play(1)
	busy, _ := world{trouble: map[Signs]float64{Lost: 0.7}, idle: 0.3, longest: 1}.play(2)
	if e := concluded(calm, busy); e.of(Nothing).Share != 1 || e.Corrections != e.Groups["a"].Corrections+e.Groups["b"].Corrections {
		t.Errorf("of %d corrections: %+v", e.Corrections, e.Shares)
	}
}

func TestTroubleThatNeverLetsUpProvesNothing(t *testing.T) {
	tally, _ := world{trouble: map[Signs]float64{Lost: 1}, harm: map[Signs]float64{Lost: 0.2}, longest: 1}.play(1)
	e := concluded(tally)
	if got := e.of(UplinkLoss); got.Low != 0 || got.High != 1 || !e.Inconclusive {
		t.Errorf("got %+v, want an interval from 0 to 1", got)
	}
}

func TestWhatFollowsScheduledEventsMayBeOfAnyKind(t *testing.T) {
	tally, _ := world{trouble: map[Signs]float64{Lost: 0.2}, harm: map[Signs]float64{Lost: 0.5}, idle: 0.05, longest: 1}.play(1)
	before := concluded(tally)
	for i := range int(before.Corrections) {
		tally.Add(i, i/Batches, Scheduled, 0, 1)
	}
	for i := range Batches * Batches {
		tally.Add(i, i/Batches, Scheduled, 1, 0)
	}
	e := concluded(tally)
	for _, kind := range []Kind{UplinkLoss, Nothing} {
		if got, want := e.of(kind), before.of(kind).Share/2; math.Abs(got.Share-want) > 0.03 || got.Low > want || got.High < want+0.5 {
			t.Errorf("got %+v, want a share of %.2f that may be up to 0.5 more", got, want)
		}
	}
	if got := e.of(EventsOrGame); math.Abs(got.Share-0.5) > 0.03 {
		t.Errorf("got %+v, want a half", got)
	}
}

func TestATallyThatIsOlderThanTheSignScheduledOpens(t *testing.T) {
	const stored = "AJEBAAEDAAMXAAcJAA8MAh8nCCAFACEBACMBAIEQWAqDEFQKhRA8CocQMwqJECcIixAHAJcQ7gEKsBAWA7IQFQO0EA8DthAPA7gQDwO6EAcAxhAdA94QHgDgEBYD4hAVA+QQDwPm" +
		"EAwD6BAJAvYQHgOOER4AkBEWApIRFQKUEQ8ClhEMApgRCQKmER4CvhEdAMARFgLCERUCxBEPAsYRDALIEQYB1hEeAu4RHgA="
	var tally Tally
	if err := tally.UnmarshalText([]byte(stored)); err != nil {
		t.Fatal(err)
	}
	if got, want := concluded(&tally).of(UplinkLoss), (Share{UplinkLoss, 1, 0.777, 1}); got != want || tally.byBot[0][base] != (cell{238, 10}) {
		t.Errorf("got %+v from %+v, want %+v", got, tally.byBot[0], want)
	}
}

func TestATallyIsStoredWhole(t *testing.T) {
	want, _ := world{trouble: everyTrouble, idle: 0.05, longest: 3}.play(1)
	want.Add(3, 4, Scheduled, 5, 6)
	text, _ := json.Marshal(want)
	var got Tally
	if err := json.Unmarshal(text, &got); err != nil || got != *want {
		t.Errorf("it came back otherwise, with the error %v", err)
	}
	for _, damaged := range []string{"not base64", "AQ==", "//8DAQE=", "AQAB"} {
		if got.UnmarshalText([]byte(damaged)) == nil {
			t.Errorf("%q was read", damaged)
		}
	}
}
