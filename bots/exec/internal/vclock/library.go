//go:build linux

package vclock

import (
	"embed"
	"fmt"
	"os"
	"runtime"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
)

//go:embed preload/*.c preload/*.h
var source embed.FS

var library = preload.Library("vclock", source)

// Available tells why this machine cannot run programs on the virtual clock.
// On first use it compiles the library.
func Available() error {
	if _, known := machines[runtime.GOARCH]; !known {
		return fmt.Errorf("it works on amd64 and arm64, and this is %s", runtime.GOARCH)
	}
	if _, err := os.ReadFile("/proc/thread-self/children"); err != nil {
		return fmt.Errorf("it must see what programs do, and this system's /proc does not tell: %w", err)
	}
	_, err := library()
	return err
}
