package explain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A disguise is the arena as a game that names no causes. Each bot's recorder is passed through wrap.
type disguise struct {
	driver.Driver
	wrap func(driver.BotConfig) metric.Recorder
}

type hostedGame interface {
	driver.Game
	driver.Server
}

type disguisedGame struct {
	hostedGame
	disguise
}

func (d disguise) Prepare(settings driver.Settings) (driver.Game, error) {
	game, err := d.Driver.Prepare(settings)
	if err != nil {
		return nil, err
	}
	return disguisedGame{participant.Of(game).Game.(hostedGame), d}, nil
}

func (g disguisedGame) Metrics() metric.Set {
	set := g.hostedGame.Metrics()
	set.OwnCauses = []metric.ID{metric.Corrections}
	return set
}

func (g disguisedGame) NewBot(config driver.BotConfig) driver.Bot {
	config.Recorder = g.wrap(config)
	return g.hostedGame.NewBot(config)
}

func disguised(profile string, wrap func(driver.BotConfig) metric.Recorder) *run.Test {
	shipped := drivers.Shipped()
	arena := shipped[slices.IndexFunc(shipped, func(d driver.Driver) bool { return d.Name() == "arena" })]
	return must(run.Prepare(must(profiles.Parse([]byte(profile), ".")), []driver.Driver{disguise{arena, wrap}}))
}

// A causeHider counts corrections without their causes.
type causeHider struct{ metric.Recorder }

func hideCauses(config driver.BotConfig) metric.Recorder { return causeHider{config.Recorder} }

func (h causeHider) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	if id == metric.Corrections {
		cause = ""
	}
	h.Recorder.CountCause(id, at, cause, n)
}

// A planter counts corrections of its own in place of the game's, at times that owe nothing to the network.
type planter struct {
	metric.Recorder
	random *rand.Rand
	// A burst has up to longest corrections, and one comes every so often on average.
	longest     int
	every, next time.Duration
	// regular makes that exact.
	regular bool
}

// plant gives each bot a rate of its own. If they are together, they all have the same bursts.
func plant(longest int, together bool, seed uint64) func(driver.BotConfig) metric.Recorder {
	return func(config driver.BotConfig) metric.Recorder {
		random := rand.New(rand.NewPCG(config.Seed, 1))
		if together {
			random = rand.New(rand.NewPCG(seed, 1))
		}
		return &planter{Recorder: config.Recorder, random: random, longest: longest, every: time.Duration(1+random.IntN(6)) * time.Second / 2}
	}
}

// push corrects all bots at once, every 2 s from a time on.
func push(first time.Duration) func(driver.BotConfig) metric.Recorder {
	return func(config driver.BotConfig) metric.Recorder {
		return &planter{Recorder: config.Recorder, random: rand.New(rand.NewPCG(1, 1)), longest: 1, every: 2 * time.Second, next: first, regular: true}
	}
}

func (p *planter) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	if id != metric.Corrections {
		p.Recorder.CountCause(id, at, cause, n)
	}
}

func (p *planter) Count(id metric.ID, at time.Duration, n int) {
	p.Recorder.Count(id, at, n)
	for id == metric.InputsSent && p.next < at {
		for i := range time.Duration(1 + p.random.IntN(p.longest)) {
			p.Recorder.Count(metric.Corrections, p.next+i*50*time.Millisecond, 1)
		}
		if p.regular {
			p.next += p.every
		} else {
			p.next += time.Duration(p.random.ExpFloat64() * float64(p.every))
		}
	}
}

func shareOf(r *result.Result, kind estimate.Kind) estimate.Share {
	return r.Estimate.Shares[slices.IndexFunc(r.Estimate.Shares, func(s estimate.Share) bool { return s.Kind == kind })]
}

func shareOfNothing(r *result.Result) estimate.Share { return shareOf(r, estimate.Nothing) }

// blamed is the share that is laid on trouble, with no doubt about whether the game caused it.
func blamed(r *result.Result) (sum float64) {
	for _, kind := range []estimate.Kind{estimate.UplinkLoss, estimate.DownlinkGap, estimate.DelaySpike, estimate.ServerStall, estimate.ClientStall} {
		sum += shareOf(r, kind).Share
	}
	return sum
}

func arenaOn(network string, bots int, seed uint64) string {
	return fmt.Sprintf("clock: virtual\nduration: 32s\nwarmup: 2s\nbots: %d\nseed: %d\nnetwork: %s\n", bots, seed, network)
}

// againstTruth gives the arena's own share of repeated_input, and the run in which that is hidden.
func againstTruth(t *testing.T, profile string) (truth float64, hidden *result.Result) {
	t.Helper()
	exact := must(arena(profile).Run(t.Context(), run.Options{}))
	if exact.Estimate != nil {
		t.Error("a game with exact causes has an estimate too")
	}
	corrections := exact.Metrics["corrections"]
	return float64(corrections.Causes[metric.CauseRepeatedInput]) / float64(corrections.Count), must(disguised(profile, hideCauses).Run(t.Context(), run.Options{}))
}

