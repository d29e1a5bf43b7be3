package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Merge joins all the shards of a run into the result that the run would have
// had in one piece, and judges it. It leaves the shards as they are.
func Merge(shards []*Result, judge Judge) (*Result, error) {
	if err := checkShards(shards); err != nil {
		return nil, err
	}
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *Result) int { return a.Shard.Index - b.Shard.Index })
	name := func(r *Result) string { return "shard " + strconv.Itoa(r.Shard.Index) }
	whole, err := sum(shards, name)
	if err != nil {
		return nil, err
	}
	if parts := whole.Run.CommandParts; parts.Program != "" {
		whole.Run.SetCommand(parts.Without("shard", "start-at"))
	} else {
		whole.Run.Command = withoutShardFlags(whole.Run.Command)
	}
	for _, shard := range shards {
		whole.Cost.WallSeconds = max(whole.Cost.WallSeconds, shard.Cost.WallSeconds)
		// A shard's machine may have been overloaded though the whole looks sound.
		if shard.Verdict == Invalid {
			for _, reason := range shard.Reasons {
				whole.Because(Fault, "%s: %s", name(shard), reason)
			}
			if len(shard.Reasons) == 0 {
				whole.Because(Fault, "%s is invalid", name(shard))
			}
		}
	}
	whole.Run.CanCarry = 0
	whole.warnOfSkew(shards)
	return whole, whole.Conclude(shards[0].Shard.Rules, judge)
}

func checkShards(shards []*Result) error {
	if len(shards) == 0 {
		return errors.New("there are no shards to merge")
	}
	seen := map[int]int{}
	for i, r := range shards {
		switch {
		case r.Shard == nil:
			return fmt.Errorf("result %d of %d is a whole run, and only shards can be merged: to set two runs side by side, use `loadbot compare`", i+1, len(shards))
		case r.Shard.Count != shards[0].Shard.Count:
			return fmt.Errorf("shards %s and %s are from different runs: merge the shards of one run", shards[0].Shard, r.Shard)
		case !slices.Equal(r.Shard.Rules, shards[0].Shard.Rules):
			return fmt.Errorf("shards %s and %s have different thresholds: run every shard with the same profile and flags", shards[0].Shard, r.Shard)
		}
		seen[r.Shard.Index]++
	}
	count := shards[0].Shard.Count
	for _, r := range shards {
		if n := seen[r.Shard.Index]; n > 1 {
			return fmt.Errorf("shard %s is given %d times: give each shard once", r.Shard, n)
		}
	}
	if len(seen) == count {
		return nil
	}
	const shown = 20
	var missing []string
	for i := 0; i < count && len(missing) < shown; i++ {
		if seen[i] == 0 {
			missing = append(missing, Shard{Index: i, Count: count}.String())
		}
	}
	if more := count - len(seen) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	if len(missing) == 1 {
		return fmt.Errorf("shard %s is missing: give all %d results", missing[0], count)
	}
	return fmt.Errorf("shards %s are missing: give all %d results", strings.Join(missing, ", "), count)
}

// warnOfSkew says when real-clock shards did not load the server together.
func (r *Result) warnOfSkew(shards []*Result) {
	last := slices.MaxFunc(shards, func(a, b *Result) int { return a.Run.Started.Compare(b.Run.Started) })
	if skew := last.Run.Started.Sub(r.Run.Started); r.Run.Clock == clock.Real && skew > time.Second {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"shard %d started %s after the first, so the shards' timelines are out of step: line them up with --start-at", last.Shard.Index, Seconds(skew)))
	}
}

// sum adds up results of one profile, which name tells apart in errors, and
// concludes nothing. Their profiles may differ in the ignored keys.
func sum(parts []*Result, name func(*Result) string, ignored ...string) (*Result, error) {
	first := parts[0]
	whole := &Result{
		Format: Format, Version: first.Version, Labels: joinLabels(parts), Profile: first.Profile, Run: first.Run,
		Groups: map[string]*Figures{}, Phases: map[string]*Phase{}, Targets: map[string]*Figures{},
	}
	whole.Run.Faults, whole.Run.StopRequested = nil, false // The other parts were not told to stop.
	step := longestStep(parts...)
	for _, part := range parts {
		if difference := differ(first, part, ignored); difference != "" {
			return nil, fmt.Errorf("%s and %s %s", name(first), name(part), difference)
		}
		whole.add(part)
		whole.Timeline = addTimeline(whole.Timeline, step, part)
	}
	whole.Warnings = gatherRemarks(parts, name, func(r *Result) []string { return r.Warnings })
	whole.Notes = gatherRemarks(parts, name, (*Result).ownNotes)
	return whole, nil
}

