package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/plugins/builtin"
)

// behaviourTables has the built-in behaviours with their parameters, and the keys of a sequence's steps.
func behaviourTables() map[string]string {
	tables := map[string]string{}
	var sections []string
	for _, b := range builtin.All() {
		params := behaviour.ParamsType(b)
		section := fmt.Sprintf("### %s\n\nThe bot %s.\n", b.Describe().Name, b.Describe().Help)
		if params.NumField() > 0 {
			section += "\n" + keyTable("", reflect.New(params).Interface(), "steps")
		}
		sections = append(sections, section)
		if steps, ok := params.FieldByName("Steps"); ok {
			tables["step keys"] = keyTable("", reflect.New(steps.Type.Elem()).Interface(), "loop", "choose.N.steps")
		}
	}
	tables["behaviours"] = strings.Join(sections, "\n")
	return tables
}
