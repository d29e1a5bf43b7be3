//go:build long && linux

package faults

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/plugins"
)

// The test binary is also the exec game's client and server, and the plugin.
func TestMain(m *testing.M) {
	programs := map[string]func(planted, string){"client": playClient, "server": playServer, "plugin": playPlugin}
	if len(os.Args) != 4 || programs[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	var p planted
	check(json.Unmarshal([]byte(os.Args[2]), &p))
	time.AfterFunc(time.Minute, func() { os.Exit(0) })
	programs[os.Args[1]](p, os.Args[3])
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// planted is the fault of one program, if it has any.
type planted struct {
	How how
	At  time.Time
}

// suffer comes before each piece of work, and reports whether to leave that undone.
func (p planted) suffer(n int) (skip bool) {
	since := time.Since(p.At)
	switch {
	case p.How == "" || since < 0:
	case p.How == stall:
		time.Sleep(stallFor - since)
	case p.How == silence:
		time.Sleep(time.Minute)
	case p.How == crash:
		os.Exit(7)
	case p.How == partial:
		return n%4 != 0
	}
	return false
}

const frame = 20 * time.Millisecond

// roundTripMs is that of these tests' network. An input's age at the server leaves it out.
const roundTripMs = 20

// A client sends its frame's number. The server answers each frame of its own
// with that frame's number, the inputs that it lacks, and the age of the last.
func playClient(p planted, address string) {
	conn, err := net.Dial("udp", address)
	check(err)
	fmt.Println(`{"metric": "inputs_lost", "value": 0}`)
	fmt.Println(`{"metric": "snapshots_lost", "value": 0}`)
	go io.Copy(io.Discard, os.Stdin) //nolint:errcheck // the plans need only be read
	go func() {
		var last [3]uint32
		var lastAt time.Time
		for {
			var snapshot [3]uint32
			if binary.Read(conn, binary.BigEndian, &snapshot) != nil || snapshot[0] <= last[0] {
				continue
			}
			if p.How != partial {
				p.suffer(0)
			}
			if !lastAt.IsZero() {
				fmt.Printf(`{"metric": "snapshot_gap", "value": %d}`+"\n", time.Since(lastAt).Milliseconds())
				fmt.Printf(`{"metric": "snapshots_lost", "value": %d}`+"\n", snapshot[0]-last[0]-1)
			}
			fmt.Printf(`{"metric": "inputs_lost", "value": %d}`+"\n", snapshot[1]-last[1])
			fmt.Printf(`{"metric": "input_latency", "value": %d}`+"\n", snapshot[2]+roundTripMs)
			last, lastAt = snapshot, time.Now()
		}
	}()
	for n := uint32(1); ; n++ {
		if !p.suffer(int(n)) {
			_ = binary.Write(conn, binary.BigEndian, n) // as lossy as UDP is
		}
		if n%5 == 1 {
			fmt.Println(`{"view": {"self": {"id": 1}}}`)
		}
		time.Sleep(frame)
	}
}

func playServer(p planted, address string) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(address)))
	check(err)
	type player struct {
		newest, got uint32
		heard       time.Time
	}
	var mu sync.Mutex
	players := map[netip.AddrPort]player{}
	go func() {
		for input := make([]byte, 4); ; {
			_, from, err := conn.ReadFromUDPAddrPort(input)
			check(err)
			mu.Lock()
			players[from] = player{max(players[from].newest, binary.BigEndian.Uint32(input)), players[from].got + 1, time.Now()}
			mu.Unlock()
		}
	}()
	for n := uint32(1); ; n++ {
		time.Sleep(frame)
		if p.suffer(int(n)) {
			continue
		}
		mu.Lock()
		for to, player := range players {
			if age := time.Since(player.heard); age < timeout {
				snapshot, _ := binary.Append(nil, binary.BigEndian, [3]uint32{n, player.newest - player.got, uint32(age.Milliseconds())})
				_, _ = conn.WriteToUDPAddrPort(snapshot, to) // as lossy as UDP is
			}
		}
		mu.Unlock()
	}
}

type faultyBehaviour struct{ planted }

func (b faultyBehaviour) Plan(_ *play.View, plan *play.Plan) {
	if b.suffer(1) {
		time.Sleep(2 * play.PlanDelay)
	}
	plan.Steps = append(plan.Steps, play.Step{Ticks: 6})
}

func playPlugin(p planted, _ string) {
	plugins.Serve(plugins.Define("faulty", "stands still", func(play.Schema, struct{}) (plugins.Factory, error) {
		return func(*rand.Rand) play.Behaviour { return faultyBehaviour{p} }, nil
	}))
}
