package participant

import "io"

// A LogReader tells what each of a game's patterns takes from the saved log that is written to it.
type LogReader interface {
	io.Writer
	Finish() (lines int, patterns []PatternMatches)
}

// ReadLog tries the patterns of all games on a saved log.
func (l *Lineup) ReadLog(log io.Reader) (lines int, patterns []PatternMatches, err error) {
	var readers []LogReader
	for _, m := range l.members {
		if m.NewLogReader != nil {
			reader := m.NewLogReader()
			readers, log = append(readers, reader), io.TeeReader(log, reader)
		}
	}
	_, err = io.Copy(io.Discard, log)
	for _, reader := range readers {
		var own []PatternMatches
		lines, own = reader.Finish()
		patterns = append(patterns, own...)
	}
	return lines, patterns, err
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
