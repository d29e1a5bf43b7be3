// Package profiles holds the profiles that ship with loadbot.
package profiles

import "embed"

// Files has NAME.yaml for each profile. Each begins with a comment line that sums it up.
//
//go:embed *.yaml
var Files embed.FS
