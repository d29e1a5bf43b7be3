package secret

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

const (
	// A value shorter than shortest cannot be told from other text.
	shortest = 3
	// A value is known by its first so many bytes. So it is found in a line that
	// was cut short, and a soak does not keep every token.
	prefixBytes = 12
	// A value shorter than wordBytes is masked only as a word of its own.
	wordBytes = 8
	// escapesDeep is enough for a URL in JSON in a log line.
	escapesDeep = 3
	cutMark     = "…"
)

// A Set holds the secrets of a run. The zero value is empty, and is safe for
// concurrent use.
type Set struct {
	mu sync.RWMutex
	// lengths has that of the longest value with each prefix.
	lengths map[prefix]int32
	// sizes has a bit for the size of each prefix that begins so.
	sizes map[[shortest]byte]uint16
}

// Add notes values. Each line of one counts too, since programs' output is kept
// by the line, and so does a secret within one, such as the password in a URL.
func (s *Set) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lengths == nil {
		s.lengths, s.sizes = map[prefix]int32{}, map[[shortest]byte]uint16{}
	}
	for _, value := range values {
		s.add(value)
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); line != value {
				s.add(line)
			}
		}
		if strings.ContainsAny(value, "=:<") {
			ReplaceNamed(value, s.addNamed)
		}
	}
}

func (s *Set) addNamed(_, value string) string {
	for _, part := range PartsOf(value) {
		s.add(part)
	}
	return value
}

// IsEmpty reports whether the set knows no value yet.
func (s *Set) IsEmpty() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.lengths) == 0
}

func (s *Set) add(value string) {
	if len(value) < shortest {
		return
	}
	for _, form := range spellings(value) {
		if head := plain(form[:min(len(form), prefixBytes)]).text; len(head) >= shortest {
			s.lengths[prefixOf(head)] = max(s.lengths[prefixOf(head)], int32(len(form)))
			s.sizes[startOf(head)] |= 1 << len(head)
		}
	}
}

// A prefix is padded with zeros.
type prefix [prefixBytes]byte

func prefixOf(text string) (p prefix) {
	copy(p[:], text)
	return p
}

func startOf(text string) [shortest]byte { return [shortest]byte{text[0], text[1], text[2]} }

// Mask hides the secrets in a text from outside, and any value there that is named like one.
func (s *Set) Mask(text string) string {
	return MaskNamed(s.replace(text, func(string) bool { return true }))
}

// A span is a part of a text.
type span struct{ from, until int }

// replace masks each secret in text that it is told to hide.
func (s *Set) replace(text string, hide func(found string) bool) string {
	spans := slices.DeleteFunc(s.find(text), func(at span) bool { return !hide(text[at.from:at.until]) })
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := 0
	for _, at := range spans {
		if at.from >= done {
			masked.WriteString(text[done:at.from] + Masked)
		}
		done = max(done, at.until)
	}
	return strings.ToValidUTF8(masked.String()+text[done:], "")
}

func (s *Set) find(text string) (spans []span) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.lengths) == 0 {
		return nil
	}
	v := plain(text)
	for range escapesDeep + 1 {
		for i := range len(v.text) - shortest + 1 {
			if n := s.lengthAt(v.text, i); n > 0 {
				spans = append(spans, span{v.offset(i), v.offset(endOfLine(v.text, i, n))})
			}
		}
		deeper := unescape(v)
		if deeper.text == v.text {
			break
		}
		v = deeper
	}
	return spans
}

// endOfLine ends a value of n bytes at text[i] with its line, as it may have been cut short.
func endOfLine(text string, i, n int) int {
	value, _, _ := strings.Cut(text[i:min(i+n, len(text))], "\n")
	return i + len(value)
}

// lengthAt gives the length of the value that begins at text[i], or 0.
func (s *Set) lengthAt(text string, i int) int {
	for sizes := s.sizes[startOf(text[i:])]; sizes != 0; {
		n := bits.Len16(sizes) - 1
		sizes &^= 1 << n
		// Where loadbot has cut a text short, less than the prefix may be left.
		if cut := strings.Index(text[i:min(i+n+len(cutMark)-1, len(text))], cutMark); cut >= shortest {
			return cut
		}
		if i+n > len(text) {
			continue
		}
		if length := int(s.lengths[prefixOf(text[i:i+n])]); length >= wordBytes || length > 0 && !inWord(text, i-1) && !inWord(text, i+n) {
			return length
		}
	}
	return 0
}

func inWord(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
