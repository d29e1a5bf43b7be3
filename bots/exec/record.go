package exec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxFalseStarts bounds the work on a line that is full of braces.
const maxFalseStarts = 8

var (
	// recordKey finds the lines that were meant as samples or views, even with the wrong quotes.
	recordKey = regexp.MustCompile(`["'](metric|view)\\?["']\s*:`)
	noticeKey = regexp.MustCompile(`"(connect|joined|left)"\s*:`)
)

// A record is a JSON object in a program's output. Other keys are allowed, and
// most of these may hold anything, since loggers add their own.
type record struct {
	Metric *string         `json:"metric"`
	Value  json.RawMessage `json:"value"`
	Values json.RawMessage `json:"values"`
	Cause  string          `json:"cause"`
	View   json.RawMessage `json:"view"`

	Connect word `json:"connect"`
	Joined  word `json:"joined"`
	Left    word `json:"left"`

	Bot  word `json:"bot"`
	Peer word `json:"peer"`
}

// A word is a JSON string or number as text. Any other value leaves it empty.
type word string

func (w *word) UnmarshalJSON(text []byte) error {
	switch first := text[0]; {
	case first == '"':
		return json.Unmarshal(text, (*string)(w))
	case first == '-' || '0' <= first && first <= '9':
		*w = word(text)
	}
	return nil
}

func (r record) isReport() bool { return r.Metric != nil || r.View != nil }

func (r record) isNotice() bool { return r.Connect != "" || r.Joined != "" || r.Left != "" }

// cutRecord finds the wanted object that holds the key at the given index.
func cutRecord(text []byte, key int, wanted func(record) bool) (r record, rest []byte, ok bool) {
	start := key
	for range maxFalseStarts {
		if start = bytes.LastIndexByte(text[:start], '{'); start < 0 {
			break
		}
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		r = record{}
		if decoder.Decode(&r) != nil {
			continue
		}
		if end := start + int(decoder.InputOffset()); end > key && wanted(r) {
			return r, text[end:], true
		}
	}
	return record{}, nil, false
}

func (r record) batch(c *catalogue) (batch, *rejection) {
	m := c.byName[*r.Metric]
	if m == nil {
		return batch{}, &rejection{causeUndeclared,
			fmt.Sprintf("%s is under neither options.metrics nor options.custom_metrics", units.Quote(*r.Metric))}
	}
	values, ok := r.numbers()
	if !ok {
		return batch{}, &rejection{causeBadValue, `it needs a "value" that is a number, without quotes, or a list of such "values"`}
	}
	return m.newBatch(values, r.Cause, owner{string(r.Bot), string(r.Peer)})
}

func (r record) numbers() (values []float64, ok bool) {
	list := r.Values
	if r.Value != nil {
		list = slices.Concat([]byte("["), r.Value, []byte("]"))
	}
	// Unmarshal would take null for 0.
	ok = !bytes.Contains(list, []byte("null")) && json.Unmarshal(list, &values) == nil
	return values, ok
}
