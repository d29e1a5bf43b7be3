// Package secret keeps passwords and tokens out of what loadbot writes.
package secret

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Masked stands in the place of a secret.
const Masked = "***"

// words ends a name that suggests a secret.
const words = `(?i:password|passwd|secret|token|ticket|authorization|cookie|key)`

var (
	name      = regexp.MustCompile(words + `$`)
	mentioned = regexp.MustCompile(words)
	// named matches a pair in a query or a form, a pair in JSON, and the password in a URL.
	named = regexp.MustCompile(`(\w*` + words + `)=([^&"\s]+)|(\w*` + words + `)"\s*:\s*"((?:[^"\\]|\\.)+)|://[^/:@]*(:)([^/@]+)@`)
)

// IsName reports whether a key or a header is named like a secret.
func IsName(key string) bool { return name.MatchString(key) }

// IsMentioned reports whether text has such a name anywhere, or a URL with a password.
func IsMentioned(text string) bool { return mentioned.MatchString(text) || named.MatchString(text) }

// ReplaceNamed rewrites what is named like a secret in the text of a key: all
// of it, or else values within it.
func ReplaceNamed(key, text string, replace func(name, value string) string) string {
	if IsName(key) && text != "" {
		return replace(key, text)
	}
	return named.ReplaceAllStringFunc(text, func(match string) string {
		at := slices.DeleteFunc(named.FindStringSubmatchIndex(match), func(i int) bool { return i < 0 })
		name := strings.Replace(match[at[2]:at[3]], ":", "password", 1)
		return match[:at[4]] + replace(name, match[at[4]:at[5]]) + match[at[5]:]
	})
}

const (
	// A value shorter than shortest cannot be told from other text.
	shortest = 3
	// A value is known by its first so many bytes. So it is found in a line that
	// was cut short, and a soak does not keep every token.
	prefixBytes = 12
	// A value shorter than wordBytes is masked only as a word of its own.
	wordBytes = 8
)

// A Set holds the values that others' words, such as a program's output, must
// not give away. The zero value is empty, and is safe for concurrent use.
type Set struct {
	mu sync.RWMutex
	// lengths has that of the longest value with each prefix.
	lengths map[string]int
}

// Add notes a value, and the forms that it takes in a URL and in JSON.
func (s *Set) Add(value string) {
	if len(value) < shortest {
		return
	}
	quoted, _ := json.Marshal(value) // a string always encodes
	plainly := strconv.Quote(value)  // most encoders leave & and < alone
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lengths == nil {
		s.lengths = make(map[string]int)
	}
	for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1]), plainly[1 : len(plainly)-1]} {
		prefix := strings.Clone(form[:min(len(form), prefixBytes)])
		s.lengths[prefix] = max(s.lengths[prefix], len(form))
	}
}

// Mask replaces each of the values in text.
func (s *Set) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.lengths) == 0 {
		return text
	}
	var masked strings.Builder
	for i, hiddenUntil := 0, 0; i < len(text); i++ {
		n := s.lengthAt(text, i)
		if n > 0 && i >= hiddenUntil {
			masked.WriteString(Masked)
		}
		if hiddenUntil = max(hiddenUntil, i+n); i >= hiddenUntil {
			masked.WriteByte(text[i])
		}
	}
	return strings.ToValidUTF8(masked.String(), "")
}

// lengthAt gives the length of the value that begins at text[i], or 0.
func (s *Set) lengthAt(text string, i int) int {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && text[at] <= unicode.MaxASCII && (unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for n := min(prefixBytes, len(text)-i); n >= shortest; n-- {
		if length := s.lengths[text[i:i+n]]; length >= wordBytes || length > 0 && !inWord(i-1) && !inWord(i+n) {
			return length
		}
	}
	return 0
}
