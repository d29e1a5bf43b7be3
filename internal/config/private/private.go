// Package private lends loadbot's own packages the functions of netem and
// profiles that are not promised to others.
//
// It cannot import those two, so type parameters stand for their types. Each
// lends its functions as it starts, which is before any importer borrows them.
package private

import (
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/internal/config"
)

// Netem is what package netem lends.
type Netem[Network, Scope any] struct {
	Decode func(found *config.Faults, v *config.Value, path string, scope Scope) *Network
	Encode func(n *Network, spell func(key, text string) string) *config.Value
	// Postponed has the events later, for links that take over at that time.
	Postponed func(n *Network, by time.Duration) *Network
}

// Profiles is what package profiles lends. Selective is that of package driver.
type Profiles[Profile, Value, Selective any] struct {
	Tree               func(*Value) *config.Value
	Impairment         func(*Profile) (_ config.Pos, found bool)
	WithDefaultTimeout func(*Profile, time.Duration) *Profile
	UnusedSettings     func(*Profile, Selective) (warnings []string)
}

var lent = map[reflect.Type]any{}

// Lend may be called only from an init function.
func Lend[T any](functions T) { lent[reflect.TypeFor[T]()] = functions }

// Borrow returns the T that was lent, and panics if none was.
func Borrow[T any]() T { return lent[reflect.TypeFor[T]()].(T) }
