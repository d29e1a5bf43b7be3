// Package chart lays out charts for a web page.
//
// A chart's marks are SVG paths in a square that the page stretches to any
// size, and its words are placed over them by percentage. So lines stay thin
// and text stays legible at any width, the style sheet picks the colours, and
// a chart needs no script to be seen.
package chart

import (
	"math"
	"slices"
)

// A Chart is a plot, in the units of its data.
type Chart struct {
	Title string
	// Note says in a few words what is plotted.
	Note   string
	X, Y   Axis
	Series []Series
	Bands  []Band
	Levels []Level
	Labels []Label
	// Stops are the places at which the pointer reads values.
	Stops []Stop
	// Scatter finds the stop nearest in both directions, not only along X.
	Scatter bool
	// Tall gives the chart more height.
	Tall bool
}

// A Timeline is charts that share an axis of seconds, and zoom together.
type Timeline struct {
	Charts []*Chart
	// Key explains the shading.
	Key []Band
}

// A Point is a place in a chart.
type Point struct{ X, Y float64 }

// Gap is the point that breaks a line.
var Gap = Point{math.NaN(), math.NaN()}

func (p Point) drawable() bool { return finite(p.X) && finite(p.Y) }

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// A Series is points that are drawn alike. One with a name is in the legend.
type Series struct {
	Name   string
	Colour Colour
	Style  Style
	Points []Point
}

// A Colour is a class of the style sheet.
type Colour string

// The colours. Green and red are kept for verdicts.
const (
	Blue   Colour = "blue"
	Orange Colour = "orange"
	Purple Colour = "purple"
	Teal   Colour = "teal"
	Pink   Colour = "pink"
	Grey   Colour = "grey"
	Green  Colour = "pass"
	Red    Colour = "fail"
	Amber  Colour = "invalid"
)

// Palette holds the colours for series that are only to be told apart.
var Palette = []Colour{Blue, Orange, Purple, Teal, Pink}

// A Style is a way to draw points, and a class of the style sheet.
type Style string

// The styles. Area is a line with a tint beneath it, Halo a ring for a dot, and Spans a thick line.
const (
	Line     Style = "line"
	Hairline Style = "hairline"
	Dashed   Style = "dashed"
	Area     Style = "area"
	Dots     Style = "dots"
	Specks   Style = "specks"
	Halo     Style = "halo"
	Spans    Style = "spans"
)

// A Band shades a stretch of X.
type Band struct {
	Name        string
	Colour      Colour
	From, Until float64
}

// A Level is a line across the chart, such as a limit.
type Level struct {
	Name   string
	Colour Colour
	At     float64
	// Upright puts the line at a value of X.
	Upright bool
}

// A Label is text just above a point.
type Label struct {
	Point
	Text string
	// Minor lets a narrow screen leave it out.
	Minor bool
}

// A Stop is what the pointer shows near a point.
type Stop struct {
	Point
	Title    string
	Readings []Reading
}

// A Reading is one line of a Stop.
type Reading struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Colour Colour `json:"colour,omitempty"`
}

// Add adds a series, unless it has nothing to draw.
func (c *Chart) Add(s Series) {
	if slices.ContainsFunc(s.Points, Point.drawable) {
		c.Series = append(c.Series, s)
	}
}

// Extent returns the values that each axis must reach to show all series and levels.
func (c *Chart) Extent() (xs, ys []float64) {
	for _, s := range c.Series {
		for _, p := range s.Points {
			if p.drawable() {
				xs, ys = append(xs, p.X), append(ys, p.Y)
			}
		}
	}
	for _, level := range c.Levels {
		if level.Upright {
			xs = append(xs, level.At)
		} else {
			ys = append(ys, level.At)
		}
	}
	return xs, ys
}
