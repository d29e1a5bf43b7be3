package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/loadbot-project/loadbot/internal/result"
)

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Seconds   string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

// A junitMessage holds its text twice, since CI systems differ in which they show.
type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a case for each threshold, and one for the verdict, so
// that a run which did not pass never shows as all green.
func writeJUnit(w io.Writer, r *result.Result) error {
	suite := junitSuite{Name: "loadbot", Seconds: decimal(r.Cost.WallSeconds)}
	if !r.Run.Started.IsZero() {
		suite.Timestamp = r.Run.Started.UTC().Format("2006-01-02T15:04:05")
	}
	for _, t := range r.Thresholds {
		outcome, why := outcomeOf(t), t.Reason()
		if r.Run.Interim && t.Pass {
			outcome, why = result.Unjudged, "it had held until this checkpoint"
		}
		suite.add(junitCase{Name: t.Rule, Class: "loadbot.thresholds", Output: t.Figure + ": " + t.Measured()}, outcome, why)
	}
	reasons := each(r.Reasons, result.Reason.String)
	if r.Verdict == result.Unjudged {
		reasons = append(reasons, "a shard or a server alone is not judged")
	}
	suite.add(junitCase{Name: "verdict", Class: "loadbot", Output: strings.Join(headline(r), joint)}, r.Verdict, strings.Join(reasons, "; "))

	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", indent)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(document)+"\n")
	return err
}

func (s *junitSuite) add(c junitCase, outcome result.Verdict, why string) {
	message := &junitMessage{why, why}
	switch outcome {
	case result.Fail:
		c.Failure = message
		s.Failures++
	case result.Invalid:
		c.Error = message
		s.Errors++
	case result.Unjudged:
		c.Skipped = message
		s.Skipped++
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}
