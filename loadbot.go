// Package loadbot is a load tester for action-game servers, whose bots are
// whole clients with prediction, replay and time dilation.
//
// A program that tests its own game passes its driver to [Main], and gets the
// whole command line:
//
//	func main() { loadbot.Main(mygame.Driver{}) }
package loadbot

import (
	"os"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

// Main runs the process's command line and exits. A profile's driver key may
// name one of the extra drivers, or one that ships with loadbot.
func Main(extra ...driver.Driver) {
	os.Exit(cli.Main(append(drivers.Shipped(), extra...)))
}
