// Package secret keeps passwords and tokens out of what loadbot writes.
//
// A run has one Set, which learns each secret as it enters: from the profile,
// the data, a variable or a reply. Text from outside goes through its Mask.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Masked stands in the place of a secret.
const Masked = "***"

var (
	// secretWord lets a word be run together with the one before, as in authtoken. A monkey is no key.
	secretWord = regexp.MustCompile(`(passwords?|passwd|passphrase|secrets?|credentials?|token|ticket|cookies?|authorization|bearer)$|^pwd$|^(api|access|auth|app|license|master|private|secret|session)?key$`)
	// word finds those of api_key, X-API-Key, apiKey and APIKey.
	word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	hump = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

// IsName reports whether a key, a header or a variable is named like a secret.
func IsName(name string) bool {
	if !mayBeName(name) {
		return false
	}
	words := word.FindAllString(hump.ReplaceAllString(name, "$1 $2"), -1)
	return slices.ContainsFunc(words, func(w string) bool { return secretWord.MatchString(strings.ToLower(w)) })
}

// stems are what every such name holds.
var stems = []string{"passw", "passphrase", "pwd", "secret", "credential", "token", "ticket", "cookie", "authorization", "bearer", "key"}

// mayBeName is much quicker than a regular expression, and rules out most text.
func mayBeName(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

// Where a name and the next word may be prose, as in "token: expired", only a word with a digit is taken for a value.
const withDigit = `([^\s"'\\,;{}\[\]()]*\d[^\s"'\\,;{}\[\]()]*)`

var (
	name = `([\w-]*(?i:` + strings.Join(stems, "|") + `)[\w-]*)`
	// In each pair, the first group is a name and the second its value.
	pair = regexp.MustCompile(strings.Join([]string{
		name + `=([^&;"'\s]+)`,                                            // a query, a form, a cookie or a flag
		name + `="([^"]+)`,                                                // the same in quotes
		name + `='([^']+)`,                                                //
		name + `(?:"\s*:\s*|: +)"((?:[^"\\]|\\.)+)`,                       // JSON or GraphQL
		name + `'?: +'([^']+)`,                                            // Python or JavaScript
		name + `: +(?i:bearer|basic) +([^"'\s]+)`,                         // a header
		`((?i:cookie)): +([\w.-]+=[^"'\r\n]+)`,                            //
		`((?i:bearer)) +` + withDigit,                                     //
		name + `(?:"\s*:\s*|: +)` + withDigit,                             // YAML, or a number in JSON
		name + `"\s*:\s*(\[[^\[\]]+\]|\{\s*"[^{}]+\})`,                    // a flat list or block in JSON
		`<` + name + `>([^<]+)`,                                           // XML
		`(?:^|\s)(?:\+set[asu]? +|[-+])` + name + ` +([^-+"'\s][^"'\s]*)`, // a flag and the word after it
		`://[^/:@\s]*(:)([^/@\s]+)@`,                                      // a URL
	}, "|"))
	// command is one of several that semicolons part.
	command = regexp.MustCompile(`("[^"]*"|[^;])+`)
	// setting is an argument that is a console's command, a header, or a flag of Windows.
	setting = regexp.MustCompile(`^ *(?:\+?set[asu]? +)?` + name + `(?: +"([^"]+)"|:? +([^-+"'\s]\S*) *$)|^[-/]+` + name + `:(.+)`)
)

// ReplaceNamed rewrites each value within text that is named like a secret.
func ReplaceNamed(text string, replace func(name, value string) string) string {
	if !mayBeName(text) && (!strings.Contains(text, "@") || !strings.Contains(text, "://")) {
		return text
	}
	return replacePairs(pair, text, replace)
}

// ReplaceInArgument is ReplaceNamed for a word of a command, which is no prose: "rcon_password abc" names a value there.
func ReplaceInArgument(word string, replace func(name, value string) string) string {
	word = command.ReplaceAllStringFunc(word, func(one string) string { return replacePairs(setting, one, replace) })
	return ReplaceNamed(word, replace)
}

func replacePairs(pair *regexp.Regexp, text string, replace func(name, value string) string) string {
	var replaced strings.Builder
	done := 0
	for _, match := range pair.FindAllStringSubmatchIndex(text, -1) {
		at := slices.DeleteFunc(match[2:], func(i int) bool { return i < 0 })
		if name := strings.Replace(text[at[0]:at[1]], ":", "password", 1); IsName(name) {
			replaced.WriteString(text[done:at[2]] + replace(name, text[at[2]:at[3]]))
			done = at[3]
		}
	}
	return replaced.String() + text[done:]
}

// MaskNamed hides each value within text that is named like a secret.
func MaskNamed(text string) string {
	return ReplaceNamed(text, func(_, value string) string {
		if PartsOf(value) == nil {
			return value
		}
		return Masked
	})
}

var (
	// harmless matches a setting that has a secret's name by chance, as key_rate does, and a shell's variable.
	harmless = regexp.MustCompile(`^(?i:true|false|null|\d{1,3}(\.\d+)?|[\d.]+ ?(ms|s|m|h|%|Hz|ticks?)|\$[A-Z_]+|\$\d|\$\{\w+\})$`)
	// frame matches what stands around a secret: a placeholder, a scheme, or a cookie's name.
	frame = regexp.MustCompile(`\{[a-z_]+(\.[^{}"\n]+)?\}|^(?i:bearer|basic|token) +|(^|; *)[\w.-]+=`)
)

// PartsOf gives what must stay hidden of a value under a secret's name. That is
// nothing for "Bearer {saved.token}", and abc and the whole for "sid=abc; bot={bot}".
func PartsOf(value string) (parts []string) {
	if value == "" || harmless.MatchString(value) {
		return nil
	}
	for _, part := range frame.Split(value, -1) {
		if strings.Trim(part, " ;:") != "" && part != value {
			parts = append(parts, part)
		}
	}
	if parts != nil || !strings.Contains(value, "{") || !frame.MatchString(value) {
		parts = append(parts, value)
	}
	return parts
}
