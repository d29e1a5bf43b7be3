package exec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxFalseStarts bounds the work on a line that is full of braces.
const maxFalseStarts = 8

var (
	// recordKey finds the lines that were meant as samples or views, even with the wrong quotes.
	recordKey = regexp.MustCompile(`["'](metric|view)\\?["']\s*:`)
	// metricName reads the name that follows a recordKey, in a line that is not JSON.
	metricName = regexp.MustCompile(`^["']metric\\?["']\s*:\s*\\?["']?(\w+)`)
	noticeKey  = regexp.MustCompile(`"(connect|joined|left|track)"\s*:`)
)

// A record is a JSON object in a program's output. Other keys are allowed, and
// most of these may hold anything, since loggers add their own.
type record struct {
	Metric *string         `json:"metric"`
	Value  json.RawMessage `json:"value"`
	Values json.RawMessage `json:"values"`
	Cause  string          `json:"cause"`
	View   json.RawMessage `json:"view"`

	Connect word  `json:"connect"`
	Joined  word  `json:"joined"`
	Left    word  `json:"left"`
	Track   track `json:"track"`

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

func (r record) isNotice() bool {
	return r.Connect != "" || r.Joined != "" || r.Left != "" || r.Track.Position != nil
}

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
		return batch{metric: c.speltLike(*r.Metric)}, &rejection{causeUndeclared,
			fmt.Sprintf("%s is under neither options.metrics nor options.custom_metrics", units.Quote(*r.Metric))}
	}
	values, ok := r.numbers()
	if !ok {
		return batch{metric: m}, &rejection{causeBadValue, `it needs a "value" that is a number, without quotes, or a list of such "values"`}
	}
	return m.newBatch(values, r.Cause, owner{string(r.Bot), string(r.Peer)})
}

// meantBy finds the metric of a malformed sample, which text has from its key on. It is nil for one that is not declared.
func (c *catalogue) meantBy(text []byte) *declared {
	if found := metricName.FindSubmatch(text); found != nil {
		return c.speltLike(string(found[1]))
	}
	return anyMetric
}

// speltLike finds a metric whatever the case of its name, or returns nil.
func (c *catalogue) speltLike(word string) *declared {
	name, _ := units.Match(word, slices.Sorted(maps.Keys(c.byName)))
	return cmp.Or(c.byName[word], c.byName[name], wireNamesakes[word])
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
