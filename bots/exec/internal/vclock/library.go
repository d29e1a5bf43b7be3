//go:build linux

package vclock

import (
	"embed"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
)

//go:embed preload/*.c preload/*.h
var source embed.FS

var library = preload.Library("vclock", source)

// Available tells why this machine cannot run programs on the virtual clock.
// On first use it compiles the library.
func Available() error {
	_, err := library()
	return err
}
