package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	// A step is held for this share of the time that a run is measured for, and at least for leastHold.
	holdShare, leastHold = 8, 2 * time.Second
	// recoveryTries is how many spans a server gets to recover in, before it is started again.
	recoveryTries = 3
	// The run has time for more spans than any search takes, if a profile may be so long.
	mostSpans, longestRun = 200, 7 * 24 * time.Hour
	// fewBots are a load that any server carries.
	fewBots = 4
	// The uplinks are cut for so many of the server's beats.
	cutBeats = 4
)

// A Ramp searches within one run, whose bots it adds and takes away.
type Ramp struct {
	// Settle is the wait after a step's bots have joined, and Hold the time for which it is then judged. At 0, the profile decides Hold.
	Settle, Hold time.Duration
	// Prepare checks a profile, and Play runs it.
	Prepare func(*profiles.Profile) (*run.Test, error)
	Play    func(context.Context, *run.Test, run.Options) (*result.Result, error)
	Options run.Options
	// Doing is told of the time that goes into anything but a step.
	Doing func(what string)

	test *run.Test
	warm *warmRun // nil until a count is asked for
	// wire is nil if there are rules.
	wire    *wireRules
	witness trial.Witness
	loads   loads
	doubts  []string
}

// Plan is the package's Plan, for a ramp.
func (r *Ramp) Plan(test *run.Test, maxBots int, figures []string) (request Request, notes []string, err error) {
	p := test.Profile()
	r.test, r.Hold = test, cmp.Or(r.Hold, max(((p.Duration-p.Warmup)/holdShare).Round(time.Second), leastHold))
	if err := r.check(); err != nil {
		return request, nil, err
	}
	if len(test.Rules()) == 0 {
		r.wire, figures = new(wireRules), slices.Concat(wireFigures, figures)
	}
	request, notes, err = plan(test, maxBots, figures)
	request.Run, request.recover, request.ownRules = r.hold, r.recover, r.wire != nil
	if test.Lineup().PlayingWhen != "" {
		notes = append(notes, "the added bots joined a match that had begun: if the game lets such players only watch, this is no count of players, so search without --ramp")
	}
	if p.Watch.Pprof.URL != "" {
		notes = append(notes, "a ramp takes no profiles for watch.pprof: run the count that failed by itself")
	}
	return request, append(notes, fmt.Sprintf("each count was judged for %s at a time: lengthen --hold to meet trouble that is rarer", units.FormatDuration(r.Hold))), err
}

// check refuses a test whose figures would mean something else in a ramp.
func (r *Ramp) check() error {
	p := r.test.Profile()
	if p.Clock == profiles.Virtual {
		return errors.New("--ramp needs the real clock: leave it out, since whole runs are quick on the virtual one")
	}
	for _, g := range p.Groups {
		if g.Bots > 0 && g.Stay > 0 && !g.Rejoin {
			return fmt.Errorf("the bots of group %s leave after their stay, so a ramp would run out of them: set rejoin, or leave out --ramp", units.Quote(g.Name))
		}
		if err := r.checkTrouble(g); g.Bots > 0 && err != nil {
			return err
		}
	}
	for _, each := range r.test.Rules() {
		if err := r.checkRule(each); err != nil {
			return err
		}
	}
	return nil
}

// checkTrouble refuses the trouble that a group asks for, unless every step would meet it alike.
func (r *Ramp) checkTrouble(g profiles.Group) error {
	events := g.Network.Events()
	if pause := g.Client.Pause; pause.For > 0 {
		events = append(events, netem.Event{Label: "client.pause", From: pause.At, Every: pause.Every, For: pause.For, Stagger: pause.At == 0})
	}
	for _, e := range events {
		what := fmt.Sprintf("%s in group %s", units.Quote(e.Label), units.Quote(g.Name))
		once := e.Every == 0 && e.From+e.For > 0
		switch {
		case once, e.Until > 0, e.From > max(e.Every, r.test.Profile().Warmup):
			return fmt.Errorf("%s comes at a set time, so it would meet only some steps of a ramp: make it repeat throughout the run, or leave out --ramp", what)
		case e.Every > r.Hold && !e.Stagger:
			return fmt.Errorf("%s comes too seldom for a step of %s: use --hold %s", what, units.FormatDuration(r.Hold), units.FormatDuration(e.Every))
		}
	}
	return nil
}

func (r *Ramp) checkRule(each rule.Rule) error {
	f := each.Figure
	window, _ := units.ParseDuration(f.Window, 0)
	switch {
	case f.Phase != "":
		return fmt.Errorf("%s is on a phase, which the steps of a ramp do not have: take the phase out, or leave out --ramp", each.Text)
	case f.Stat == result.Count && each.Limit > 1:
		return fmt.Errorf("%s is on a count, which depends on how long a step is held: use a rate or a ratio, or leave out --ramp", each.Text)
	case window > r.Hold:
		return fmt.Errorf("%s needs a longer step than %s: use --hold %s", each.Text, units.FormatDuration(r.Hold), f.Window)
	}
	return nil
}

// Find is the package's Find, for the request of Plan.
func (r *Ramp) Find(ctx context.Context, request Request) (*finding.Capacity, error) {
	if keep := request.Keep; keep != nil {
		request.Keep = func(sofar *finding.Capacity) { keep(r.complete(sofar)) }
	}
	found := request.newFinding()
	err := r.sound(ctx, request)
	if err == nil {
		found, err = Find(ctx, request)
	}
	if err == nil && r.wire != nil && found.MaxBots > 0 && r.wire.doubt(found.MaxBots) == beatUnchecked {
		err = r.checkBeat(ctx, found.MaxBots)
	}
	err = cmp.Or(err, r.stop())
	if found.MaxBots > 0 && r.doubts != nil {
		found.MaxBots, err = 0, fmt.Errorf("%w: %s", ErrInvalid, r.doubts[0])
	}
	if err != nil {
		found.Verdict, found.Partial = result.Invalid, true
	}
	return r.complete(found), err
}

