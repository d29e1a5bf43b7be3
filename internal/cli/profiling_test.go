package cli

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

// startProfiling acts on the flags for a game with no server of its own.
func startProfiling(t *testing.T, flags string, clock profiles.Clock) (stop func() error, err error) {
	t.Helper()
	a := newApp(nil, Streams{}, nil)
	a.cmd = &cobra.Command{}
	profilingFlags(a.cmd)
	if err := a.cmd.ParseFlags(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	session, err := a.startProfiling(&profiles.Profile{Clock: clock}, false)
	return func() error { return a.stopProfiling(session) }, err
}

func TestProfilingThatCannotStartLeavesEarlierFiles(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("cpu.pprof", []byte("earlier"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		flags, want string
		code        int
	}{
		{"--trace storm.yaml", "name of a file to write", exitBadInput},
		{"--trace --json", "name of a file to write", exitBadInput},
		{"--trace=", "name of a file to write", exitBadInput},
		{"--memprofile ./cpu.pprof", "--cpuprofile writes that file too", exitBadInput},
		{"--memprofile missing/mem.pprof", "--memprofile missing/mem.pprof: cannot write", exitBadInput},
		{"--memprofile .", "cannot write", exitBadInput},
		{"--trace-slow 8", "8ms", exitBadInput},
		{"--trace-slow 8ms", "--clock real", exitBadInput},
		{"--metrics :0 --pprof localhost", "--pprof: ", exitBadInput},
		{"--metrics :0 --pprof " + taken.Addr().String(), "the port is in use", exitError},
	} {
		_, err := startProfiling(t, "--cpuprofile cpu.pprof "+test.flags, profiles.Virtual)
		if code := newApp(nil, Streams{}, nil).finish(t.Context(), err); code != test.code || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: exit %d and %v, want %d and %q", test.flags, code, err, test.code, test.want)
		}
		files, _ := os.ReadDir(".")
		if text, _ := os.ReadFile("cpu.pprof"); string(text) != "earlier" || len(files) != 1 {
			t.Errorf("%s: left the files %v, and %q in the earlier profile", test.flags, files, text)
		}
	}
}

func TestRecordingThatMeetsAFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	t.Chdir(t.TempDir())
	stop, err := startProfiling(t, "--cpuprofile /dev/full --memprofile mem.pprof", profiles.Real)
	if err != nil {
		t.Fatal(err)
	}
	if err := stop(); err == nil || !strings.Contains(err.Error(), "--cpuprofile /dev/full: cannot write") {
		t.Errorf("stop gave %v", err)
	}
	if _, err := os.Stat("mem.pprof"); err != nil {
		t.Errorf("the other recording was not saved: %v", err)
	}
}
