// Package estimate weighs what went before a game's corrections against chance.
//
// On a lossy link every correction follows some loss, so that alone proves nothing. The model is
// that corrections come at a base rate, and that each sign of trouble adds a rate of its own for a
// short while. A kind's share is that of the corrections which its signs added.
package estimate

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// An Estimate shares out the corrections for which the game named no cause.
type Estimate struct {
	Breakdown
	// Groups are weighed apart, or one that plays harder on a worse network would have its play laid on the network.
	Groups map[string]*Group `json:"groups"`
}

// A Group is the estimate for the bots of one group.
type Group struct {
	Breakdown
	Tally Tally `json:"tally"`
}

// A Breakdown has a share for each kind, unless it has no corrections.
type Breakdown struct {
	Corrections int64   `json:"corrections"`
	Shares      []Share `json:"shares,omitempty"`
	// Inconclusive says that no trouble stands out, and yet most of the corrections may be due to it.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Suspect is then the kind that comes nearest, if its interval alone would not reach down to 0.
	Suspect Kind `json:"suspect,omitempty"`
}

// A Share is the part of the corrections that one kind accounts for. It is 0 unless that stands out from chance.
type Share struct {
	Kind  Kind    `json:"kind"`
	Share float64 `json:"share"`
	// Low and High bound it with 95% confidence.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// With returns the estimate, which may be nil, with a group's tally added. Conclude must follow.
func (e *Estimate) With(group string, tally *Tally) *Estimate {
	if e == nil {
		e = &Estimate{Groups: map[string]*Group{}}
	}
	if e.Groups[group] == nil {
		e.Groups[group] = new(Group)
	}
	e.Groups[group].Tally.Absorb(tally)
	return e
}

// Plus is With for each group of another estimate, which may be nil too.
func (e *Estimate) Plus(other *Estimate) *Estimate {
	if other == nil {
		return e
	}
	for name, g := range other.Groups {
		if g != nil {
			e = e.With(name, &g.Tally)
		}
	}
	return e
}

// Conclude works out the shares from the tallies. The groups may have met the same events, so their bounds are added, and not their variances.
func (e *Estimate) Conclude() {
	if e == nil {
		return
	}
	e.Breakdown = Breakdown{}
	for _, name := range slices.Sorted(maps.Keys(e.Groups)) {
		g := e.Groups[name]
		g.Breakdown = newModel(&g.Tally).breakdown()
		e.absorb(g.Breakdown)
		g.finish()
	}
	e.finish()
}

func (b *Breakdown) absorb(part Breakdown) {
	if b.Corrections == 0 {
		b.Shares = slices.Clone(part.Shares)
	}
	b.Corrections, b.Suspect = b.Corrections+part.Corrections, cmp.Or(b.Suspect, part.Suspect)
	for i, from := range part.Shares {
		to, weight := &b.Shares[i], float64(part.Corrections)/float64(b.Corrections)
		to.Share += weight * (from.Share - to.Share)
		to.Low += weight * (from.Low - to.Low)
		to.High += weight * (from.High - to.High)
	}
}

func (b *Breakdown) finish() {
	round := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	for i, s := range b.Shares {
		b.Shares[i] = Share{s.Kind, round(s.Share), round(s.Low), round(s.High)}
		if s.Kind == Nothing {
			b.Inconclusive = b.Shares[i].Share == 1 && s.Low < 0.5
		}
	}
	if !b.Inconclusive {
		b.Suspect = ""
	}
}