// complete adds what only a ramp finds.
func (r *Ramp) complete(found *finding.Capacity) *finding.Capacity {
	found.Hold, found.PerPlayer = result.Seconds(r.Hold), r.loads.perPlayer(thisMachine())
	if r.wire == nil {
		return found
	}
	found.Notes = append(found.Notes, r.wire.note())
	if found.MaxBots > 0 {
		found.Unjudged = r.wire.doubt(found.MaxBots)
	}
	if found.Unjudged != "" {
		found.Verdict, found.MaxBots = result.Invalid, 0
	}
	return found
}

// checkBeat finds whether the server's beat is only that of the bots' packets. Answers come as evenly however late they are.
func (r *Ramp) checkBeat(ctx context.Context, bots int) error {
	r.Doing("checking that the server keeps its beat while it hears nothing")
	if err := r.start(ctx); err != nil {
		return err
	}
	span, err := r.warm.cutUplinks(bots, r.Settle, max(cutBeats*r.wire.beat(), time.Second))
	if err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.wire.checked, r.wire.ownBeat = true, r.wire.goesOn(span)
	return nil
}

// sound measures the server under lighter loads than the search starts with, for its usual pace and its cost per player.
// Those counts are not judged, since the rules were written for more bots.
func (r *Ramp) sound(ctx context.Context, request Request) error {
	watched := slices.ContainsFunc(request.Figures, func(f result.Figure) bool { return f.Metric == serverCPU.Metric })
	scaled := min(request.Start, request.Ceiling) - request.Fixed
	few, half := min(scaled/4, fewBots), scaled/2
	switch hasLobby := r.test.Lineup().PlayingWhen != ""; {
	case hasLobby && r.wire != nil:
		// The match may need all of its players to begin, and end when they leave. So the search gets another.
		err := r.measure(ctx, request.Fixed, scaled, half, few)
		r.loads = loads{}
		return cmp.Or(err, r.stop())
	case !hasLobby && (r.wire != nil || watched):
		return r.measure(ctx, request.Fixed, few, half)
	}
	return nil
}

// measure holds each count beside the fixed bots, unless the match does not begin.
func (r *Ramp) measure(ctx context.Context, fixed int, counts ...int) error {
	for _, bots := range slices.Compact(counts) {
		if bots == 0 {
			continue
		}
		r.Doing("measuring the server with " + units.Plural(fixed+bots, "bot"))
		if span, err := r.hold(ctx, fixed+bots); err != nil || span.Run.Unplayed != "" {
			return err
		}
	}
	return nil
}

// hold gives the result of one span with so many bots.
func (r *Ramp) hold(ctx context.Context, bots int) (*result.Result, error) {
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	span, err := r.warm.hold(bots, r.Settle, r.Hold)
	if err == nil {
		err = r.witness.Admit(span)
	}
	if err == nil && r.wire != nil {
		err = r.wire.judge(span, bots)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	r.loads.add(span, bots == r.warm.mostBots)
	// Another try on a server that has gone would fail for that alone.
	if span.Run.ServerCrashed || span.LostToServerExit() {
		return span, r.stop()
	}
	return span, nil
}

// start begins a run, unless there is one.
func (r *Ramp) start(ctx context.Context) error {
	if r.warm != nil {
		return nil
	}
	p := r.test.Profile()
	long, err := p.With("duration=" + units.FormatDuration(min(mostSpans*(p.Duration+r.Settle+r.Hold), longestRun)))
	if err != nil {
		return err
	}
	test, err := r.Prepare(long)
	if err != nil {
		return err
	}
	r.warm = startWarmRun(p, test, r.Options, func(options run.Options) (*result.Result, error) { return r.Play(ctx, test, options) })
	return nil
}

// stop ends the run, and notes what only its end shows to be wrong with the spans.
func (r *Ramp) stop() error {
	if r.warm == nil {
		return nil
	}
	whole, err := r.warm.stop()
	r.warm = nil
	if whole == nil {
		return err
	}
	r.doubts = append(r.doubts, whole.Run.Faults...)
	for _, each := range r.test.Rules() {
		if doubt := whole.Doubt(each.Figure); doubt != "" {
			r.doubts = append(r.doubts, each.Text+" proves nothing: "+doubt)
		}
	}
	return nil
}

// recover goes back to a count that has passed, until it passes again. Otherwise
// the next count could fail for what the last one did to the server.
func (r *Ramp) recover(ctx context.Context, bots int) (*result.Result, error) {
	if bots == 0 {
		return nil, r.stop()
	}
	r.Doing("waiting for the server to recover, with " + units.Plural(bots, "bot"))
	var failed *result.Result
	reason := ""
	for try := range 2 * recoveryTries {
		if try == recoveryTries {
			r.Doing("it has not recovered, so the run starts again")
			if err := r.stop(); err != nil {
				return nil, err
			}
		}
		span, err := r.hold(ctx, bots)
		if err != nil {
			return nil, err
		}
		// On the way down nobody joins, so a rule on joining has nothing to judge.
		i := slices.IndexFunc(span.Reasons, func(r result.Reason) bool { return r.Kind != result.Unproven })
		if i < 0 {
			return nil, nil
		}
		failed, reason = span, span.Reasons[i].Text
		if r.warm != nil {
			r.warm.forgetJoins()
		}
	}
	return failed, fmt.Errorf("%w: the server did not recover, so %s no longer pass either: %s", ErrInvalid, units.Plural(bots, "bot"), reason)
}
