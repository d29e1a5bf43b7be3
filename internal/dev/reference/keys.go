package main

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/bots/script"
	"github.com/loadbot-project/loadbot/bots/teeworlds"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/trial/hunt"
	"github.com/loadbot-project/loadbot/netem"
)

func keyTables() map[string]string {
	return map[string]string{
		"run keys":          keyTable("", profiles.Profile{}, "groups", "server", "setup", "watch"),
		"group keys":        keyTable("", profiles.Group{}, "behaviour", "client"),
		"behaviour keys":    keyTable("behaviour", profiles.Behaviour{}),
		"client keys":       keyTable("client", driver.ClientSettings{}),
		"server keys":       keyTable("server", driver.ServerSettings{}),
		"setup keys":        keyTable("", profiles.Step{}),
		"watch keys":        keyTable("watch", profiles.Watch{}),
		"exec options":      keyTable("", optionsOf(exec.Driver)),
		"script options":    keyTable("", optionsOf(script.Driver), "custom_metrics", "schema"),
		"teeworlds options": keyTable("options", optionsOf(teeworlds.Driver)),
		"event keys":        keyTable("", netem.Event{}),
		"network keys":      networkTable(false),
		"recording keys":    networkTable(true),
		"hunt keys":         huntTable(),
	}
}

var keyHeader = []string{"Key", "Default", "Allowed", "Example", "Meaning"}

// keyTable lists the keys of a struct and of the blocks within it, but for the blocks that have a table elsewhere.
func keyTable(path string, block any, elsewhere ...string) string {
	return table(keyHeader, keyRows(path, reflect.Indirect(reflect.ValueOf(block)), elsewhere))
}

func keyRows(path string, block reflect.Value, elsewhere []string) (rows [][]string) {
	for _, f := range config.Declared(block.Type()).Keys {
		if len(f.Go.Index) > 1 { // It is inlined from a struct that has its own table.
			continue
		}
		key, value := config.Join(path, f.Name), block.FieldByIndex(f.Go.Index)
		rows = append(rows, keyRow(key, f, value))
		if slices.Contains(elsewhere, key) {
			continue
		}
		if kind := value.Kind(); kind == reflect.Map || kind == reflect.Slice {
			value = reflect.Zero(value.Type().Elem())
			if kind == reflect.Map || config.Declared(value.Type()).Name != nil {
				key += ".NAME"
			} else {
				key += ".N"
			}
		}
		rows = append(rows, keyRows(key, value, elsewhere)...)
	}
	return rows
}

func keyRow(key string, f config.Field, preset reflect.Value) []string {
	return []string{code(key), code(defaultOf(f, preset)), allowed(f), code(f.Go.Tag.Get("example")), sentence(f.Help)}
}

// networkTable lists either those of a network's keys that are about its recording, or the rest.
func networkTable(ofRecording bool) string {
	recordingKeys := append([]string{"recording", "offset"}, config.Declared(reflect.TypeFor[recording.Options]()).Names...)
	var rows [][]string
	for _, f := range config.Declared(reflect.TypeFor[networks.Mapping]()).Keys {
		if slices.Contains(recordingKeys, f.Name) == ofRecording {
			rows = append(rows, keyRow(f.Name, f, reflect.Zero(f.Go.Type)))
		}
	}
	return table(keyHeader, rows)
}

func huntTable() string {
	var rows [][]string
	for _, key := range hunt.UsualKeys {
		rows = append(rows, []string{code(key.Name), code(key.Range), sentence(key.Help)})
	}
	return table([]string{"Key", "Default range", "What it does"}, rows)
}

// defaultOf takes the default from the tag, or else from the value that a driver sets before it decodes.
func defaultOf(f config.Field, preset reflect.Value) string {
	switch {
	case f.Default == "[]", f.Default == "{}":
		return ""
	case f.Default != "", preset.IsZero(), preset.Kind() == reflect.Struct:
		return f.Default
	}
	return strings.ReplaceAll(fmt.Sprint(preset), " ", ", ")
}

func allowed(f config.Field) string {
	switch {
	case f.Choices != nil:
		return code(f.Choices...)
	case f.Most > 0:
		return "up to " + units.Number(float64(f.Most))
	case f.Max != "":
		return cmp.Or(f.Min, "0") + " to " + f.Max
	case f.Min != "":
		return f.Min + " or more"
	}
	return ""
}

// optionsOf returns the struct into which a driver decodes its options, with its defaults.
func optionsOf(d driver.Driver) any {
	var spy optionsSpy
	_, _ = d.Prepare(driver.Settings{Options: &spy}) // The spy makes it fail.
	return spy.into
}

type optionsSpy struct{ into any }

func (s *optionsSpy) Decode(into any) error {
	s.into = into
	return errors.ErrUnsupported
}
