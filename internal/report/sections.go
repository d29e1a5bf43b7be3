package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// topicsOf lists the topics of a summary, from what players feel to what the run cost.
func topicsOf(r *result.Result, verbose bool) []topic {
	o := &outline{r: r, verbose: verbose, shown: map[*result.Metric]bool{}}
	o.inputs()
	o.corrections()
	o.hits()
	o.network()
	o.server()
	o.tester()
	o.others()
	return slices.DeleteFunc(o.topics, func(s topic) bool { return len(s.rows) == 0 })
}

func (o *outline) inputs() {
	o.begin("Inputs")
	o.distributions(metric.InputQueueDelay, metric.InputQueueDepth, metric.InputLatency)
	o.facts("inputs", o.count(metric.InputsSent, " sent"), o.ratio(metric.InputsRepeated, " repeated"),
		o.ratio(metric.InputsLate, " late"), o.ratio(metric.InputsLost, " lost"),
		o.ifAny(metric.InputsDiscarded, o.ratio, " discarded"), o.ifAny(metric.FrozenTicks, o.ratio, " of ticks frozen"))
}

func (o *outline) corrections() {
	o.begin("Corrections")
	if m := o.metric(metric.Corrections); m != nil && m.Count > 0 {
		o.distributions(metric.CorrectionRate, metric.CorrectionDistance)
	}
	o.facts("corrections", o.rate(metric.Corrections, " per bot"), o.ratio(metric.Corrections, " of snapshots"),
		o.count(metric.Corrections, " in all"), o.ifAny(metric.Resyncs, o.count, " resyncs"))
	o.causeBars(o.metric(metric.Corrections))
	o.estimate()
}

func (o *outline) hits() {
	if m := o.metric(metric.Shots); m != nil && m.Count == 0 {
		return
	}
	o.begin("Hits")
	o.facts("shots", o.count(metric.Shots, " fired"), o.count(metric.HitsPredicted, " looked like hits"),
		o.count(metric.HitsConfirmed, " confirmed"))
	if denied := o.ratio(metric.HitsDenied, ""); denied.figure != "" {
		o.facts("hits_denied", append([]fact{denied}, o.causes(o.metric(metric.HitsDenied))...)...)
	}
}

func (o *outline) network() {
	o.begin("Network")
	if o.metric(metric.SnapshotGap) == nil {
		o.distributions(metric.ServerGap, metric.ClientGap, metric.DownlinkGap)
	}
	o.distributions(metric.RTT, metric.SnapshotGap)
	var retransmitted fact
	if delays := o.metric(metric.StreamDelay); delays != nil && delays.Count > 0 { // any program might have used TCP
		o.distributions(metric.StreamDelay)
		retransmitted = o.count(metric.Retransmissions, " retransmitted")
	}
	dropped := o.metric(metric.PacketsDropped)
	by := func(cause, words string) fact {
		if dropped == nil || dropped.Causes[cause] == 0 {
			return fact{}
		}
		return fact{figure: whole(dropped.Causes[cause]), after: words}
	}
	o.facts("packets", o.count(metric.PacketsUp, " up"), o.count(metric.PacketsDown, " down"),
		by(metric.CauseModel, " dropped by links"), by(metric.CauseMachine, " dropped by this machine"),
		retransmitted, o.ifAny(metric.PacketsRejected, o.count, " rejected"))
	o.facts("reconnects", o.ifAny(metric.Reconnects, o.count, " in all"))
	o.facts("bytes per bot", o.bandwidth(metric.BytesUp, " up"), o.bandwidth(metric.BytesDown, " down"))
	o.flows()
}

// flows tells where programs sent their traffic. Other bots' goes to their targets.
func (o *outline) flows() {
	const shown = 3
	flows := o.r.Flows
	if o.r.Links == "" {
		return
	}
	facts := []fact{{before: "links: ", figure: o.r.Links}}
	for _, f := range flows[:min(len(flows), shown)] {
		facts = append(facts, fact{before: units.Printable(f.Protocol+" "+f.Address) + " ", figure: whole(f.Packets), after: " packets"})
	}
	if len(flows) > shown {
		facts = append(facts, fact{figure: whole(int64(len(flows) - shown)), after: " more"})
	}
	o.facts("flows", facts...)
}

func (o *outline) bandwidth(id metric.ID, words string) fact {
	rate, ok := o.metric(id).Stat(result.Rate)
	if !ok {
		return fact{}
	}
	return fact{figure: result.Quantity(rate/1000, "kB/s"), after: words}
}

func (o *outline) server() {
	o.begin("Server")
	o.distributions(metric.TickTime, metric.TickLateness)
	o.facts("ticks", o.count(metric.MatchTicks, " run"), o.ratio(metric.TickOverruns, " overran"))
	for _, id := range []metric.ID{metric.ServerCPU, metric.ServerMemory} {
		if m := o.metric(id); m != nil {
			o.gauge(m)
		}
	}
	if o.r.Ticks != nil {
		o.systems(dearestFirst(o.r.Ticks.Systems))
		o.slowTicks(o.r.Ticks.Slowest)
	}
}

