// Package private lends loadbot's own packages the functions of netem and
// profiles that are not promised to others. Each is set as its package starts.
// They have no static types, which would take an import cycle.
package private

// From netem.
var (
	DecodeNetwork any // func(*config.Faults, *config.Value, string, netem.Scope) *netem.Network
	EncodeNetwork any // func(*netem.Network, func(key, text string) string) *config.Value
)

// From profiles.
var (
	Tree               any // func(*profiles.Value) *config.Value
	Impairment         any // func(*profiles.Profile) (profiles.Pos, bool)
	WithDefaultTimeout any // func(*profiles.Profile, time.Duration) *profiles.Profile
	UnusedSettings     any // func(*profiles.Profile, driver.Selective) []string
)
