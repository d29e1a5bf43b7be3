package exec

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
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

// lifetime ends a program that the driver has failed to.
const lifetime = 30 * time.Second

//nolint:unparam // the acts share one signature, and some cannot fail
var acts = map[string]func(argument string) error{
	"say":  func(text string) error { _, err := fmt.Println(text); return err },
	"warn": func(text string) error { _, err := fmt.Fprintln(os.Stderr, text); return err },
	"exit": func(string) error { os.Exit(3); return nil },
	"wait": func(string) error { time.Sleep(lifetime); return nil },
	"serve": func(address string) error {
		socket, err := net.ListenPacket("udp", address)
		if err != nil {
			return err
		}
		_ = socket.SetDeadline(time.Now().Add(lifetime))
		for buffer := make([]byte, 100); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return err
			}
			if string(buffer[:n]) == "stop" {
				return nil
			}
			_, _ = socket.WriteTo(buffer[:n], from)
		}
	},
	// join pings the server from now on, and returns after the first answer.
	"join": func(string) error {
		socket, err := net.Dial("udp", os.Getenv("LOADBOT_ADDRESS"))
		if err != nil {
			return err
		}
		began := time.Now()
		go func() {
			for range time.Tick(20 * time.Millisecond) {
				_, _ = socket.Write([]byte("ping"))
			}
		}()
		_ = socket.SetReadDeadline(began.Add(lifetime))
		_, err = socket.Read(make([]byte, 100))
		fmt.Printf(`{"metric": "rtt", "value": %d}`+"\n", time.Since(began).Milliseconds())
		return err
	},
	"send": func(text string) error {
		socket, err := net.Dial("udp", os.Getenv("LOADBOT_ADDRESS"))
		if err == nil {
			_, err = socket.Write([]byte(text))
		}
		return err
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