func TestTheEstimateFindsTheShareOfRepeatedInputs(t *testing.T) {
	truth, hidden := againstTruth(t, arenaOn("bad", 24, 1)+"behaviour: masher")
	if got := blamed(hidden); math.Abs(got-truth) > 0.15 || truth < 0.2 {
		t.Errorf("%.2f of the corrections are laid on the network, and %.2f were of repeated inputs", got, truth)
	}
	// A slot at the edge of the warm-up or of the end counts whole or not at all.
	if got, want := hidden.Estimate.Corrections, hidden.Metrics.Count("corrections"); math.Abs(float64(got-want)) > 0.01*float64(want) {
		t.Errorf("%d corrections were weighed, of %d", got, want)
	}
}

func TestPlantedCorrectionsAreNotLaidOnTheNetwork(t *testing.T) {
	for _, together := range []bool{false, true} {
		r := must(disguised(arenaOn("{rtt: 80ms, jitter: 20ms, loss: 10%}", 12, 1), plant(8, together, 1)).Run(t.Context(), run.Options{}))
		if got := shareOfNothing(r); got.Share != 1 || got.Low == 1 || r.Estimate.Inconclusive || r.Estimate.Corrections < 200 {
			t.Errorf("together %v: of %d corrections, %+v", together, r.Estimate.Corrections, r.Estimate.Shares)
		}
	}
}

func TestAPushThatKeepsTimeWithEventsIsNotLaidOnThem(t *testing.T) {
	for name, trouble := range map[string]string{
		"outages":   "network: {rtt: 80ms, events: [{every: 2s, for: 200ms, loss: 100%}]}",
		"spikes":    "network: {base: broadband, events: [{every: 2s, for: 200ms, extra_delay: 150ms}]}",
		"staggered": "network: {rtt: 80ms, events: [{every: 2s, for: 200ms, loss: 100%, stagger: true}]}",
		"pauses":    "network: {rtt: 80ms}\nclient: {pause: {at: 2s, every: 2s, for: 200ms}}",
	} {
		r := must(disguised("clock: virtual\nduration: 14s\nwarmup: 2s\nbots: 12\n"+trouble, push(280*time.Millisecond)).Run(t.Context(), run.Options{}))
		if blamed(r) > 0 || shareOfNothing(r).High < 1 {
			t.Errorf("%s: %+v", name, r.Estimate.Shares)
		}
	}
}

func TestAPushIsNotLaidOnTheStaggeredEventsOfALoneBot(t *testing.T) {
	undecided := 0
	for seed := range uint64(12) {
		profile := arenaOn("{rtt: 80ms, events: [{every: 2s, for: 200ms, loss: 100%, stagger: true}]}", 1, seed)
		r := must(disguised(profile, push(280*time.Millisecond)).Run(t.Context(), run.Options{}))
		if blamed(r) > 0 {
			t.Errorf("seed %d: %+v", seed, r.Estimate.Shares)
		}
		if shareOf(r, estimate.EventsOrGame).Share > 0 {
			undecided++
		}
	}
	if undecided == 0 {
		t.Error("no bot drew the moment of the push")
	}
}

func TestJitterThatNeverLetsUpIsNotLaidOnTheGame(t *testing.T) {
	for _, network := range []string{"bad", "{rtt: 200ms, jitter: 80ms}"} {
		truth, hidden := againstTruth(t, arenaOn(network, 12, 1)+"client: {pacer: fixed}")
		if got := shareOfNothing(hidden); got.Share > 1-truth || got.Low > 1-truth || got.High < 1-truth || blamed(hidden) < 0.25 {
			t.Errorf("%s: %.2f of the corrections were of repeated inputs, and the estimate is %+v", network, truth, hidden.Estimate.Shares)
		}
	}
}

func TestTheEstimateIsTheSameOnAnyWorkersAndShards(t *testing.T) {
	test := disguised("{clock: virtual, duration: 8s, behaviour: masher, server: {match_size: 3}, groups: {a: {bots: 5, network: bad}, b: {bots: 4, network: wifi}}}", hideCauses)
	whole := must(test.Run(t.Context(), run.Options{Workers: 1}))
	var shards []*result.Result
	for i := range 2 {
		shards = append(shards, stored(must(test.Run(t.Context(), run.Options{Workers: 2, Shard: result.Shard{Index: i, Count: 2}}))))
	}
	merged := must(result.Merge(shards, rule.Judge))
	if diff := cmp.Diff(whole.Estimate, merged.Estimate, cmp.Comparer(func(a, b estimate.Tally) bool { return a == b })); diff != "" || whole.Estimate.Corrections == 0 {
		t.Errorf("of %d corrections:\n%s", whole.Estimate.Corrections, diff)
	}
}
