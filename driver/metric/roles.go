package metric

// A Stat names one number that sums up a metric, as a rule spells it: "p99",
// "mean", "rate".
type Stat string

// Roles say where a metric stands out. Most name the statistic that stands
// for the metric there, and are empty if it has no such role.
type Roles struct {
	// Headline heads the report, and sets groups and phases side by side.
	Headline Stat `json:"headline,omitempty"`
	// Gate is what compare fails on when it is given no figures.
	Gate Stat `json:"gate,omitempty"`
	// Compare is what compare shows beside those, and never fails on.
	Compare Stat `json:"compare,omitempty"`
	// Symptom rises when a server is sick or overloaded. It ranks the worst
	// targets, and is searched for the load at which it bends.
	Symptom Stat `json:"symptom,omitempty"`
	// Noise is a rise of Symptom too small to mean anything, in its unit.
	Noise float64 `json:"noise,omitempty"`
	// RanksBots keeps each bot's count, or its greatest sample, to choose the
	// worst bots by. A driver may give it to four metrics of its own, which
	// then count for more than any standard one but being dropped.
	RanksBots bool `json:"ranks_bots,omitempty"`
	// Order puts the lower first where there is room for only a few figures.
	// That of the standard metrics starts at 1.
	Order int `json:"order,omitempty"`
}

var standardRoles = map[ID]Roles{
	InputQueueDelay: {Order: 1, Headline: "p99", Gate: "mean", Compare: "p99", Symptom: "p99", Noise: 10, RanksBots: true},
	Corrections:     {Order: 2, Headline: "rate", Gate: "rate", Symptom: "rate", Noise: 0.2, RanksBots: true},
	InputsRepeated:  {Order: 3, Headline: "ratio", Gate: "ratio", Symptom: "ratio", Noise: 0.01},
	InputLatency:    {Order: 4, Compare: "p99"},
	HitsDenied:      {Order: 5, Headline: "ratio", Gate: "ratio", RanksBots: true},
	TickTime:        {Order: 6, Headline: "p99", Compare: "p99", Symptom: "p99", Noise: 1},
	RTT:             {Order: 7, Headline: "p50", Symptom: "p99", Noise: 10, RanksBots: true},
	InputsLate:      {Order: 8, Headline: "ratio", Symptom: "ratio", Noise: 0.01, RanksBots: true},
	SnapshotGap:     {Order: 9, Headline: "p99", Symptom: "p99", Noise: 10},
	BotsJoined:      {Order: 10, Headline: "ratio"},
	InputsLost:      {Order: 11, RanksBots: true},
	TickLateness:    {Order: 12, Symptom: "p99", Noise: 5},
	TickOverruns:    {Order: 13, Symptom: "ratio", Noise: 0.01},
	BotsFailed:      {Order: 14, Gate: "ratio", Symptom: "ratio", Noise: 0.001, RanksBots: true},
	BotsDropped:     {Order: 15, Gate: "ratio", Symptom: "ratio", Noise: 0.001, RanksBots: true},
	FramesLate:      {Order: 16, Symptom: "ratio", Noise: 0.01},
	ServerCPU:       {Order: 17, Compare: "mean"},
	ServerMemory:    {Order: 18, Compare: "max"},
	StreamDelay:     {Order: 19, Compare: "p99"},
	ServerGap:       {Order: 20, Headline: "p99", Gate: "p99", Compare: "max", Symptom: "p99", Noise: 10},
	DownlinkGap:     {Order: 21, Headline: "p99", Gate: "p99"},
	ClientGap:       {Order: 22, Headline: "p99", Gate: "p99"},
	Reconnects:      {Order: 23, Gate: "rate", Symptom: "rate", Noise: 0.01},
	TicksMissing:    {Order: 24, Gate: "rate"},
}
