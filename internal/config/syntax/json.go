package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// jsonExtras matches strings, so as to step over them, and what editors allow
// in JSON beyond the standard: comments, and a comma after the last item.
var (
	jsonComments = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"?|//.*|(?s:/\*.*?(?:\*/|\z))`)
	jsonCommas   = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"?|,\s*[\]}]`)
)

// standardJSON blanks comments and trailing commas, keeping every offset.
func standardJSON(text []byte) []byte {
	text = jsonComments.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' || match[1] == '*' && !bytes.HasSuffix(match, []byte("*/")) {
			return match
		}
		return bytes.Repeat([]byte(" "), len(match))
	})
	return jsonCommas.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return append([]byte(" "), match[1:]...)
	})
}

func (d *document) parseJSON() (*config.Value, error) {
	text := standardJSON(d.text)
	// Only Unmarshal tells where a fault is; only a Decoder tells where keys are.
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		pos := d.atOffset(max(0, int(fault.Offset)-1))
		if strings.Contains(fault.Error(), "max depth") {
			return nil, tooDeep(pos)
		}
		return nil, config.FaultAt(pos, "%w JSON: %s%s", errNotValid, units.Printable(fault.Error()), jsonRemedy(fault.Error()))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return d.jsonValue(decoder, 0)
}

func jsonRemedy(fault string) string {
	switch {
	case strings.Contains(fault, "top-level"):
		return ": a profile is one object"
	case strings.Contains(fault, "unexpected end"):
		return ": a bracket or quote is not closed"
	case strings.Contains(fault, "escape"):
		return `: write each \ as \\`
	case strings.Contains(fault, `'"' after`):
		return ": is a comma or colon missing?"
	default:
		return `: keys, and values with a unit, go in straight double quotes, as in "duration": "30s"`
	}
}

func (d *document) jsonValue(decoder *json.Decoder, depth int) (*config.Value, error) {
	token, err := decoder.Token()
	pos := d.atOffset(int(decoder.InputOffset()) - 1)
	if err != nil {
		return nil, config.FaultAt(pos, "%w JSON: %v", errNotValid, err)
	}
	switch token := token.(type) {
	case nil:
		return &config.Value{Pos: pos}, nil
	case string:
		return &config.Value{Kind: config.Scalar, Text: token, Pos: pos, Quoted: true}, nil
	case json.Delim:
		if depth >= MaxDepth {
			return nil, tooDeep(pos)
		}
		v := &config.Value{Kind: config.List, Pos: pos}
		if token == '{' {
			v.Kind = config.Map
		}
		return v, d.jsonItems(decoder, v, depth)
	default:
		return &config.Value{Kind: config.Scalar, Text: fmt.Sprint(token), Pos: pos}, nil
	}
}

func (d *document) jsonItems(decoder *json.Decoder, v *config.Value, depth int) error {
	for decoder.More() {
		item, err := d.jsonValue(decoder, depth+1)
		if err != nil {
			return err
		}
		if v.Kind == config.Map {
			key := item
			if item, err = d.jsonValue(decoder, depth+1); err != nil {
				return err
			}
			item.Key, item.Pos = key.Text, key.Pos
		}
		v.Items = append(v.Items, item)
	}
	if v.Kind == config.Map {
		d.dropRepeats(v)
	}
	_, err := decoder.Token()
	return err
}
