package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const (
	// interimSlack keeps a wait from taking a second more because an interim result came a little early.
	interimSlack = 100 * time.Millisecond
	// underWay is how long a packet may take to reach the server and be answered.
	underWay = time.Second
)

var errRunEnded = errors.New("the run ended before the search did")

// A warmRun is a run that goes on while a search thinks. Its bots never wait, but its interim results do.
type warmRun struct {
	// profile is the user's. The run's own is longer.
	profile *profiles.Profile
	control *run.Control
	test    *run.Test
	next    func() (*run.Interim, bool)
	end     func()

	now *run.Interim
	// bots is 0 unless the last span ended with all of them playing.
	bots, mostBots int
	// These are set once the run has ended.
	whole *result.Result
	err   error
}

func startWarmRun(p *profiles.Profile, test *run.Test, options run.Options, play func(run.Options) (*result.Result, error)) *warmRun {
	w := &warmRun{profile: p, control: test.NewControl(), test: test}
	w.next, w.end = iter.Pull(func(yield func(*run.Interim) bool) {
		wanted := true
		options.Control = w.control
		options.Interim = append(slices.Clip(options.Interim), func(now *run.Interim) {
			wanted = wanted && yield(now)
			if !wanted {
				w.control.Stop()
			}
		})
		w.whole, w.err = play(options)
	})
	return w
}

func (w *warmRun) stop() (*result.Result, error) {
	w.end()
	return w.whole, w.err
}

// hold gives the result of a span with so many bots, once they have settled.
func (w *warmRun) hold(bots int, settle, length time.Duration) (*result.Result, error) {
	if err := w.begin(bots, settle); err != nil {
		return nil, err
	}
	w.now.EndWarmup()
	waiting := w.joining()
	if err := w.waitFor(length); err != nil {
		return nil, err
	}
	span, err := w.finishSpan()
	if err != nil {
		return nil, err
	}
	if waiting > 0 && span.Verdict == result.Pass {
		span.Because(result.LostBots, "%s had still not got in after %s", units.Plural(waiting, "bot"), units.FormatDuration(w.profile.Duration))
		span.Verdict = result.Fail
	}
	w.bots = 0
	if !slices.ContainsFunc(w.control.Groups(), func(g run.GroupState) bool { return g.Playing+g.Joining < g.Bots }) && waiting == 0 {
		w.bots = bots
	}
	return span, nil
}

// begin starts a span with so many bots and lets them settle, unless the last one had them.
func (w *warmRun) begin(bots int, settle time.Duration) error {
	if err := w.waitUntil(func() bool { return w.now != nil }); err != nil || bots == w.bots {
		return err
	}
	w.now.BeginSpan()
	return w.change(bots, settle)
}

// cutUplinks gives the result of a span in which nothing from so many bots reaches the server.
func (w *warmRun) cutUplinks(bots int, settle, length time.Duration) (*result.Result, error) {
	cut, err := networks.Parse("{up: {loss: 100%}}", networks.Scope{})
	if err != nil {
		return nil, err
	}
	if err := w.begin(bots, settle); err != nil {
		return nil, err
	}
	if err := w.switchNetworks(func(profiles.Group) *networks.Network { return cut }); err != nil {
		return nil, err
	}
	w.now.EndWarmup()
	if err := w.waitFor(length); err != nil {
		return nil, err
	}
	span := w.now.Span().WithLeftOut()
	// The bots need their uplinks to say goodbye.
	return span, w.switchNetworks(func(g profiles.Group) *networks.Network { return g.Network })
}

// switchNetworks also waits for the packets that are under way.
func (w *warmRun) switchNetworks(of func(profiles.Group) *networks.Network) error {
	for _, g := range w.profile.Groups {
		if w.test.Lineup().GameOf(g.Name).Unlinked {
			continue
		}
		if err := w.control.Steer(g.Name, run.Change{Network: of(g)}); err != nil {
			return err
		}
	}
	return w.waitFor(underWay)
}

// forgetJoins keeps the next span from sharing the last one's figures of joining, which include the bots that were lost.
func (w *warmRun) forgetJoins() { w.bots = 0 }

// finishSpan lets a passing span go on while the server keeps a bot waiting, since
// that silence is in no figure until it ends, or until the bot gives up.
func (w *warmRun) finishSpan() (span *result.Result, _ error) {
	patience := time.Duration(0)
	for _, g := range w.profile.Groups {
		patience = max(patience, g.Client.Timeout)
	}
	until := w.elapsed() + patience
	goesOn := func(b result.Blame) bool {
		return b.Party == blame.Server && time.Duration(b.Until) >= w.elapsed()-interimSlack
	}
	err := w.waitUntil(func() bool {
		span = w.now.Span()
		return span.Verdict != result.Pass || w.elapsed() >= until || !slices.ContainsFunc(span.Blame, goesOn)
	})
	return span, err
}

// change sets the count, and gives the bots as long to get in and begin to play as a whole run would.
func (w *warmRun) change(bots int, settle time.Duration) error {
	scaled, err := w.profile.With(fmt.Sprint("bots=", bots))
	if err != nil {
		return err
	}
	w.bots = 0
	for _, g := range scaled.Groups {
		if err := w.control.Steer(g.Name, run.Change{Bots: &g.Bots}); err != nil {
			return err
		}
	}
	w.mostBots = max(w.mostBots, bots)
	began := w.elapsed()
	err = w.waitUntil(func() bool {
		waited := w.elapsed() - began
		return waited >= w.profile.Duration || waited > 0 && w.hasChanged(waited)
	})
	if err != nil {
		return err
	}
	return w.waitFor(max(settle, w.profile.Warmup-w.elapsed()))
}

// hasChanged reports whether the bots that were to come or go have done so, and are playing.
func (w *warmRun) hasChanged(waited time.Duration) bool {
	switch {
	case w.joining() > 0, w.test.Lineup().PlayingWhen != "" && w.now.Result.Run.PlayingFrom == 0:
		return false
	case slices.ContainsFunc(w.profile.Groups, func(g profiles.Group) bool { return g.Stay > 0 }) && waited < lastJoin(w.profile):
		return false
	}
	return !slices.ContainsFunc(w.control.Groups(), func(g run.GroupState) bool { return g.Playing > g.Bots })
}

// joining counts the bots that are yet to get in, but for those that are always coming and going.
func (w *warmRun) joining() (bots int) {
	for i, g := range w.control.Groups() {
		if w.profile.Groups[i].Stay == 0 {
			bots += g.Joining
		}
	}
	return bots
}

func (w *warmRun) elapsed() time.Duration { return time.Duration(w.now.Result.Run.Elapsed) }

func (w *warmRun) waitFor(length time.Duration) error {
	until := w.elapsed() + length - min(interimSlack, length/2)
	return w.waitUntil(func() bool { return w.elapsed() >= until })
}

func (w *warmRun) waitUntil(done func() bool) error {
	for !done() {
		now, goesOn := w.next()
		if !goesOn {
			return w.whyEnded()
		}
		w.now = now
	}
	return nil
}

func (w *warmRun) whyEnded() error {
	if w.whole != nil && len(w.whole.Run.Faults) > 0 {
		return fmt.Errorf("%w: %s", ErrInvalid, w.whole.Run.Faults[0])
	}
	return cmp.Or(w.err, errRunEnded)
}