func (o *outline) tester() {
	// A server on its own has no tester, and one that keeps its players to itself has only its cost to add.
	if o.r.Run.Duration > 0 {
		o.begin("Tester")
	} else if o.metric(metric.BotsJoined) != nil {
		o.begin("Players")
	}
	o.distributions(metric.BotLateness)
	for _, id := range []metric.ID{metric.PluginCall, metric.SetupTime} {
		if m := o.metric(id); m != nil && m.Count > 0 {
			o.distribution(m)
		}
	}
	o.facts("bots", o.count(metric.BotsJoined, " joined"), o.count(metric.BotsFailed, " failed"), o.count(metric.BotsDropped, " dropped"),
		o.ifAny(metric.JoinRetries, o.count, " retries"))
	for _, id := range []metric.ID{metric.BotsFailed, metric.BotsDropped, metric.JoinRetries} {
		o.facts(indent+result.NameOf(id), o.causes(o.metric(id))...)
	}
	o.facts("late", o.ratio(metric.FramesLate, " of frames"), o.ratio(metric.PlansLate, " of plans"),
		o.ifAny(metric.JournalOverflow, o.ratio, " of the journal lost"))
	o.facts("ticks missing", o.causes(o.metric(metric.TicksMissing))...)
	o.cost(o.r.Cost)
}

func (o *outline) cost(c result.Cost) {
	var facts []fact
	add := func(value float64, unit metric.Unit, words string) {
		if value > 0 {
			facts = append(facts, fact{figure: result.Quantity(value, unit), after: words})
		}
	}
	took := func(cpuSeconds float64, rssBytes int64) {
		if c.WallSeconds > 0 {
			add(cpuSeconds/c.WallSeconds, "", " cores")
		}
		add(float64(rssBytes)/1e6, "MB", "")
		if c.BotTicks > 0 {
			add(cpuSeconds*1e6/float64(c.BotTicks), "µs", " per bot-tick")
		}
	}
	took(c.CPUSeconds-c.Programs.CPUSeconds, c.MaxRSSBytes)
	if o.r.Run.Clock == clock.Virtual && c.WallSeconds > 0 {
		add(o.r.Run.Elapsed.Float()*float64(o.r.Runs())/c.WallSeconds, "", "× real time")
	}
	o.facts("cost", facts...)
	facts = nil
	took(c.Programs.CPUSeconds, c.Programs.MaxRSSBytes)
	o.facts("its programs", facts...)
}

// others shows a driver's own metrics, and when verbose all that have no row yet.
func (o *outline) others() {
	o.begin("Other metrics")
	for _, name := range o.r.Metrics.Names() {
		m := o.r.Metrics[name]
		switch {
		case o.shown[m] || !result.IsOwn(m.Definition) && !o.verbose:
		case lacks(o.r, name, ""):
			o.add(row{label: name, facts: []fact{{after: "no samples"}}})
		case m.Kind == metric.Gauge:
			o.gauge(m)
		case m.Kind == metric.Distribution:
			o.distribution(m)
		default:
			rate := statFact(m, result.Rate, " per bot")
			if result.CountsBots(name) {
				rate = fact{}
			}
			ratio := statFact(m, result.Ratio, " of "+strings.ReplaceAll(m.Base, "_", " "))
			o.facts(name, append([]fact{statFact(m, result.Count, ""), rate, ratio}, o.causes(m)...)...)
		}
	}
}

func dearestFirst(systems []result.SystemShare) []result.SystemShare {
	return slices.SortedStableFunc(slices.Values(systems), func(a, b result.SystemShare) int { return cmp.Compare(b.Share, a.Share) })
}

func (o *outline) systems(systems []result.SystemShare) {
	shown, more := firstOf(systems, 5, o.verbose)
	var facts []fact
	for _, system := range shown {
		facts = append(facts, fact{before: system.Name + " ", figure: result.Quantity(system.Share, result.Share)})
	}
	if more > 0 {
		var rest float64
		for _, system := range systems[len(shown):] {
			rest += system.Share
		}
		facts = append(facts, fact{before: "the rest ", figure: result.Quantity(rest, result.Share)})
	}
	o.facts("by system", facts...)
}

// tickTime rounds as the samples of tick_time are, so that one tick reads the same in both.
func tickTime(ms float64) string {
	steps, _ := aggregate.ToSteps(ms, false)
	return result.Quantity(float64(steps)/aggregate.StepsPerUnit, metric.Milliseconds)
}

func (o *outline) slowTicks(ticks []result.SlowTick) {
	ticks, _ = firstOf(ticks, 3, o.verbose)
	label := "slowest ticks"
	for _, tick := range ticks {
		at := result.Seconds(tick.At * float64(time.Second))
		facts := []fact{{figure: tickTime(tick.TookMs), after: " at " + at.String()}, {before: "match ", figure: fmt.Sprint(tick.Match)}, {figure: tick.System}}
		if o.verbose && tick.System != "" {
			facts[2] = fact{before: tick.System + " ", figure: tickTime(tick.SystemMs)}
		}
		// Less than a tenth of the tick does not explain it.
		if tick.WaitedMs != nil && *tick.WaitedMs > tick.TookMs/10 {
			facts = append(facts, fact{figure: fmt.Sprintf("%.0f%%", 100**tick.WaitedMs/tick.TookMs), after: " off CPU"})
		}
		if tick.GC {
			facts = append(facts, fact{figure: "GC"})
		}
		o.facts(label, append(facts, fact{before: "trace ", figure: tick.Trace})...)
		label = ""
	}
}
