// Package drivers lets a test's profile name the drivers that ship with loadbot,
// such as arena and exec. Import it for that effect alone:
//
//	import _ "github.com/loadbot-project/loadbot/loadbottest/drivers"
package drivers

import (
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/loadbottest/internal/linked"
)

func init() { linked.Drivers = drivers.Shipped() }
