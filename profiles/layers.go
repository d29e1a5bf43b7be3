package profiles

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/viper"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	variablePrefix = "LOADBOT_"
	optionsPrefix  = variablePrefix + "OPTIONS_"
)

// layer puts variables and then overrides over the source's tree.
//
// Viper decides which layer wins each key that all profiles have. It is given
// whole Values under flat keys, so it has nothing to convert, split or fold.
// Keys that users name, such as a group's, would lose their case and their
// dots in it. They are set afterwards, so the narrower of two keys wins.
func (s source) layer(environment bool, overrides []Override, found *problems) source {
	keys := Keys()
	layers := viper.NewWithOptions(viper.KeyDelimiter("\x00"))
	file := make(map[string]any)
	for _, key := range keys {
		if v := s.tree.at(key); v != nil {
			file[key] = v
		}
		if environment {
			layers.MustBindEnv(append([]string{key}, variablesOf(key)...)...)
		}
	}
	_ = layers.MergeConfigMap(file) // never fails

	if environment {
		overrides = slices.Concat(optionVariables(), overrides)
	}
	var narrower []assignment
	for _, o := range overrides {
		for _, a := range o.assignments(found) {
			if key, ok := units.Match(a.key, keys); ok {
				layers.Set(key, a.value)
			} else {
				narrower = append(narrower, a)
			}
		}
	}

	for _, key := range keys {
		switch winner := layers.Get(key).(type) {
		case string:
			name := variablesOf(key)[slices.IndexFunc(variablesOf(key), func(name string) bool { return os.Getenv(name) != "" })]
			for _, a := range (Override{key + "=" + winner, name + "=" + winner}).assignments(found) {
				s.apply(a, found)
			}
		case *Value:
			if winner != file[key] {
				s.apply(assignment{key, winner}, found)
			}
		}
	}
	for _, a := range narrower {
		s.apply(a, found)
	}
	return s
}

func (v *Value) fromVariable() bool {
	return v.overrides && strings.HasPrefix(v.Pos.Source, variablePrefix)
}

// variablesOf names the variable of a dotted key, in each spelling.
func variablesOf(key string) []string {
	name := variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
	return slices.Compact([]string{name, strings.Replace(name, "BEHAVIOUR", "BEHAVIOR", 1)})
}

// optionVariables finds the LOADBOT_OPTIONS_KEY variables. Their values stay
// out of messages, as one may be a password.
func optionVariables() []Override {
	var overrides []Override
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(name, optionsPrefix); ok && value != "" {
			if secretName.MatchString(key) && utf8.ValidString(value) {
				value = strconv.QuoteToASCII(value) // it is text, whatever it begins with
			}
			overrides = append(overrides, Override{"options." + strings.ToLower(key) + "=" + value, name})
		}
	}
	return overrides
}

// misspeltVariables warns of each variable that is close to a key's. It cannot
// refuse the unknown: exec clients and plugins are given LOADBOT_* variables,
// and Kubernetes makes some for any Service whose name begins with "loadbot".
func misspeltVariables() []string {
	var known []string
	for _, key := range Keys() {
		for _, name := range variablesOf(key) {
			known = append(known, strings.TrimPrefix(name, variablePrefix))
		}
	}
	var warnings []string
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		key, ours := strings.CutPrefix(name, variablePrefix)
		if !ours || value == "" || slices.Contains(known, key) || isForOthers(key) {
			continue
		}
		if nearest, ok := units.Nearest(key, known); ok {
			warnings = append(warnings, fmt.Sprintf("%s is not a setting and is ignored: did you mean %s%s?", units.Printable(name), variablePrefix, nearest))
		}
	}
	return warnings
}

// isForOthers reports whether LOADBOT_key is known to be meant for something
// other than a setting.
func isForOthers(key string) bool {
	others := []string{"BOT", "ADDRESS", "PLUGIN", "OPTIONS", "PORT", "SERVICE", "TEST", "VAR"}
	return slices.ContainsFunc(strings.Split(key, "_"), func(word string) bool { return slices.Contains(others, word) })
}
