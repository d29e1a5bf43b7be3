package secret

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// Encoders differ in which characters they escape, so escapes are undone in the
// text that is searched. Spellings that change every byte are listed instead.

// spellings lists the forms that a value may have, once escapes are undone.
func spellings(value string) []string {
	forms := []string{value, unescape(plain(value)).text}
	if latin, err := charmap.ISO8859_1.NewEncoder().String(value); err == nil {
		forms = append(forms, latin) // as in Python's '\xfc'
	}
	if len(value) < wordBytes {
		return forms
	}
	forms = append(forms, hex.EncodeToString([]byte(value)))
	// Within a longer text, as in a Basic header, the value may begin at any of three offsets.
	for offset := range 3 {
		whole := value[offset : offset+(len(value)-offset)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)), base64.URLEncoding.EncodeToString([]byte(whole)))
	}
	return forms
}

// A view is a text with some of its escapes undone.
type view struct {
	text string
	// offsets has the place in the original of each byte and of the end, or is nil if they are the same.
	offsets []int
}

// plain takes + for a space, as a form does.
func plain(text string) view { return view{text: strings.ReplaceAll(text, "+", " ")} }

func (v view) offset(i int) int {
	if v.offsets == nil {
		return i
	}
	return v.offsets[i]
}

// escape matches one of a URL, of JSON and most languages' strings, of HTML, or of a shell.
var escape = regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\U[[:xdigit:]]{8}|` +
	`\\x[[:xdigit:]]{2}|\\[0-3][0-7]{2}|\\[bfnrt[:punct:] ]|&#?\w{2,8};|'\\''|'"'"'`)

// unescape undoes one level of escapes.
func unescape(v view) view {
	if !strings.ContainsAny(v.text, `%\&'`) {
		return v
	}
	var text strings.Builder
	var offsets []int
	done := 0
	copyUntil := func(end int) {
		text.WriteString(v.text[done:end])
		for ; done < end; done++ {
			offsets = append(offsets, v.offset(done))
		}
	}
	for _, span := range escape.FindAllStringIndex(v.text, -1) {
		copyUntil(span[0])
		meant := meaning(v.text[span[0]:span[1]])
		text.WriteString(plain(meant).text)
		for range len(meant) {
			offsets = append(offsets, v.offset(span[0]))
		}
		done = span[1]
	}
	copyUntil(len(v.text))
	return view{text.String(), append(offsets, v.offset(len(v.text)))}
}

func meaning(escape string) string {
	switch {
	case escape[0] == '&':
		return html.UnescapeString(escape)
	case escape[0] == '\'':
		return "'"
	case escape[0] == '%':
		escape = `\x` + escape[1:]
	case len(escape) == len(`\ud83d\ude00`):
		high, _ := strconv.ParseUint(escape[2:6], 16, 16)
		low, _ := strconv.ParseUint(escape[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	}
	if meant, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return meant
	}
	return escape[1:]
}
