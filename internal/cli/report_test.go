package cli

import (
	"context"
	"io"
	"testing"
)

func TestCtrlCEndsAReportThatWaitsForItsInput(t *testing.T) {
	in, feed := io.Pipe()
	defer feed.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = feed.Write([]byte("a log line\n"))
		cancel()
	}()
	if code := Run(ctx, []string{"report", "-"}, Streams{In: in}, nil); code != exitInterrupt {
		t.Errorf("the exit code is %d, want %d", code, exitInterrupt)
	}
}
