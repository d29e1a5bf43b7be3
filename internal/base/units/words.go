package units

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

var british = strings.NewReplacer("behavior", "behaviour", "minimize", "minimise", "maximize", "maximise", "fiber", "fibre")

// Fold gives the form in which two spellings of a key or a shipped name are
// equal: lower case, British, and without hyphens, underscores or spaces.
// "Min-Buffer", "minBuffer" and "min_buffer" all give "minbuffer".
func Fold(word string) string {
	return british.Replace(strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, word))
}

// Match finds the known word that folds to the same form as word.
func Match(word string, known []string) (match string, ok bool) {
	folded := Fold(word)
	for _, k := range known {
		if Fold(k) == folded {
			return k, true
		}
	}
	return "", false
}

// Nearest finds the known word that was most likely meant, if any is close.
func Nearest(word string, known []string) (nearest string, ok bool) {
	const longest = 64 // the distance takes quadratic time
	word = Fold(word)
	if word == "" || len(word) > longest {
		return "", false
	}
	allowed := max(1, (utf8.RuneCountInString(word)+1)/3)
	best := allowed + 1
	for _, k := range known {
		folded := Fold(k)
		if len(folded) > 2*longest {
			continue
		}
		distance := levenshtein.ComputeDistance(word, folded)
		if distance == 2 && swapped(word, folded) {
			distance = 1
		}
		if min(len(word), len(folded)) >= 4 && (strings.Contains(folded, word) || strings.Contains(word, folded)) {
			distance = min(distance, allowed)
		}
		if distance < best {
			nearest, best, ok = k, distance, true
		}
	}
	return nearest, ok
}

// swapped reports whether exchanging two neighbours in a gives b.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Suggest gives the remedy for an unknown word, to follow a colon:
// `did you mean "bots"?`, or if nothing is close, `choose from a, b or c`.
func Suggest(word string, known []string) string {
	const most = 24
	if nearest, ok := Nearest(word, known); ok {
		return "did you mean " + Quote(nearest) + "?"
	}
	if len(known) == 0 {
		return "there are none to choose from"
	}
	if len(known) > most {
		return "choose from " + Printable(strings.Join(known[:most], ", ")) + " and " + strconv.Itoa(len(known)-most) + " more"
	}
	return "choose from " + Printable(Or(known))
}

// Or joins words as "a, b or c".
func Or(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// Quote makes a user's text fit for a message: quoted, escaped and short.
func Quote(text string) string {
	const longest = 60
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) > longest {
		text = string([]rune(text)[:longest]) + "…"
	}
	return strconv.Quote(text)
}

// Printable escapes whatever in text could steer a terminal, line ends too.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		// Persian words and some emoji need the joiners.
		if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
