package chart

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// side is that of the SVG square, so a coordinate is also a percentage.
const side = 100

// A Layout is a chart with every place worked out, from the left and from the top.
type Layout struct {
	*Chart
	Paths          []Path
	XTicks, YTicks []Text
	Shades         []Shade
	// Words holds the labels and the names of the levels.
	Words  []Text
	Legend []Series
	// Script is the JSON that the page's script reads.
	Script string
}

// A Path is an SVG path.
type Path struct{ Class, Data string }

// A Text is words at a place.
type Text struct {
	Left, Top   float64
	Class, Text string
}

// A Shade is a placed Band.
type Shade struct {
	Band
	Left, Width float64
}

// Layout places everything in the chart.
func (c *Chart) Layout() (Layout, error) {
	l := Layout{Chart: c}
	for _, tick := range c.X.Ticks {
		l.XTicks = append(l.XTicks, Text{Left: c.left(tick.At), Text: tick.Label})
	}
	for _, tick := range c.Y.Ticks {
		l.YTicks = append(l.YTicks, Text{Top: c.top(tick.At), Text: tick.Label})
		l.add("grid", Line, Point{c.X.Min, tick.At}, Point{c.X.Max, tick.At})
	}
	for _, band := range c.Bands {
		if band.Until > c.X.Min && band.From < c.X.Max {
			l.Shades = append(l.Shades, Shade{band, c.left(band.From), round(c.left(band.Until) - c.left(band.From))})
		}
	}
	for _, level := range c.Levels {
		l.addLevel(level)
	}
	for _, s := range c.Series {
		l.addSeries(s)
	}
	for _, label := range c.Labels {
		l.addLabel(label)
	}
	script, err := json.Marshal(c.script())
	l.Script = string(script)
	return l, err
}

func (c *Chart) left(x float64) float64 { return round(side * c.X.share(x)) }

func (c *Chart) top(y float64) float64 { return round(side * (1 - c.Y.share(y))) }

// round keeps enough digits for a hundredfold zoom.
func round(v float64) float64 { return math.Round(v*1000) / 1000 }

func (l *Layout) addLevel(level Level) {
	from, to := Point{l.X.Min, level.At}, Point{l.X.Max, level.At}
	words := Text{Top: l.top(level.At), Class: "level start", Text: level.Name}
	if level.Upright {
		from, to = Point{level.At, l.Y.Min}, Point{level.At, l.Y.Max}
		words = Text{Left: l.left(level.At), Class: "level " + anchor(l.left(level.At), level.Name), Text: level.Name}
	}
	words.Class += " " + string(level.Colour)
	l.add("limit "+string(level.Colour), Line, from, to)
	l.Words = append(l.Words, words)
}

func (l *Layout) addSeries(s Series) {
	if s.Name != "" {
		l.Legend = append(l.Legend, s)
	}
	if s.Style == Area {
		var outline []Point
		for _, run := range runs(s.Points) {
			outline = slices.Concat(outline, []Point{Gap, {run[0].X, l.Y.Min}}, run, []Point{{run[len(run)-1].X, l.Y.Min}})
		}
		l.add("tint "+string(s.Colour), Line, outline...)
	}
	l.add("series "+string(s.Style)+" "+string(s.Colour), s.Style, s.Points...)
}

// addLabel leaves out a minor label that would run into words already placed.
func (l *Layout) addLabel(label Label) {
	// These are about a letter's size, in a chart of a desktop's width.
	const letter, line = 0.75, 6
	words := Text{Left: l.left(label.X), Top: l.top(label.Y), Text: label.Text}
	words.Class = anchor(words.Left, words.Text)
	if label.Minor {
		words.Class += " minor"
		if slices.ContainsFunc(l.Words, func(other Text) bool {
			return math.Abs(other.Top-words.Top) < line && math.Abs(other.Left-words.Left) < letter*float64(max(len(other.Text), len(words.Text)))
		}) {
			return
		}
	}
	l.Words = append(l.Words, words)
}

// anchor keeps words near an edge inside the chart.
func anchor(left float64, text string) string {
	half := min(0.65*float64(len(text)), side/2) // even on a phone, the margins take the rest
	switch {
	case left < half:
		return "start"
	case left > side-half:
		return "end"
	}
	return "middle"
}

// runs splits points at their gaps.
func runs(points []Point) (all [][]Point) {
	start := 0
	for i := range len(points) + 1 {
		if i == len(points) || !points[i].drawable() {
			if i > start {
				all = append(all, points[start:i])
			}
			start = i + 1
		}
	}
	return all
}

// add draws a dot as a line of no length, whose round ends no stretching distorts.
func (l *Layout) add(class string, style Style, points ...Point) {
	var data strings.Builder
	for _, run := range runs(points) {
		dotted := len(run) == 1 || style == Dots || style == Specks || style == Halo
		for i, p := range run {
			place := strconv.FormatFloat(l.left(p.X), 'f', -1, 64) + " " + strconv.FormatFloat(l.top(p.Y), 'f', -1, 64)
			switch {
			case dotted:
				data.WriteString("M" + place + "h0")
			case i == 0:
				data.WriteString("M" + place)
			default:
				data.WriteString("L" + place)
			}
		}
	}
	l.Paths = append(l.Paths, Path{class, data.String()})
}

// scriptData is the type Data of the page's script.
type scriptData struct {
	From    float64      `json:"from"`
	Until   float64      `json:"until"`
	Scatter bool         `json:"scatter"`
	Stops   []scriptStop `json:"stops"`
}

type scriptStop struct {
	Left     float64   `json:"left"`
	Top      float64   `json:"top"`
	Title    string    `json:"title"`
	Readings []Reading `json:"readings"`
}

func (c *Chart) script() scriptData {
	data := scriptData{c.X.Min, c.X.Max, c.Scatter, []scriptStop{}}
	for _, stop := range c.Stops {
		data.Stops = append(data.Stops, scriptStop{c.left(stop.X), c.top(stop.Y), stop.Title, append([]Reading{}, stop.Readings...)})
	}
	return data
}
