package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// Sweep words a sweep's outcome. Unless verbose, it lists only the best of
// very many candidates.
func Sweep(s *finding.Sweep, verbose bool) *Document {
	d := &Document{Command: "tune", Verdict: s.Verdict, Data: s, records: sweepRecords(s)}
	aim := "least "
	if s.Objective.Maximise {
		aim = "most "
	}
	d.Headline = []string{
		"tune " + s.Name, units.Plural(len(s.Candidates), "candidate"), units.Plural(s.Seeds.Count, "seed") + " each", aim + s.Objective.Figure,
	}
	d.add(figures, candidateTable(s, verbose), profileCard(s.Profile))
	d.add("Outcome", sweepOutcome(s, verbose)...)
	d.draw("Charts", nil, plot.SweepCharts(s)...)
	return d
}

func sweepOutcome(s *finding.Sweep, verbose bool) (blocks []block) {
	if winner := s.Find(s.Recommended); winner != nil {
		title := "Recommended: "
		if s.Partial {
			title = "Best so far: "
		}
		remarks := slices.Concat(ruleRemarks(&winner.Judgement, s.Seeds), tieRemarks(s, verbose), confirmationRemarks(s, winner), doubts(s))
		return []block{{Title: title + nameOf(s, winner), Remarks: remarks}, {Title: "Paste into the profile, keeping its other keys", Code: s.Paste}}
	}
	if miss := s.Find(s.NearestMiss); miss != nil {
		blocks = append(blocks, block{Title: "Nothing passes. The nearest miss: " + nameOf(s, miss), Remarks: missRemarks(s, miss)})
	}
	return append(blocks, block{Remarks: doubts(s)})
}

func nameOf(s *finding.Sweep, c *finding.Candidate) string {
	return strings.Join(c.Settings.Assignments(s.Varied), " ")
}

func seedRange(seeds finding.Seeds) string {
	if seeds.Count == 1 {
		return fmt.Sprintf("seed %d", seeds.First)
	}
	return fmt.Sprintf("seeds %d to %d", seeds.First, seeds.First+uint64(seeds.Count-1))
}

func ruleRemarks(j *finding.Judgement, seeds finding.Seeds) (remarks []remark) {
	for _, t := range j.Thresholds {
		text := fmt.Sprintf("%s: %s on average; held on %s of %s", t.Rule, t.Measured(), whole(t.HeldOn), units.Plural(seeds.Count, "seed"))
		remarks = append(remarks, judged(outcomeOf(t.Threshold), text))
		if t.Marginal {
			remarks = append(remarks, warningf("that limit lies inside the 95%% interval, so other seeds might judge otherwise"))
		}
	}
	return remarks
}

func confirmationRemarks(s *finding.Sweep, winner *finding.Candidate) []remark {
	fresh := winner.Confirmation
	if fresh == nil {
		return []remark{warning("not confirmed on fresh seeds")}
	}
	objective := s.Columns[0]
	figure := estimateCells([]finding.Estimate{fresh.Figures[objective.Figure]}, objective.Unit)[0]
	remarks := []remark{judged(result.Pass, fmt.Sprintf("passed again on fresh %s: %s %s", seedRange(fresh.Seeds), objective.Figure, figure))}
	if s.Rematch == nil {
		return remarks
	}
	return append(remarks, map[finding.Standing]remark{
		finding.Ahead:  judged(result.Pass, "on those it beat the runner-up"),
		finding.Level:  tied("on those it was level with the runner-up"),
		finding.Behind: warning("on those the runner-up did better: use more --seeds"),
	}[s.Rematch.Standing])
}

func tieRemarks(s *finding.Sweep, verbose bool) []remark {
	const named = 5
	rivals := slices.DeleteFunc(s.Ranked()[1:], func(c *finding.Candidate) bool { return !c.Pass })
	level := slices.DeleteFunc(slices.Clone(rivals), func(c *finding.Candidate) bool { return !c.Tied })
	switch {
	case len(rivals) == 0:
		return nil
	case len(level) == 0:
		return []remark{judged(result.Pass, "better than every other passing candidate, beyond the noise")}
	}
	level, more := firstOf(level, named, verbose)
	remarks := each(level, func(c *finding.Candidate) remark { return tied("cannot be told from " + nameOf(s, c)) })
	if more > 0 {
		remarks = append(remarks, tied("nor from "+units.Plural(more, "other")))
	}
	return remarks
}

func missRemarks(s *finding.Sweep, miss *finding.Candidate) []remark {
	var remarks []remark
	seeds := s.Seeds
	if miss.Confirmation != nil {
		seeds = miss.Confirmation.Seeds
		remarks = append(remarks, note("it passed at first, but not on fresh "+seedRange(seeds)+":"))
	}
	remarks = append(remarks, ruleRemarks(miss.Last(), seeds)...)
	if lost := miss.Last().LostBots; lost != "" {
		remarks = append(remarks, judged(result.Fail, lost))
	}
	return remarks
}

// doubts lists all else that a reader should weigh.
func doubts(s *finding.Sweep) (remarks []remark) {
	if s.Partial {
		remarks = append(remarks, judged(result.Invalid, "the sweep did not finish, so this is only what it had"))
	}
	if s.Seeds.Count == 1 && len(s.Candidates) > 0 {
		remarks = append(remarks, warning("one seed does not show the noise"))
	}
	for _, edge := range s.Edges {
		remarks = append(remarks, warningf("%s=%s is the %s tried: the best may lie beyond it", edge.Key, s.Recommended[edge.Key], edge.End))
	}
	for _, key := range s.NoEffect {
		remarks = append(remarks, warningf("%s changed no figure of any run", key))
	}
	for _, trouble := range []struct {
		what string
		has  func(*finding.Candidate) bool
	}{
		{"ranked first but failed on fresh seeds", func(c *finding.Candidate) bool { return s.Recommended != nil && c.Confirmation != nil && !c.Pass }},
		{"lost bots", func(c *finding.Candidate) bool {
			return s.Recommended != nil && c.LostBots != "" && c.Verdict == result.Fail
		}},
		{"could not be judged", func(c *finding.Candidate) bool { return c.Verdict == result.Invalid }},
	} {
		if some := slices.DeleteFunc(s.Ranked(), func(c *finding.Candidate) bool { return !trouble.has(c) }); len(some) > 0 {
			who := nameOf(s, some[0])
			if len(some) > 1 {
				who += " and " + units.Plural(len(some)-1, "other")
			}
			remarks = append(remarks, warningf("%s %s: %s", who, trouble.what, some[0].Last().Reasons[0]))
		}
	}
	return append(remarks, each(s.Warnings, warning)...)
}