func (r *Result) add(part *Result) {
	r.Partial, r.Distorted = r.Partial || part.Partial, r.Distorted || part.Distorted
	// Where servers differ, the shortest tick makes the strictest limits.
	if part.Run.TickLearnt && (!r.Run.TickLearnt || part.Run.Tick < r.Run.Tick) {
		r.Run.Tick, r.Run.TickLearnt = part.Run.Tick, true
	}
	r.Run.Evidence = r.Run.Join(&part.Run.Evidence)
	r.Run.ServerCrashed = r.Run.ServerCrashed || part.Run.ServerCrashed
	r.Run.PlayingFrom, r.Run.Unplayed = max(r.Run.PlayingFrom, part.Run.PlayingFrom), cmp.Or(r.Run.Unplayed, part.Run.Unplayed)
	r.Run.Elapsed, r.Run.Interim = max(r.Run.Elapsed, part.Run.Elapsed), r.Run.Interim || part.Run.Interim
	r.Run.LongestStall = max(r.Run.LongestStall, part.Run.LongestStall)
	if part.Run.Started.Before(r.Run.Started) {
		r.Run.Started = part.Run.Started
	}
	r.Figures.add(part.Figures)
	addEach(r.Groups, part.Groups)
	addEach(r.Targets, part.Targets)
	for name, phase := range part.Phases {
		if r.Phases[name] == nil {
			r.Phases[name] = &Phase{From: phase.From, Until: phase.Until, Groups: map[string]*Figures{}}
		}
		r.Phases[name].add(phase.Figures)
		addEach(r.Phases[name].Groups, phase.Groups)
	}
	for i, w := range part.Windows {
		if i == len(r.Windows) {
			r.Windows = append(r.Windows, &Window{Figure: w.Figure, Worse: w.Worse})
		}
		r.Windows[i].add(w, part.Run.Seed)
	}
	r.WorstBots = append(r.WorstBots, part.WorstBots...)
	r.Estimate = r.Estimate.Plus(part.Estimate)
	r.Blame = append(r.Blame, part.Blame...)
	r.Events = append(r.Events, part.Events...)
	r.Steering = append(r.Steering, part.Steering...)
	r.Flows = SumFlows(slices.Concat(r.Flows, part.Flows))
	r.Links = JoinLinks(r.Links, part.Links)
	r.ServerProfile = cmp.Or(r.ServerProfile, part.ServerProfile)
	r.Ticks = MergeTicks(r.Ticks, part.Ticks)
	r.Cost.CPUSeconds += part.Cost.CPUSeconds
	r.Cost.Programs.CPUSeconds += part.Cost.Programs.CPUSeconds
	r.Cost.Programs.MaxRSSBytes = max(r.Cost.Programs.MaxRSSBytes, part.Cost.Programs.MaxRSSBytes)
	r.Cost.BotTicks += part.Cost.BotTicks
	r.Cost.MaxRSSBytes = max(r.Cost.MaxRSSBytes, part.Cost.MaxRSSBytes)
}

func addEach(into, from map[string]*Figures) {
	for name, f := range from {
		if into[name] == nil {
			into[name] = &Figures{}
		}
		into[name].add(*f)
	}
}

// gatherRemarks lists each remark once, and names the first part that made it
// unless all did.
func gatherRemarks(parts []*Result, name func(*Result) string, of func(*Result) []string) []string {
	madeBy := map[string][]*Result{}
	var remarks []string
	for _, part := range parts {
		for _, remark := range of(part) {
			if madeBy[remark] == nil {
				remarks = append(remarks, remark)
			}
			madeBy[remark] = append(madeBy[remark], part)
		}
	}
	for i, remark := range remarks {
		switch by := madeBy[remark]; {
		case len(by) >= len(parts):
		case len(by) == 1:
			remarks[i] = fmt.Sprintf("%s: %s", name(by[0]), remark)
		default:
			remarks[i] = fmt.Sprintf("%s and %d more: %s", name(by[0]), len(by)-1, remark)
		}
	}
	return remarks
}

// differ says why two results cannot be added up, or returns "".
func differ(a, b *Result, ignored []string) string {
	if a.Version != b.Version {
		return fmt.Sprintf("are from different versions of loadbot, %s and %s: run them all with one", units.Quote(a.Version), units.Quote(b.Version))
	}
	const remedy = "run them all with the same profile and flags"
	changes := slices.DeleteFunc(ProfileChanges(a, b), func(c Change) bool { return slices.Contains(ignored, c.Key) })
	if len(changes) > 0 {
		const shown = 5
		var texts []string
		for _, c := range changes[:min(len(changes), shown)] {
			texts = append(texts, units.Printable(fmt.Sprintf("%s is %s and %s", c.Key, cmp.Or(c.Old, "unset"), cmp.Or(c.New, "unset"))))
		}
		if len(changes) > shown {
			texts = append(texts, fmt.Sprintf("%d more keys differ", len(changes)-shown))
		}
		return fmt.Sprintf("have different profiles (%s): %s", strings.Join(texts, "; "), remedy)
	}
	if !sameShape(a, b) {
		return "measured different metrics, groups, phases or times: " + remedy
	}
	return ""
}

func sameShape(a, b *Result) bool {
	same := a.Run.Clock == b.Run.Clock && a.Run.Duration == b.Run.Duration && a.Run.Warmup == b.Run.Warmup &&
		slices.Equal(a.Run.Groups, b.Run.Groups) && slices.Equal(sortedKeys(a.Phases), sortedKeys(b.Phases)) &&
		len(a.Metrics) == len(b.Metrics) && slices.EqualFunc(a.Windows, b.Windows, (*Window).sameShape)
	for name, m := range a.Metrics {
		other := b.Metrics[name]
		same = same && other != nil && m.Kind == other.Kind && m.Unit == other.Unit && m.Scale() == other.Scale()
	}
	return same
}
