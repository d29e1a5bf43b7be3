package exec

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// maxExamples is for each pattern's samples, and again for its rejections.
const maxExamples = 3

// A logReader cuts and matches lines just as a run does.
type logReader struct {
	child.LineWriter
	lines   int
	matches []participant.PatternMatches
}

func (g *game) newLogReader() participant.LogReader {
	r, patterns := new(logReader), g.allPatterns()
	for _, p := range patterns {
		r.matches = append(r.matches, participant.PatternMatches{
			Match: p.expression.String(), Metric: p.metric.name, Unit: string(p.metric.unit), Examples: []participant.MatchedLine{},
		})
	}
	r.BytesMax, r.Take = maxLine, func(line []byte) {
		r.lines++
		for i := range patterns {
			if b, problem, said := patterns[i].match(line); said != nil {
				addMatch(&r.matches[i], line, b, problem)
			}
		}
	}
	return r
}

func (r *logReader) Finish() (lines int, patterns []participant.PatternMatches) {
	r.Flush()
	return r.lines, r.matches
}

func addMatch(m *participant.PatternMatches, line []byte, b batch, problem *rejection) {
	example, count := participant.MatchedLine{}, &m.Samples
	if problem != nil {
		example.Rejected, count = problem.why, &m.Rejected
	} else {
		example = participant.MatchedLine{Value: b.values[0], Cause: b.cause, Bot: child.Excerpt(b.owner.bot), Peer: child.Excerpt(b.owner.peer)}
	}
	*count++
	if *count <= maxExamples {
		example.Line = child.Excerpt(string(line))
		m.Examples = append(m.Examples, example)
	}
}

// allPatterns lists those of the clients and the server, each once.
func (g *game) allPatterns() (all []pattern) {
	add := func(p *program) {
		for _, own := range p.patterns {
			if !slices.ContainsFunc(all, own.equal) {
				all = append(all, own)
			}
		}
	}
	for _, gr := range g.groups {
		add(gr.client)
	}
	if g.server != nil {
		add(g.server)
	}
	return all
}
