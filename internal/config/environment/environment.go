// Package environment lays variables under flags. It stands apart so that only
// the command links viper.
package environment

import "github.com/spf13/viper"

// Values gives the text of each key that one of its variables sets, and no flag does.
func Values(variables map[string][]string, flagged []string) map[string]string {
	// Keys stay flat and values stay text, so viper has nothing to convert or split.
	layers := viper.NewWithOptions(viper.KeyDelimiter("\x00"))
	for _, key := range flagged {
		layers.Set(key, true)
	}
	values := make(map[string]string)
	for key, names := range variables {
		layers.MustBindEnv(append([]string{key}, names...)...)
		if text, isVariable := layers.Get(key).(string); isVariable {
			values[key] = text
		}
	}
	return values
}
