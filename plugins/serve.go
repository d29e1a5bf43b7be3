package plugins

import "github.com/loadbot-project/loadbot/internal/behaviour/protocol"

// Serve offers behaviours to the loadbot that started this program, and
// returns when the run is over. Run by hand, it says how to use the program
// and exits. What a plugin prints is its log, which --verbose shows.
func Serve(definitions ...Definition) { protocol.Serve(definitions) }
