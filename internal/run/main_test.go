package run

import (
	"flag"
	"testing"

	"go.uber.org/goleak"

	_ "github.com/loadbot-project/loadbot/internal/behaviour/process" // lets behaviours run in other processes
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestMain(m *testing.M) {
	// Tests on the real clock mostly sleep, so they need not wait for a core each.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	testenv.SeedProperties(60)
	goleak.VerifyTestMain(m)
}
