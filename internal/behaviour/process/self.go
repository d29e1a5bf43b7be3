package process

import (
	"os"

	"github.com/loadbot-project/loadbot/internal/behaviour/protocol"
	"github.com/loadbot-project/loadbot/plugins/builtin"
)

// selfCommand is the hidden command by which this program serves the built-ins.
const selfCommand = "serve-behaviours"

// The command is taken before main, because main may be anybody's: a user's
// own loadbot, or a test binary.
func init() {
	if len(os.Args) == 2 && os.Args[1] == selfCommand && protocol.StartedAsPlugin() {
		protocol.Serve(builtin.All())
		os.Exit(0)
	}
}
