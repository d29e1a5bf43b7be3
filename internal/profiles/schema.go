package profiles

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/internal/networks"
)

// A schema is a JSON Schema, of draft 7, or a part of one.
type schema map[string]any

// Schema returns the JSON Schema of a profile. It describes the spellings that
// the documentation uses; Load accepts more, such as keys in any letter case.
func Schema() []byte {
	const number = `[0-9]*\.?[0-9]+ ?`
	var presets []string
	for _, preset := range networks.Presets() {
		presets = append(presets, preset.Name)
	}
	// A form is described under its own name.
	d := definitions{
		"duration": quantity(`(` + number + `(ns|us|ms|s|m|min|h|d|days?|ticks?) ?)+`),
		"rate":     matching(number + `(Hz|us|ms|s|ticks?)`),
		"tick":     matching(number + `(Hz|us|ms|s)`),
		"ticks":    anyOf(schema{"type": "integer", "minimum": 0}, matching(`[0-9]+ ?ticks?`)),
		"share":    quantity(number + `%`),
		"distance": quantity(number + `(mm|cm|m)`),
		"drift":    quantity(`[+-]?` + number + `(ppm|%)`),
		"seed":     {"type": "integer", "minimum": 0},
		"value":    {"type": []string{"string", "number", "boolean"}},
		"words":    anyOf(schema{"type": "string"}, schema{"type": "array", "items": ref("value")}),
		"rules":    ref("words"),
		"options":  {"type": "object"},
		"params":   {"type": "object"},
		"networks": named(ref("network")),
	}
	d["network"] = anyOf(schema{"type": "string", "examples": presets}, d.block(reflect.TypeFor[networks.Mapping]()))
	root := d.block(reflect.TypeFor[Profile]())
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "loadbot profile", d
	root["patternProperties"] = schema{`^(x-|\$schema$)`: schema{}}
	text, _ := json.MarshalIndent(root, "", "  ") // nothing in it can fail to encode
	return []byte(strings.ReplaceAll(string(text), `\u003c`, "<") + "\n")
}

type definitions map[string]schema

func (d definitions) block(t reflect.Type) schema {
	properties := schema{}
	for _, f := range config.Declared(t).Keys {
		s := d.of(f.Go.Type, f)
		if s["$ref"] != nil { // Draft 7 ignores whatever stands beside it.
			s = schema{"allOf": []schema{s}}
		}
		s["description"] = f.Help
		if v := f.DefaultValue(config.Pos{}); v != nil && v.Kind == config.Scalar {
			s["default"] = json.RawMessage(syntax.JSON(v))
		}
		if example := f.Go.Tag.Get("example"); example != "" {
			s["examples"] = []string{example}
		}
		properties[f.Name] = s
	}
	return schema{"type": "object", "properties": properties, "additionalProperties": false}
}

// of describes the value of a key, or one of its items.
func (d definitions) of(t reflect.Type, f config.Field) schema {
	switch declared := config.Declared(t); {
	case d[f.Form] != nil:
		return ref(f.Form)
	case len(f.Choices) > 0:
		return schema{"enum": f.Choices}
	case t == reflect.TypeFor[time.Duration]():
		return ref("duration")
	case f.Form != "":
		return ref("value")
	case t == reflect.TypeFor[*config.Value]():
		return schema{}
	case t.Kind() == reflect.Pointer:
		return d.of(t.Elem(), f)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Slice && config.Declared(t.Elem()).Name != nil:
		return named(d.of(t.Elem(), f))
	case t.Kind() == reflect.Slice:
		return schema{"type": "array", "items": d.of(t.Elem(), f)}
	case declared.Keys != nil:
		d[t.Name()] = d.block(t)
		if declared.Value != nil {
			return anyOf(schema{"type": "string"}, ref(t.Name()))
		}
		return ref(t.Name())
	case f.Type == config.TypeBool, f.Type == config.TypeInt, f.Type == config.TypeNumber:
		s := schema{"type": f.Type, "minimum": json.Number(f.Min), "maximum": json.Number(f.Max)}
		maps.DeleteFunc(s, func(_ string, value any) bool { return value == json.Number("") })
		return s
	}
	return ref("value")
}

func ref(definition string) schema { return schema{"$ref": "#/definitions/" + definition} }
func anyOf(forms ...schema) schema { return schema{"anyOf": forms} }
func named(each schema) schema     { return schema{"type": "object", "additionalProperties": each} }
func matching(pattern string) schema {
	return schema{"type": "string", "pattern": "^(" + pattern + ")$"}
}

// quantity allows text with a unit, and 0, which needs none.
func quantity(pattern string) schema { return anyOf(matching("0|"+pattern), schema{"const": 0}) }
