// Package placeholder finds and fills {bot}, {data.COLUMN}, {saved.NAME} and
// {env.NAME} in the text of a request.
package placeholder

import (
	"regexp"
	"strings"
)

// The kinds of placeholder.
const (
	Data  = "data"
	Saved = "saved"
	Env   = "env"
)

// Target is the name under which a step saves the server that its bot is to play on.
const Target = "target"

// A Ref is {KIND} or {KIND.NAME}. Its kind may be a misspelt one.
type Ref struct{ Kind, Name string }

func (r Ref) String() string { return "{" + strings.TrimSuffix(r.Kind+"."+r.Name, ".") + "}" }

// pattern leaves alone the braces of JSON, and any with a space inside them.
var pattern = regexp.MustCompile(`\{[A-Za-z]\w*(\.[^{}"\n]+)?\}`)

func parse(match string) Ref {
	kind, name, _ := strings.Cut(match[1:len(match)-1], ".")
	return Ref{kind, name}
}

// All lists the placeholders in text.
func All(text string) (refs []Ref) {
	for _, match := range pattern.FindAllString(text, -1) {
		refs = append(refs, parse(match))
	}
	return refs
}

// Fill replaces each placeholder with its value, in one pass. Value is also
// given the text so far, by which it can tell how to escape.
func Fill(text string, value func(ref Ref, before string) string) string {
	var filled strings.Builder
	done := 0
	for _, span := range pattern.FindAllStringIndex(text, -1) {
		filled.WriteString(text[done:span[0]])
		filled.WriteString(value(parse(text[span[0]:span[1]]), filled.String()))
		done = span[1]
	}
	return filled.String() + text[done:]
}
