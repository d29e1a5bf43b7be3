package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// Hunt words the outcome of a search for a failure. Again runs the profile
// of what it found, and is zero if that was not saved.
func Hunt(h *finding.Hunt, again shell.Command) *Document {
	d := &Document{Command: "hunt", Verdict: h.Verdict, Data: h, records: huntRecords(h)}
	d.Headline = []string{"hunt " + h.Name + ": " + huntOutcome(h), units.Plural(h.Runs, "run"), string(h.Clock) + " clock"}

	remarks := each(h.Reasons, func(reason string) remark { return judged(result.Invalid, reason) })
	if h.Partial {
		remarks = append(remarks, judged(result.Invalid, "the hunt did not finish, so this is only what it had"))
	}
	if h.Verdict == result.Pass {
		remarks = append(remarks, note(fmt.Sprintf("%s of %s passed, %s of them with several keys at once. A failure may still lie between or beyond them: raise --runs, or widen --within",
			whole(h.Runs-h.InvalidRuns), units.Plural(h.Runs, "run"), whole(combinations(h)))))
	}
	d.add("", block{Remarks: append(remarks, each(h.Warnings, warning)...)})
	d.add("Limits", limitTable(h))
	if f := h.Found; f != nil {
		found := block{Title: "The smallest failure", Remarks: failureRemarks(h, f)}
		if len(f.Settings) > 0 {
			found.Legend = []string{"This is the hunt's answer. Unlike the limits, it may combine keys, at any moment and in either direction, with another seed and fewer bots. So its values can differ from theirs."}
		}
		var others block
		for _, other := range h.Others {
			others.Title, others.Legend = "Other failures", []string{"These break another rule or need other keys."}
			scene := fmt.Sprintf("%s, on seed %d", troubleOf(h, other), other.Seed)
			if other.Unfinished {
				scene += ", not fully shrunk"
			}
			others.Remarks = append(others.Remarks, judged(result.Fail, scene+": "+strings.Join(other.Broken, "; ")))
		}
		d.add("Found", append([]block{found, others}, foundProfile(h, again)...)...)
	}
	d.draw("The map", nil, plot.HuntCharts(h)...)
	d.add(figures, profileCard(h.Profile))
	return d
}

func huntOutcome(h *finding.Hunt) string {
	switch {
	case len(h.Reasons) > 0:
		return "it proves nothing"
	case h.Found == nil:
		return "found no failure"
	case len(h.Found.Settings) == 0:
		return "it fails as it is"
	}
	return "it breaks with " + troubleOf(h, h.Found)
}

func combinations(h *finding.Hunt) (n int) {
	for _, run := range h.Tried {
		if run.Verdict == result.Pass && len(run.Settings) > 1 {
			n++
		}
	}
	return n
}

// troubleOf words a failure's settings, as in "rtt 180ms and outage 69ms at 2s (up)".
func troubleOf(h *finding.Hunt, f *finding.Failure) string {
	var parts []string
	for _, bounds := range h.Within {
		value, set := f.Settings[bounds.Key]
		if !set {
			continue
		}
		part := bounds.Key + " " + string(value)
		if event, ok := f.Events[bounds.Key]; ok {
			part += " at " + event.From
			if event.Direction != "both" {
				part += " (" + event.Direction + "link)"
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " and ")
}

func limitTable(h *finding.Hunt) block {
	b := block{Table: Table{Head: []string{"Each key alone", "within", "holds to", "breaks at"}, Labels: 4}}
	side := func(value *finding.Value, again *finding.Recheck) string {
		switch {
		case value == nil:
			return "none"
		case again == nil:
			return string(*value) + " (?)"
		}
		return fmt.Sprintf("%s (%d/%d)", *value, again.Broke, again.Seeds)
	}
	for _, bounds := range h.Within {
		l := h.Limits[bounds.Key]
		if l == nil {
			continue
		}
		name := bounds.Key
		if l.From != "" {
			name += " at " + l.From + ", both ways"
		}
		b.Table.Rows = append(b.Table.Rows, []string{name, string(bounds.Low + ".." + bounds.High), side(l.Holds, l.AtHolds), side(l.Breaks, l.AtBreaks)})
		if l.Breaks != nil {
			b.Remarks = append(b.Remarks, judged(result.Fail, fmt.Sprintf("%s %s breaks %s", bounds.Key, *l.Breaks, strings.Join(l.Broken, "; "))))
		}
		if l.Invalid != nil {
			b.Remarks = append(b.Remarks, warningf("with %s %s the run was invalid, so the limit is not known from there on", bounds.Key, *l.Invalid))
		}
	}
	b.Legend = []string{"(N/M): broke on N of M fresh seeds", "(?): not run on any", "A limit moves one key, and leaves the rest of the profile as it is."}
	return b
}

func failureRemarks(h *finding.Hunt, f *finding.Failure) []remark {
	remarks := each(f.Reasons, func(reason string) remark { return judged(result.Fail, reason) })
	if len(f.Settings) == 0 {
		return append(remarks, warningf("that is on seed %d with no key changed: mend the game or loosen the rule, and hunt again", f.Seed))
	}
	scene := fmt.Sprintf("with %s, on seed %d", troubleOf(h, f), f.Seed)
	if f.Perfect {
		scene += " and an otherwise perfect network"
	}
	if f.Bots > 0 {
		scene += ", with " + units.Plural(f.Bots, "bot")
	}
	if f.Duration != "" {
		scene += ", for " + f.Duration
	}
	remarks = append(remarks, note(scene))
	if f.Unfinished {
		remarks = append(remarks, note("more runs might shrink it further"))
	}
	if f.WithinLimit {
		remarks = append(remarks, warning("that is within the key's limit above, so its moment, direction or seed matters too"))
	}
	if f.Recheck != nil {
		remarks = append(remarks, note(fmt.Sprintf("it broke on %d of %s", f.Recheck.Broke, units.Plural(f.Recheck.Seeds, "fresh seed"))))
	}
	if h.Clock == clock.Real {
		remarks = append(remarks, warning("the real clock repeats only roughly, so it may take a few runs to fail again"))
	}
	return remarks
}

func foundProfile(h *finding.Hunt, again shell.Command) []block {
	if again.Program == "" {
		return []block{{Title: "As a profile, which --out saves as found.yaml", Code: h.Found.Profile}}
	}
	blocks := []block{{Title: again.Args[0], Code: h.Found.Profile}, {Title: "Run it again", Folder: again.Folder, Code: again.Line("run")}}
	if h.Clock == clock.Virtual {
		explain := again.With("bot", strconv.Itoa(h.Found.WorstBot)).Line("explain")
		blocks = append(blocks, block{Title: "See what happened to the worst bot", Folder: again.Folder, Code: explain})
	}
	return blocks
}

// huntRecords has a row for every run, in the order tried.
func huntRecords(h *finding.Hunt) Table {
	t := Table{Head: []string{"stage", "seed", "verdict", "broken"}}
	for _, bounds := range h.Within {
		t.Head = append(t.Head, bounds.Key)
	}
	for _, run := range h.Tried {
		row := []string{string(run.Stage), strconv.FormatUint(run.Seed, 10), string(run.Verdict), strings.Join(run.Broken, joint)}
		for _, bounds := range h.Within {
			row = append(row, string(run.Settings[bounds.Key]))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
