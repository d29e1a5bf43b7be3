package profiles

import (
	"encoding/json"
	"strings"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/netem"
)

// A schema is the part of JSON Schema, draft 7, that profiles need.
type schema struct {
	Dialect           string             `json:"$schema,omitempty"`
	Title             string             `json:"title,omitempty"`
	Description       string             `json:"description,omitempty"`
	Ref               string             `json:"$ref,omitempty"`
	Type              string             `json:"type,omitempty"`
	Enum              []string           `json:"enum,omitempty"`
	Pattern           string             `json:"pattern,omitempty"`
	Minimum           *float64           `json:"minimum,omitempty"`
	Maximum           *float64           `json:"maximum,omitempty"`
	AllOf             []*schema          `json:"allOf,omitempty"`
	AnyOf             []*schema          `json:"anyOf,omitempty"`
	Items             *schema            `json:"items,omitempty"`
	Default           json.RawMessage    `json:"default,omitempty"`
	Examples          []string           `json:"examples,omitempty"`
	Properties        map[string]*schema `json:"properties,omitempty"`
	PatternProperties map[string]*schema `json:"patternProperties,omitempty"`
	// Others is a *schema, or false where no other key is allowed.
	Others        any                `json:"additionalProperties,omitempty"`
	MaxProperties int                `json:"maxProperties,omitempty"`
	Definitions   map[string]*schema `json:"definitions,omitempty"`
}

// Schema returns the JSON Schema of a profile. It describes the spellings that
// the documentation uses; Load accepts more, such as keys in any letter case.
func Schema() []byte {
	const number = `[0-9]*\.?[0-9]+ ?`
	root := blockSchema(newProfile().fields())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "loadbot profile"
	root.PatternProperties = map[string]*schema{`^(x-|\$schema$)`: {}}
	root.Definitions = map[string]*schema{
		"duration": quantitySchema(`(` + number + `(ns|us|ms|s|m|min|h|d|days?|ticks?) ?)+`),
		"rate":     {Type: "string", Pattern: `^` + number + `(Hz|us|ms|s|ticks?)$`},
		"share":    quantitySchema(number + `%`),
		"drift":    quantitySchema(`[+-]?` + number + `(ppm|%)`),
		"words":    {AnyOf: []*schema{{Type: "string"}, {Type: "array", Items: refTo("value")()}}},
		"value":    {AnyOf: []*schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}},
	}
	defineNetwork(root.Definitions)

	// A group's keys are described once, for the top level and for groups.
	for _, name := range fieldNames(new(Group).fields()) {
		if _, defined := root.Definitions[name]; !defined {
			root.Definitions[name] = root.Properties[name]
			root.Properties[name] = refTo(name)()
			root.Properties["groups"].Others.(*schema).Properties[name] = refTo(name)()
		}
	}
	text, _ := json.MarshalIndent(root, "", "  ") // nothing in it can fail to encode
	return []byte(strings.ReplaceAll(string(text), `\u003c`, "<") + "\n")
}

// defineNetwork describes a SPEC. Link values may be ranges, so it leaves
// their form to the loader.
func defineNetwork(definitions map[string]*schema) {
	keysIn := func(place netem.Place) *schema {
		s := &schema{Type: "object", Properties: make(map[string]*schema), Others: false}
		for _, key := range netem.Keys() {
			if name := "link_" + key.Name; key.Place&place != 0 {
				definitions[name] = &schema{Description: key.Help, Examples: []string{key.Example}}
				s.Properties[key.Name] = refTo(name)()
			}
		}
		return s
	}
	definitions["direction"] = keysIn(netem.InDirection)
	mapping := keysIn(netem.InNetwork)
	mapping.Properties["up"] = described(refTo("direction")(), "settings from the bot to the server alone")
	mapping.Properties["down"] = described(refTo("direction")(), "settings from the server to the bot alone")
	mapping.Properties["events"] = described(&schema{Type: "array", Items: keysIn(netem.InEvent)}, "settings that hold for a while")
	name := &schema{Type: "string"}
	for _, preset := range netem.Presets() {
		name.Examples = append(name.Examples, preset.Name)
	}
	definitions["network"] = &schema{AnyOf: []*schema{name, mapping}}
}

func blockSchema(fields []field) *schema {
	w := newWriter(newProfile())
	s := &schema{Type: "object", Properties: make(map[string]*schema), Others: false}
	for _, f := range fields {
		property := described(f.schema(), f.help)
		if v := f.write(w); v != nil && v.Kind == config.Scalar && f.name != "until" {
			property.Default = syntax.JSON(v)
		}
		s.Properties[f.name] = property
	}
	return s
}

// described adds help to s. Draft 7 ignores whatever stands beside a $ref.
func described(s *schema, help string) *schema {
	if s.Ref != "" {
		s = &schema{AllOf: []*schema{s}}
	}
	s.Description = help
	return s
}

func namedSchema(each *schema) *schema { return &schema{Type: "object", Others: each} }

func rangeSchema(kind string, low, high float64) *schema {
	return &schema{Type: kind, Minimum: &low, Maximum: &high}
}

// quantitySchema allows text with a unit, and 0, which needs none.
func quantitySchema(pattern string) *schema {
	return &schema{AnyOf: []*schema{{Type: "string", Pattern: "^(0|" + pattern + ")$"}, rangeSchema("number", 0, 0)}}
}

func ofType(kind string) func() *schema { return func() *schema { return &schema{Type: kind} } }

func refTo(definition string) func() *schema {
	return func() *schema { return &schema{Ref: "#/definitions/" + definition} }
}
