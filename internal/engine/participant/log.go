package participant

import "io"

// A LogReader is a Game that takes samples from the lines of a log.
type LogReader interface {
	// ReadLog tells what each of the game's patterns takes from a saved log.
	ReadLog(io.Reader) (lines int, patterns []PatternMatches, err error)
}

// PatternMatches is what one pattern took.
type PatternMatches struct {
	Match  string `json:"match"`
	Metric string `json:"metric"`
	Unit   string `json:"unit,omitempty"`
	// Samples counts the lines that gave one, and Rejected those that matched and did not.
	Samples  int `json:"samples"`
	Rejected int `json:"rejected"`
	// Examples has the first few of each.
	Examples []MatchedLine `json:"examples"`
}

// A MatchedLine is a line and its sample, or why it was Rejected.
type MatchedLine struct {
	Line     string  `json:"line"`
	Value    float64 `json:"value"`
	Cause    string  `json:"cause,omitempty"`
	Bot      string  `json:"bot,omitempty"`
	Peer     string  `json:"peer,omitempty"`
	Rejected string  `json:"rejected,omitempty"`
}
