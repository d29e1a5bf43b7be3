package cost

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// programs are what this binary can be run as. The clients and the server stand in for a studio's, and run until they are signalled.
var programs = map[string]func(){"bare-client": bareClient, "bare-server": bareServer, "flooding-client": floodingClient, "recording-run": recordingRun}

// programsProfile has this binary play so many bots in one process, with more options.
func programsProfile(b *testing.B, bots int, length time.Duration, options string) string {
	b.Helper()
	self, err := os.Executable()
	check(b, err)
	return fmt.Sprintf(`{driver: exec, bots: %d, duration: %v, network: broadband, join: {over: 200ms},
options: {server: [%q, bare-server], ready_when: ready, bots_per_process: %[1]d, metrics: [snapshots], %[4]s}}`,
		bots, length, self, strings.ReplaceAll(options, "SELF", fmt.Sprintf("%q", self)))
}

// BenchmarkRelay gives loadbot's own CPU time for a tick of a program's bot, without and with a sample for each snapshot.
func BenchmarkRelay(b *testing.B) {
	few := *bots / 5 / matchSize * matchSize // the programs need their share of the machine
	for _, samples := range []string{"silent", "reporting"} {
		b.Run(samples, func(b *testing.B) {
			means(b, func() map[string]float64 {
				floor := floorCost(b, bareUDP, few, *length)
				cost := costOf(b, programsProfile(b, few, *length, "command: [SELF, bare-client, "+samples+"]"))
				cost.CPUSeconds -= cost.Programs.CPUSeconds
				return map[string]float64{"floor-µs/bot-tick": floor, "µs/bot-tick": microseconds(cost), "×floor": microseconds(cost) / floor}
			})
		})
	}
}

// BenchmarkFlood gives the growth of loadbot's peak memory when a client floods its output for five times as long.
func BenchmarkFlood(b *testing.B) {
	means(b, func() map[string]float64 {
		const options = "command: [SELF, flooding-client], preset: quake3"
		short, long := costOf(b, programsProfile(b, 2, *length/5, options)), costOf(b, programsProfile(b, 2, *length, options))
		return map[string]float64{"MB": float64(long.MaxRSSBytes) / 1e6, "×memory": float64(long.MaxRSSBytes) / float64(short.MaxRSSBytes)}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// everySlot calls send as the floor does, with the slot's number since the start.
func everySlot(send func(slot int)) {
	for slot, began := 0, time.Now(); ; slot++ {
		time.Sleep(time.Until(began.Add(time.Duration(slot) * tick / slots)))
		send(slot)
	}
}

func bareServer() {
	socket := must(net.ListenPacket("udp", os.Getenv("LOADBOT_ADDRESS"))).(*net.UDPConn)
	_ = socket.SetReadBuffer(4 << 20)
	fmt.Println("ready")
	var mu sync.Mutex
	var peers []netip.AddrPort
	snapshot := make([]byte, snapshotBytes)
	go everySlot(func(slot int) {
		mu.Lock()
		defer mu.Unlock()
		for i := slot % (slots * snapshotEvery); i < len(peers); i += slots * snapshotEvery {
			_, _ = socket.WriteToUDPAddrPort(snapshot, peers[i])
		}
	})
	for buffer, known := make([]byte, inputBytes), map[netip.AddrPort]bool{}; ; {
		if _, from, err := socket.ReadFromUDPAddrPort(buffer); err == nil && !known[from] {
			mu.Lock()
			known[from], peers = true, append(peers, from)
			mu.Unlock()
		}
	}
}

func bareClient() {
	var mu sync.Mutex
	sockets := make([]net.Conn, must(strconv.Atoi(os.Getenv("LOADBOT_BOTS_PER_PROCESS"))))
	input := make([]byte, inputBytes)
	go everySlot(func(slot int) {
		mu.Lock()
		defer mu.Unlock()
		for i := slot % slots; i < len(sockets); i += slots {
			if sockets[i] != nil {
				_, _ = sockets[i].Write(input)
			}
		}
	})
	for orders := json.NewDecoder(os.Stdin); ; {
		var order struct {
			Start, Stop int
			Address     string
		}
		if orders.Decode(&order) != nil {
			return
		}
		if order.Address == "" {
			fmt.Printf("{\"left\": %d}\n", order.Stop)
			continue
		}
		socket := must(net.Dial("udp", order.Address))
		mu.Lock()
		sockets[order.Start] = socket
		mu.Unlock()
		go readSnapshots(socket, order.Start)
	}
}

func readSnapshots(socket net.Conn, bot int) {
	for n, buffer := 0, make([]byte, snapshotBytes); ; n++ {
		if _, err := socket.Read(buffer); err != nil {
			return
		}
		if n == 0 {
			fmt.Printf("{\"joined\": %d}\n", bot)
		}
		if n == 0 || os.Args[len(os.Args)-1] == "reporting" {
			fmt.Printf("{\"metric\": \"snapshots\", \"value\": 1, \"bot\": %d}\n", bot)
		}
	}
}

// floodingClient prints samples, matches, faults, chatter and overlong lines on standard error, as fast as they are read.
func floodingClient() {
	go func() {
		for n, out := 0, bufio.NewWriter(os.Stderr); ; n++ {
			fmt.Fprintf(out, "{\"metric\": \"snapshots\", \"values\": [1, 1, 1], \"bot\": 0, \"cause\": \"c%d\"}\n", n)
			fmt.Fprintf(out, "Prediction miss: %d\n{\"metric\": \"m%[1]d\", \"value\": 1}\nframe %[1]d\n", n%1e6)
			if n%10_000 == 0 {
				fmt.Fprintln(out, strings.Repeat("x", 1<<20))
			}
		}
	}()
	bareClient()
}
