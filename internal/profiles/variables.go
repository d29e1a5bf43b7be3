package profiles

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const (
	variablePrefix = "LOADBOT_"
	optionsPrefix  = variablePrefix + "OPTIONS_"
)

// variableOverrides gives those of the variables that are set, unless a flag beats them.
func (request Request) variableOverrides() (overrides []Override) {
	if request.Environment == nil {
		return nil
	}
	var flagged []string
	for _, o := range request.Overrides {
		key, _, _ := strings.Cut(o.Setting, "=")
		flagged = append(flagged, key)
	}
	variables := variablesByKey()
	values := request.Environment(variables, flagged)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		overrides = append(overrides, variable(variables[key][0], key, values[key]))
	}
	return overrides
}

// variable makes the override of a key's variable. An option's value stays out
// of messages, as it may be a password.
func variable(name, key, text string) Override {
	if !strings.HasPrefix(name, optionsPrefix) {
		return Override{key + "=" + text, name + "=" + secret.MaskNamed(text)}
	}
	if secret.IsName(key) && utf8.ValidString(text) {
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
	others := []string{"BOT", "ADDRESS", "PLUGIN", "OPTIONS", "PORT", "SERVICE", "TEST", "VAR", "DATA", "SAVED", "SECRET", "SETUP", "PROCESS", "NUMBER", "LIVE"}
	return slices.ContainsFunc(strings.Split(key, "_"), func(word string) bool { return slices.Contains(others, word) })
}
