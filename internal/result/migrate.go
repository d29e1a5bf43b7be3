package result

import (
	"regexp"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// This file holds all that is needed only for the results that earlier releases stored.

// rolesOf falls back on the catalogue, since the first release stored no roles.
func rolesOf(d *metric.Definition) metric.Roles {
	if id, ok := standardID(d.Name); ok && d.Roles == (metric.Roles{}) && !IsOwn(d) {
		return standard[id].Roles
	}
	return d.Roles
}

var shardFlags = regexp.MustCompile(` --(shard \d+/\d+|start-at[ =]\S+)`)

// withoutShardFlags is for the first release's command, which it stored only as text.
func withoutShardFlags(command string) string { return shardFlags.ReplaceAllString(command, "") }
