package declare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/child"
)

// vector is x, y and z. A client may leave z out.
type vector [3]float64

func (v vector) vec() play.Vec { return play.Vec{X: v[0], Y: v[1], Z: v[2]} }

type jsonView struct {
	Self   *jsonEntity  `json:"self"`
	Others []jsonEntity `json:"others"`
	Events []jsonEvent  `json:"events"`
	Bot    json.Number  `json:"bot"`
}

type jsonEntity struct {
	ID       play.EntityID      `json:"id"`
	Kind     string             `json:"kind"`
	Team     int                `json:"team"`
	Position vector             `json:"position"`
	Velocity vector             `json:"velocity"`
	Visible  *bool              `json:"visible"`
	Alive    *bool              `json:"alive"`
	Stats    map[string]float64 `json:"stats"`
}

type jsonEvent struct {
	Kind  string         `json:"kind"`
	Other *play.EntityID `json:"other"`
	Value float64        `json:"value"`
}

// ParseView reads a client's view, leaving its times for the bot to fill in. It
// also returns the bot that the view names, if any.
func ParseView(text []byte, schema *play.Schema) (_ *play.View, bot string, _ error) {
	var in jsonView
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		var wrong *json.UnmarshalTypeError
		if errors.As(err, &wrong) {
			return nil, "", fmt.Errorf("its %s cannot be %s", cmp.Or(wrong.Field, "view"), child.Excerpt(wrong.Value))
		}
		return nil, "", fmt.Errorf("its view cannot be read (%s)", child.Excerpt(err.Error()))
	}
	view, err := in.view(schema)
	return view, in.Bot.String(), err
}

func (in jsonView) view(schema *play.Schema) (*play.View, error) {
	if in.Self == nil {
		return nil, errors.New(`its view has no "self"`)
	}

	self, err := in.Self.entity(schema)
	if err != nil {
		return nil, err
	}
	view := &play.View{Self: self}
	for _, other := range in.Others {
		entity, err := other.entity(schema)
		if err != nil {
			return nil, err
		}
		view.Others = append(view.Others, entity)
	}
	for _, event := range in.Events {
		kind, err := indexOf(event.Kind, "events", schema.Events)
		if err != nil {
			return nil, err
		}
		view.Events = append(view.Events, play.Event{Kind: kind, Other: *cmp.Or(event.Other, &self.ID), Value: event.Value})
	}
	return view, nil
}

func (in jsonEntity) entity(schema *play.Schema) (play.Entity, error) {
	kind, err := indexOf(cmp.Or(in.Kind, schema.Kinds[0]), "kinds", schema.Kinds)
	if err != nil {
		return play.Entity{}, err
	}
	if in.Team < 0 {
		return play.Entity{}, errors.New("teams count from 1, with 0 for none")
	}
	entity := play.Entity{
		ID: in.ID, Kind: kind, Team: in.Team, Position: in.Position.vec(), Velocity: in.Velocity.vec(),
		Visible: in.Visible == nil || *in.Visible, Alive: in.Alive == nil || *in.Alive,
	}
	for name, value := range in.Stats {
		i, err := indexOf(name, "stats", schema.Stats)
		if err != nil {
			return play.Entity{}, err
		}
		for len(entity.Stats) <= i {
			entity.Stats = append(entity.Stats, 0)
		}
		entity.Stats[i] = value
	}
	return entity, nil
}
