//go:build long

package teeworlds_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// A server is a real game server, on loopback and unknown to the master servers.
type server struct {
	t                *testing.T
	address, logFile string
}

func startTeeworlds(t *testing.T, settings ...string) *server {
	t.Helper()
	program := testenv.Program(t, "teeworlds-server", "/usr/games/teeworlds-server")
	return start(t, program, append([]string{"sv_map dm1", "sv_player_slots 16", "sv_scorelimit 0"}, settings...))
}

func startDDNet(t *testing.T, settings ...string) *server {
	t.Helper()
	program := testenv.Program(t, "DDNet-Server", "/usr/games/DDNet-Server")
	return start(t, program, append([]string{"sv_map Tutorial", "sv_ipv4only 1", "sv_connlimit_time 0"}, settings...))
}

func start(t *testing.T, program string, settings []string) *server {
	t.Helper()
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	socket.Close()
	home := t.TempDir()
	s := &server{t: t, address: socket.LocalAddr().String(), logFile: filepath.Join(home, "output")}
	log, err := os.Create(s.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	cmd := exec.Command(program, "sv_register 0", "bindaddr 127.0.0.1", fmt.Sprint("sv_port ", socket.LocalAddr().(*net.UDPAddr).Port),
		"sv_max_clients 64", "sv_max_clients_per_ip 64")
	cmd.Args = append(cmd.Args, settings...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = home, []string{"HOME=" + home}, log, log
	process, err := child.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	s.await(`server name is`, 1)
	return s
}

func (s *server) log() string {
	log, err := os.ReadFile(s.logFile)
	if err != nil {
		s.t.Error(err)
	}
	return string(log)
}

// watch reports whether the log comes to match a pattern so many times.
func (s *server) watch(pattern string, times int) bool {
	wanted := regexp.MustCompile(pattern)
	for giveUp := time.Now().Add(15 * time.Second); time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if len(wanted.FindAllString(s.log(), times)) == times {
			return true
		}
	}
	return false
}

// await ends the test unless watch succeeds, and returns all the matches.
func (s *server) await(pattern string, times int) [][]string {
	s.t.Helper()
	if !s.watch(pattern, times) {
		s.t.Fatalf("the log does not match %s %d times:\n%s", pattern, times, s.log())
	}
	return regexp.MustCompile(pattern).FindAllStringSubmatch(s.log(), -1)
}

// startWithConsole starts a Teeworlds server that takes commands.
func startWithConsole(t *testing.T) (s *server, command func(string)) {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	s = startTeeworlds(t, "ec_bindaddr 127.0.0.1", "ec_password test", fmt.Sprint("ec_port ", listener.Addr().(*net.TCPAddr).Port))
	s.await(`econ.*bound to`, 1)
	console, err := net.Dial("tcp4", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { console.Close() })
	command = func(line string) {
		if _, err := fmt.Fprintln(console, line); err != nil {
			t.Error(err)
		}
	}
	command("test")
	s.await(`authed`, 1)
	return s, command
}
