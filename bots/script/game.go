package script

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result"
)

// notesMax bounds the kinds of note, since a script may throw in many places.
const notesMax = 8

// virtualEpoch is what Date says when a virtual run begins.
var virtualEpoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A game is the scripts of one run.
type game struct {
	options   options
	schema    play.Schema
	catalogue *declare.Metrics
	groups    map[string]*group

	// Start sets these.
	run     participant.Run
	monitor *monitor

	mu    sync.Mutex
	notes map[string]note
	// recorded has each metric that a group's bots have recorded, if only as 0.
	recorded map[groupMetric]bool
	// predicts has, for each group whose bots have joined or predicted, whether any has predicted.
	predicts map[string]bool
}

type groupMetric struct {
	group string
	id    metric.ID
}

// A note is of the lowest bot that has one of its kind, so that a seed gives the same.
type note struct {
	bot  int
	text string
}

func (g *game) Schema() play.Schema { return g.schema }
func (g *game) Metrics() metric.Set { return g.catalogue.Set }

// NewBot is only called by those who have wrapped the game, and so hidden its paths from it.
func (*game) NewBot(driver.BotConfig) driver.Bot {
	panic("script: its game cannot be wrapped")
}

func (g *game) Fit(plan *participant.Plan) error {
	plan.FilesPerBot = max(plan.FilesPerBot, 1)
	plan.Unproven = append(plan.Unproven, g.catalogue.Set.Standard...) // A script need not predict.
	return plan.NeedServer()
}

func (g *game) Start(_ context.Context, run participant.Run) {
	g.run, g.monitor = run, startMonitor(run.Bots)
	g.notes, g.recorded, g.predicts = map[string]note{}, map[groupMetric]bool{}, map[string]bool{}
}

func (g *game) NewParticipant(config driver.BotConfig, life participant.Life) driver.Bot {
	return newBot(g, config, life)
}

func (g *game) Stop() { g.monitor.stop() }

func (g *game) Findings() participant.Findings {
	g.mu.Lock()
	defer g.mu.Unlock()
	var notes []string
	for _, kind := range slices.Sorted(maps.Keys(g.notes)) {
		notes = append(notes, g.notes[kind].text)
	}
	for _, name := range slices.Sorted(maps.Keys(g.predicts)) {
		for _, key := range g.groups[name].Changed {
			if !g.predicts[name] && key != "client.timeout" {
				notes = append(notes, fmt.Sprintf("%s reached nothing: the script of the group %s never called bot.predict", key, name))
			}
		}
	}
	return participant.Findings{Notes: notes, Evidence: result.Evidence{Unmeasured: g.unmeasured()}}
}

// unmeasured lists the metrics that a group never recorded, whose 0 would pass any rule.
func (g *game) unmeasured() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(g.catalogue.IDs)) {
		var lacking []string
		measured := false
		for _, group := range slices.Sorted(maps.Keys(g.groups)) {
			if g.recorded[groupMetric{group, g.catalogue.IDs[name]}] {
				measured = true
			} else if g.groups[group].Bots > 0 {
				lacking = append(lacking, result.InGroup(name, group))
			}
		}
		if !measured {
			lacking = []string{name}
		}
		names = append(names, lacking...)
	}
	return names
}

func (g *game) note(kind string, bot int, text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if old, has := g.notes[kind]; has && bot <= old.bot || !has && len(g.notes) < notesMax {
		g.notes[kind] = note{bot, text}
	}
}

func (g *game) notePredicts(group string, predicts bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.predicts[group] = g.predicts[group] || predicts
}

// recorder hands a bot's samples on, and notes which metrics they are of.
func (g *game) recorder(group string, to metric.Recorder) participant.RecorderFunc {
	noted := make([]bool, metric.Custom(len(g.catalogue.Set.Custom)))
	return func(s participant.Sample) {
		if !noted[s.ID] {
			noted[s.ID] = true
			g.mu.Lock()
			g.recorded[groupMetric{group, s.ID}] = true
			g.mu.Unlock()
		}
		s.Record(to)
	}
}

// date is what Date says at a time of the run.
func (g *game) date(now time.Duration) time.Time {
	if g.run.Virtual {
		return virtualEpoch.Add(now)
	}
	return time.Now()
}
