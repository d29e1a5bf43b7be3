package profiles

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/viper"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const (
	variablePrefix = "LOADBOT_"
	optionsPrefix  = variablePrefix + "OPTIONS_"
)

// layer puts variables and then overrides over the source's tree.
//
// Viper decides which layer wins each key that has a variable. It is given
// whole Values under flat keys, so it has nothing to convert, split or fold.
// Keys that users name, such as a group's, would lose their case and their
// dots in it. They are set afterwards, so the narrower of two keys wins.
func (s source) layer(environment bool, overrides []Override, found *config.Faults) source {
	layers := viper.NewWithOptions(viper.KeyDelimiter("\x00"))
	keys, file, variables := Keys(), make(map[string]any), make(map[string][]string)
	for _, key := range keys {
		file[key] = s.tree.At(key)
	}
	if environment {
		variables = variablesByKey()
	}
	for key, names := range variables {
		layers.MustBindEnv(append([]string{key}, names...)...)
	}
	_ = layers.MergeConfigMap(file) // never fails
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

	var winners []assignment
	options := slices.DeleteFunc(slices.Sorted(maps.Keys(variables)), func(key string) bool { return slices.Contains(keys, key) })
	for _, key := range append(keys, options...) {
		if text, isVariable := layers.Get(key).(string); isVariable {
			winners = append(winners, variable(variables[key][0], key, text).assignments(found)...)
		} else if v, ok := layers.Get(key).(*config.Value); ok && v != file[key] {
			winners = append(winners, assignment{key, v})
		}
	}
	for _, a := range append(winners, narrower...) {
		s.apply(a, found)
	}
	return s
}

// variable makes the override of a key's variable. An option's value stays out
// of messages, as it may be a password.
func variable(name, key, text string) Override {
	if !strings.HasPrefix(name, optionsPrefix) {
		return Override{key + "=" + text, name + "=" + text}
	}
	if secretName.MatchString(key) && utf8.ValidString(text) {
		text = strconv.QuoteToASCII(text) // it is text, whatever it begins with
	}
	return Override{key + "=" + text, name}
}

func fromVariable(v *config.Value) bool {
	return v.Overrides && strings.HasPrefix(v.Pos.Source, variablePrefix)
}

// variablesByKey names each key's variable, in each spelling. Only the driver
// knows its options, so theirs are found in the environment.
func variablesByKey() map[string][]string {
	variables := make(map[string][]string)
	for _, key := range Keys() {
		name := variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
		variables[key] = []string{name, strings.Replace(name, "BEHAVIOUR", "BEHAVIOR", 1)}
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(name, optionsPrefix); ok {
			variables["options."+strings.ToLower(key)] = []string{name}
		}
	}
	return variables
}

// misspeltVariables warns of each variable that is close to a key's. It cannot
// refuse the unknown: exec clients and plugins are given LOADBOT_* variables,
// and Kubernetes makes some for any Service whose name begins with "loadbot".
func misspeltVariables() []string {
	var known []string
	variables := variablesByKey()
	for _, key := range Keys() {
		for _, name := range variables[key] {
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
	others := []string{"BOT", "ADDRESS", "PLUGIN", "OPTIONS", "PORT", "SERVICE", "TEST", "VAR", "DATA", "SAVED", "SETUP", "PROCESS", "NUMBER"}
	return slices.ContainsFunc(strings.Split(key, "_"), func(word string) bool { return slices.Contains(others, word) })
}
