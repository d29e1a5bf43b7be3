package builtin_test

import (
	"math"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A spy is the arena's driver, and sums up the views of all its bots.
type spy struct {
	driver.Driver
	driver.Game
	driver.Server
	schema play.Schema

	events map[string]int
	// raised counts the views in which each of the bot's own stats was above 0.
	raised                   map[string]int
	views, nearPayload       int
	payloadWest, payloadEast float64
}

func (s *spy) Prepare(settings driver.Settings) (_ driver.Game, err error) {
	if s.Game, err = s.Driver.Prepare(settings); err == nil {
		s.Server, s.schema = participant.Of(s.Game).Gated, s.Schema()
	}
	return s, err
}

func (s *spy) NewBot(config driver.BotConfig) driver.Bot {
	config.Planner = tap{config.Planner, s}
	return s.Game.NewBot(config)
}

type tap struct {
	driver.Planner
	*spy
}

func (t tap) Ask(view *play.View) {
	t.views++
	for _, event := range view.Events {
		t.events[t.schema.Events[event.Kind]]++
	}
	for i, value := range view.Self.Stats {
		if value > 0 {
			t.raised[t.schema.Stats[i]]++
		}
	}
	if payload := view.Nearest(t.schema.Kind("objective")); payload != nil {
		t.payloadWest, t.payloadEast = min(t.payloadWest, payload.Position.X), max(t.payloadEast, payload.Position.X)
		if payload.Position.Sub(view.Self.Position).Length() < 6 {
			t.nearPayload++
		}
	}
	t.Planner.Ask(view)
}

func TestSkirmishPlaysTheArena(t *testing.T) {
	s := &spy{
		Driver: drivers.Shipped()[0], events: map[string]int{}, raised: map[string]int{},
		payloadWest: math.Inf(1), payloadEast: math.Inf(-1),
	}
	const bots, length = 12, time.Minute
	profile, err := profiles.Parse([]byte("{bots: 12, duration: 1m, clock: virtual, behaviour: skirmish}"), "")
	if err != nil {
		t.Fatal(err)
	}
	test, err := run.Prepare(profile, []driver.Driver{s})
	if err != nil {
		t.Fatal(err)
	}
	r, err := test.Run(t.Context(), run.Options{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}

	shots, hits := r.Metrics.Count("shots"), r.Metrics.Count("hits_confirmed")
	pushed := s.payloadEast - s.payloadWest
	t.Logf("%d shots, %d hits, events %v, stats %v; the payload moved %.1f m, and was near in %d of %d views",
		shots, hits, s.events, s.raised, pushed, s.nearPayload, s.views)

	if accuracy := float64(hits) / float64(shots); shots < 1000 || accuracy < 0.2 || accuracy > 0.8 {
		t.Error("it should shoot often, and neither always hit nor always miss")
	}
	for _, event := range s.schema.Events {
		if s.events[event] < bots {
			t.Errorf("%s happened %d times", event, s.events[event])
		}
	}
	for _, stat := range s.schema.Stats {
		if s.raised[stat] < bots {
			t.Errorf("%s was above 0 in %d views", stat, s.raised[stat])
		}
	}
	if pushed < 10 || s.nearPayload < s.views/3 {
		t.Error("it should fight at the payload, and push it")
	}
	if bumps, _ := rule.Value(r, "corrections{cause=collision}.rate"); bumps == 0 || bumps > 0.5 {
		t.Errorf("each bot is corrected for %.2f collisions a second: it should keep its distance, mostly", bumps)
	}
	if perSecond := float64(s.views) / bots / length.Seconds(); perSecond > 4 {
		t.Errorf("each bot asks for %.1f plans a second, which costs too much", perSecond)
	}
}
