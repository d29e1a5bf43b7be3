// Package linked holds what a test has asked for with an import of its own.
package linked

import (
	"fmt"

	"github.com/loadbot-project/loadbot/driver"
)

// Drivers are those that ship. Until their package is imported, each only says so.
var Drivers = []driver.Driver{missing("arena"), missing("teeworlds"), missing("exec"), missing("script")}

type missing string

func (m missing) Name() string { return string(m) }

func (m missing) Prepare(driver.Settings) (driver.Game, error) {
	return nil, fmt.Errorf(`driver %s needs one more import: _ "github.com/loadbot-project/loadbot/loadbottest/drivers"; or give your own as Config.Driver`, m)
}
