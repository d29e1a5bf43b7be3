package result

// A Recording is what the flight recorder kept of one bot. It holds no payloads.
type Recording struct {
	Match int `json:"match"`
	// Interval is what Totals and Causes cover: from the end of the bot's warm-up to that of the run.
	Interval
	// Worst is its worst moment, or 0 if nothing went wrong.
	Worst Seconds `json:"worst,omitempty"`
	// The tape has all that happened in the spans of Full, and every correction in those of Listed.
	Full   []Interval `json:"full"`
	Listed []Interval `json:"listed"`
	// Totals is by the kind of event, and Causes is of the corrections.
	Totals map[string]int64 `json:"totals"`
	Causes map[string]int64 `json:"causes"`
	// LinkEvents are those of the bot's own network.
	LinkEvents []Span `json:"link_events,omitempty"`
	// Words are the causes and reasons that the tape has by number.
	Words []string `json:"words"`
	Tape  []byte   `json:"tape"`
}

// An Interval is a stretch of the run, from From up to but not including Until.
type Interval struct {
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
}
