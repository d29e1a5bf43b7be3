package capacity

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// Plan fills in what a test decides of a Request, which goes up to maxBots and
// keeps the given figures too. Its notes qualify whatever the search finds.
func Plan(test *run.Test, maxBots int, figures []string) (request Request, notes []string, err error) {
	request, notes, err = plan(test, maxBots, figures)
	p := test.Profile()
	if len(test.Rules()) == 0 {
		notes = slices.Insert(notes, 0, "with no thresholds, a count fails only if a bot fails or drops, or the server stalls: add a rule with --threshold")
	}
	// A few moments of light load hardly move a figure, but a long ramp hides the peak.
	if joined := lastJoin(p); joined-p.Warmup > (p.Duration-p.Warmup)/4 {
		notes = append(notes, fmt.Sprintf("bots were still joining until %s, so the figures flatter the full load: set warmup to leave that time out",
			units.FormatDuration(joined)))
	}
	return request, notes, err
}

// plan is what whole runs and a ramp have in common.
func plan(test *run.Test, maxBots int, figures []string) (request Request, notes []string, err error) {
	p := test.Profile()
	if joined := lastJoin(p); joined > p.Duration {
		return request, nil, fmt.Errorf("bots join until %s, but a run ends at %s, so no step would carry its whole count: lengthen --duration, or shorten join.over",
			units.FormatDuration(joined), units.FormatDuration(p.Duration))
	}
	if fixed := p.FixedBots(); fixed == p.Bots() || fixed >= maxBots {
		return request, nil, fmt.Errorf("the groups with scale: false have %s, and there must be more to search: give another group some, or raise --max-bots", units.Plural(fixed, "bot"))
	}
	request = Request{Start: p.Bots(), Fixed: p.FixedBots(), Ceiling: maxBots, Repeat: p.Clock == profiles.Real}
	if seats := p.BotsPerTarget * len(p.Targets); 0 < seats && seats < maxBots {
		request.Ceiling = seats
		notes = append(notes, fmt.Sprintf("with this bots_per_target, the targets hold %s bots at most", units.Number(float64(seats))))
	}
	if rows := test.Rows(); 0 < rows && rows < request.Ceiling {
		request.Ceiling = rows
		notes = append(notes, fmt.Sprintf("the data has rows for %s at most", units.Plural(rows, "bot")))
	}

	keep := func(f result.Figure) {
		if !slices.Contains(request.Figures, f) {
			request.Figures = append(request.Figures, f)
		}
	}
	for _, rule := range test.Rules() {
		keep(rule.Figure)
	}
	// The signs of load come last: the server's, and then the tester's.
	texts := slices.Clone(figures)
	for _, f := range test.Layout().ServerFigures() {
		texts = append(texts, f.String())
	}
	// A game that does not time its ticks shows its load in its packets.
	if _, err := test.Layout().ParseFigure("tick_time.p99"); err != nil && test.Profile().Clock == profiles.Real {
		texts = append(texts, "server_gap.p99")
	}
	for i, text := range append(texts, "frames_late.ratio") {
		if f, err := test.Layout().ParseFigure(text); err == nil {
			keep(f)
		} else if i < len(figures) {
			return request, nil, err
		}
	}
	switch {
	case p.Clock == profiles.Virtual:
		notes = append(notes, "the virtual clock waits for a slow server, so this says nothing of its speed")
	case !test.PlaysElsewhere():
		notes = append(notes, "the server shared this machine with the bots: to measure it alone, run it elsewhere and use --target")
	}
	return request, notes, nil
}

func lastJoin(p *profiles.Profile) (last time.Duration) {
	for _, g := range p.Groups {
		if g.Bots > 0 {
			last = max(last, g.Join.After+g.Join.Over)
		}
	}
	return last
}
