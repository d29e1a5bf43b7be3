//go:build unix

package pluginhost_test

import (
	"os"
	"testing"

	"github.com/loadbot-project/loadbot/internal/pluginhost"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && pluginhost.Roles[os.Args[1]] != nil {
		pluginhost.Roles[os.Args[1]]()
		return
	}
	m.Run()
}
