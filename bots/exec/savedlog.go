package exec

import (
	"io"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// maxExamples is for each pattern's samples, and again for its rejections.
const maxExamples = 3

// ReadLog cuts and matches lines just as a run does.
func (g *game) ReadLog(log io.Reader) (lines int, all []participant.PatternMatches, err error) {
	patterns := g.allPatterns()
	for _, p := range patterns {
		all = append(all, participant.PatternMatches{
			Match: p.expression.String(), Metric: p.metric.name, Unit: string(p.metric.unit), Examples: []participant.MatchedLine{},
		})
	}
	cutter := child.LineWriter{BytesMax: maxLine, Take: func(line []byte) {
		lines++
		for i := range patterns {
			if b, problem, said := patterns[i].match(line); said != nil {
				addMatch(&all[i], line, b, problem)
			}
		}
	}}
	_, err = io.Copy(&cutter, log)
	cutter.Flush()
	return lines, all, err
}

func addMatch(m *participant.PatternMatches, line []byte, b batch, problem *rejection) {
	example, count := participant.MatchedLine{}, &m.Samples
	if problem != nil {
		example.Rejected, count = problem.why, &m.Rejected
	} else {
		example = participant.MatchedLine{Value: b.values[0], Cause: b.cause, Bot: child.Excerpt(b.owner.bot), Peer: child.Excerpt(b.owner.peer)}
	}
	if *count++; *count <= maxExamples {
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
