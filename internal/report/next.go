package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A step is a command worth trying, and why.
type step struct{ purpose, command string }

// nextStep chooses the command that would teach most after this result. It
// returns the zero step if there is none.
func nextStep(r *result.Result, savedAs string) step {
	again := r.Run.CommandParts
	isRun := again.Program != ""
	again.Program = cmp.Or(again.Program, "loadbot")
	// On the real clock, only a server in this process has a tick profile.
	embedded := r.Run.Clock == clock.Virtual || r.Ticks != nil
	replays := embedded && r.Metrics.Count(result.NameOf(metric.SetupTime)) == 0 && r.Run.NoDigest == ""
	recorded := savedAs != "" && r.Digest == "" && len(r.WorstBots) > 0 && r.WorstBots[0].Recording != nil
	switch {
	case r.Run.Duration == 0:
		return step{} // A server on its own has no bots to ask about.
	case r.Shard != nil:
		return step{fmt.Sprintf("judge the run by merging its %s", units.Plural(r.Shard.Count, "shard")), again.Program + " report RESULT..."}
	case isRun && r.Verdict == result.Invalid && r.Run.CanCarry > 0:
		return step{"run as many bots as this machine can carry", again.With("bots", fmt.Sprint(r.Run.CanCarry)).Line("run")}
	case isRun && embedded && slowServer(r):
		return step{"find where the tick's time goes", again.With("cpuprofile", "cpu.pprof").Line("run")}
	case recorded || replays && len(r.WorstBots) > 0 && (isRun || savedAs != ""):
		bot, explain := r.WorstBots[0], again.Without("seeds")
		if savedAs != "" {
			explain.Args, explain.Flags = []string{savedAs}, nil
		}
		if bot.Seed != nil {
			explain = explain.With("seed", fmt.Sprint(*bot.Seed))
		}
		return step{explainPurpose(r, bot, recorded), explain.With("bot", fmt.Sprint(bot.Bot)).Line("explain")}
	case isRun && r.Verdict == result.Pass:
		return step{"find the most bots that still pass", again.Line("capacity")}
	case isRun && savedAs == "":
		return step{"save the timeline, to see when it went wrong", again.With("out", "results").Line("run")}
	}
	return step{}
}

// slowServer reports whether a rule on the server's own speed was broken.
func slowServer(r *result.Result) bool {
	return slices.ContainsFunc(r.Thresholds, func(t result.Threshold) bool {
		f, err := rule.For(r).ParseFigure(t.Figure)
		return err == nil && outcomeOf(t) == result.Fail &&
			(f.Metric == result.NameOf(metric.TickTime) || f.Metric == result.NameOf(metric.TickOverruns))
	})
}

func explainPurpose(r *result.Result, bot result.Bot, recorded bool) string {
	purpose := "see what happened to the worst bot"
	if r.Run.Clock == clock.Real && !recorded {
		purpose = "replay the worst bot on the virtual clock"
	}
	var details []string
	if len(r.Groups) > 1 {
		details = append(details, "in "+bot.Group)
	}
	if bot.Corrections != nil && *bot.Corrections > 0 {
		details = append(details, units.Plural(int(*bot.Corrections), "correction"))
	}
	if details == nil {
		return purpose
	}
	return purpose + " (" + strings.Join(details, ", ") + ")"
}
