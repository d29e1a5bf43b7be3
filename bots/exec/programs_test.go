package exec

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/term"
)

// The test binary stands in for a studio's programs. Its arguments are a
// script: acts that it performs in order.
const actFlag = "-act"

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != actFlag {
		goleak.VerifyTestMain(m)
	}
	for _, act := range os.Args[2:] {
		name, argument, _ := strings.Cut(act, " ")
		if err := acts[name](argument); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// script returns the setting that makes an option's program perform these acts.
func script(option string, acts ...string) string {
	self, _ := os.Executable()
	var words []string
	for _, word := range slices.Concat([]string{self, actFlag}, acts) {
		words = append(words, fmt.Sprintf("%q", word))
	}
	return "options." + option + "=[" + strings.Join(words, ", ") + "]"
}

var ballast []byte

// lifetime ends a program that the driver has failed to.
const lifetime = 30 * time.Second

//nolint:unparam // the acts share one signature, and some cannot fail
var acts = map[string]func(argument string) error{
	"say":        func(text string) error { _, err := fmt.Println(text); return err },
	"warn":       func(text string) error { _, err := fmt.Fprintln(os.Stderr, text); return err },
	"exit":       func(string) error { os.Exit(3); return nil },
	"wait":       func(string) error { time.Sleep(lifetime); return nil },
	"sleep":      func(text string) error { return after(text, func() {}) },
	"exit-after": func(text string) error { go after(text, func() { os.Exit(3) }); return nil }, //nolint:errcheck // the test would fail
	"serve":      func(address string) error { return serve(address, func(net.PacketConn, net.Addr) {}) },
	// greet serves, and reports a sample for each new peer.
	"greet": func(address string) error {
		return serve(address, func(_ net.PacketConn, peer net.Addr) {
			fmt.Printf(`{"metric": "resyncs", "value": 1, "peer": "%s"}`+"\n", peer)
		})
	},
	// chatter serves, and keeps sending to each peer.
	"chatter": func(address string) error {
		return serve(address, func(socket net.PacketConn, peer net.Addr) {
			go every(20*time.Millisecond, func() error { _, err := socket.WriteTo([]byte("state"), peer); return err })
		})
	},
	"join":    func(string) error { _, err := join(os.Getenv("LOADBOT_ADDRESS"), os.Getenv("LOADBOT_BOT")); return err },
	"join-at": func(address string) error { _, err := join(address, os.Getenv("LOADBOT_BOT")); return err },
	// hold plays the bots that it is told of.
	"hold": func(string) error {
		sockets := map[int]net.Conn{}
		for orders := json.NewDecoder(os.Stdin); ; {
			var order struct {
				Start, Stop *int
				Address     string
			}
			err := orders.Decode(&order)
			switch {
			case err != nil:
				return err
			case order.Stop != nil:
				sockets[*order.Stop].Close()
				fmt.Printf(`{"left": %d}`+"\n", *order.Stop)
			default:
				if sockets[*order.Start], err = join(order.Address, fmt.Sprint(*order.Start)); err != nil {
					return err
				}
				fmt.Printf(`{"joined": %d}`+"\n", *order.Start)
			}
		}
	},
	// if-terminal says the text and TERM, unless a C program would hold them back.
	"if-terminal": func(text string) (err error) {
		if term.IsTerminal(int(os.Stdout.Fd())) && !term.IsTerminal(int(os.Stdin.Fd())) {
			_, err = fmt.Println(text, os.Getenv("TERM"))
		}
		return err
	},
	"serve-tcp": serveTCP,
	"ask-tcp":   askTCP,
	"send": func(text string) error {
		socket, err := net.Dial("udp", os.Getenv("LOADBOT_ADDRESS"))
		if err == nil {
			_, err = socket.Write([]byte(text))
		}
		return err
	},
	// write replaces a file with a line.
	"write": func(argument string) error {
		path, line, _ := strings.Cut(argument, " ")
		return os.WriteFile(path, []byte(line+"\n"), 0o600)
	},
	// occupy holds so many megabytes.
	"occupy": func(text string) error {
		megabytes, err := strconv.Atoi(text)
		ballast = bytes.Repeat([]byte{1}, megabytes<<20)
		return err
	},
	// bequeath starts a helper that holds the output open.
	"bequeath": func(string) error {
		helper := exec.Command(os.Args[0], actFlag, "wait")
		helper.Stdout = os.Stdout
		return helper.Start()
	},
	// echo repeats a line of standard input.
	"echo": func(string) error {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Print(line)
		return err
	},
	// sign saves the arguments and environment in a folder, under the process's number.
	"sign": func(dir string) error {
		return os.WriteFile(filepath.Join(dir, fmt.Sprint(os.Getpid())), []byte(strings.Join(append(os.Environ(), os.Args...), "\n")+"\n"), 0o600)
	},
	"ignore-signals": func(string) error { signal.Ignore(syscall.SIGTERM, os.Interrupt); return nil },
	// spawn starts a helper that signs, and waits until it has.
	"spawn": func(dir string) error {
		helper := exec.Command(os.Args[0], actFlag, "ignore-signals", "sign "+dir, "say signed", "wait")
		output, err := helper.StdoutPipe()
		if err == nil {
			err = helper.Start()
		}
		if err == nil {
			_, err = output.Read(make([]byte, 1))
		}
		return err
	},
	// linger waits to be told to end.
	"linger": func(string) error {
		told := make(chan os.Signal, 1)
		signal.Notify(told, syscall.SIGTERM)
		select {
		case <-told:
		case <-time.After(lifetime):
		}
		return nil
	},
}

func after(duration string, do func()) error {
	d, err := time.ParseDuration(duration)
	time.Sleep(d)
	do()
	return err
}

// every repeats until it fails.
func every(period time.Duration, do func() error) {
	for ticks := time.Tick(period); do() == nil; <-ticks { //nolint:revive // the condition does the work
	}
}

// join pings the server from now on, and returns after the first answer.
func join(address, bot string) (net.Conn, error) {
	socket, err := net.Dial("udp", address)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	go every(20*time.Millisecond, func() error { _, err := socket.Write([]byte("ping")); return err })
	_ = socket.SetReadDeadline(began.Add(lifetime))
	_, err = socket.Read(make([]byte, 100))
	fmt.Printf(`{"metric": "rtt", "value": %d, "bot": %s}`+"\n", time.Since(began).Milliseconds(), bot)
	return socket, err
}

func serve(address string, greet func(net.PacketConn, net.Addr)) error {
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	return echo(socket, greet)
}

// echo answers datagrams until one says stop, and greets each new peer.
func echo(socket net.PacketConn, greet func(net.PacketConn, net.Addr)) error {
	_ = socket.SetDeadline(time.Now().Add(lifetime))
	for buffer, known := make([]byte, 100), map[string]bool{}; ; {
		n, from, err := socket.ReadFrom(buffer)
		if err != nil || string(buffer[:n]) == "stop" {
			return err
		}
		if !known[from.String()] {
			known[from.String()] = true
			greet(socket, from)
		}
		_, _ = socket.WriteTo(buffer[:n], from)
	}
}
