package cost

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v3/vnet"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// funcBots is what one socket on vnet serves without loss, in the bare program too.
const funcBots = 240

// The floor's traffic again, from the same goroutines with loadbot and without.
func plainServer(ctx context.Context, conn net.PacketConn) {
	var mu sync.Mutex
	players := map[netip.AddrPort]net.Addr{}
	go func() {
		for input := make([]byte, inputBytes); ; {
			_, from, err := conn.ReadFrom(input)
			if err != nil {
				return
			}
			mu.Lock()
			players[from.(*net.UDPAddr).AddrPort()] = from
			mu.Unlock()
		}
	}()
	defer conn.Close()
	for snapshot, ticks := make([]byte, snapshotBytes), time.Tick(snapshotEvery*tick); ctx.Err() == nil; <-ticks {
		mu.Lock()
		for _, player := range players {
			_, _ = conn.WriteTo(snapshot, player) // the run's verdict tells of loss
		}
		mu.Unlock()
	}
}

func plainClient(ctx context.Context, conn net.PacketConn, server net.Addr) {
	go func() {
		for snapshot := make([]byte, snapshotBytes); ; {
			if _, _, err := conn.ReadFrom(snapshot); err != nil {
				return
			}
		}
	}()
	defer conn.Close()
	for input, ticks := make([]byte, inputBytes), time.Tick(tick); ctx.Err() == nil; <-ticks {
		_, _ = conn.WriteTo(input, server) // the run's verdict tells of loss
	}
}

func playBare(t *testing.T) {
	t.Helper()
	router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "10.0.0.0/24", LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}})
	check(t, err)
	host, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{"10.0.0.1"}})
	check(t, err)
	check(t, router.AddNet(host))
	check(t, router.Start())
	ctx, cancel := context.WithTimeout(t.Context(), *length)
	defer cancel()
	var playing sync.WaitGroup
	server, err := host.ListenPacket("udp4", "10.0.0.1:7000")
	check(t, err)
	playing.Go(func() { plainServer(ctx, server) })
	for i := range funcBots {
		conn, err := host.ListenPacket("udp4", "10.0.0.1:"+strconv.Itoa(8000+i))
		check(t, err)
		playing.Go(func() {
			time.Sleep(tick * time.Duration(i%slots) / slots)
			plainClient(ctx, conn, server.LocalAddr())
		})
	}
	playing.Wait()
	check(t, router.Stop())
}

func playFuncs(t *testing.T) {
	t.Helper()
	plain := funcs.Driver("plain", func(driver.Settings) (funcs.Game, error) {
		return funcs.Game{
			Serve: func(ctx context.Context, server *funcs.Server) error {
				conn, err := server.ListenPacket()
				if err == nil {
					plainServer(ctx, conn)
				}
				return err
			},
			Play: func(ctx context.Context, bot *funcs.Bot) error {
				bot.Joined()
				conn, server := bot.DialPacket()
				plainClient(ctx, conn, server)
				return nil
			},
		}, nil
	})
	profile := fmt.Sprintf("{driver: plain, bots: %d, duration: %v, join: {over: 0s}, behaviour: idle, network: broadband}", funcBots, *length)
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(profile)})
	check(t, err)
	test, err := run.Prepare(p, []driver.Driver{plain})
	check(t, err)
	res, err := test.Run(t.Context(), run.Options{})
	check(t, err)
	if res.Verdict != result.Pass {
		t.Fatalf("the run did not pass: %v", res.Reasons)
	}
}

// spend returns the CPU time of a bot's tick in microseconds, and the live memory of a bot half-way.
func spend(t *testing.T, play func(*testing.T)) (microseconds, bytes float64) {
	t.Helper()
	live := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	before, halfWay := live(), make(chan float64)
	time.AfterFunc(*length/2, func() { halfWay <- live() })
	meter := run.StartMeter()
	play(t)
	return meter.Cost().CPUSeconds * 1e6 / float64(funcBots*(*length/tick)), (<-halfWay - before) / funcBots
}

var functions = flag.Bool("functions", false, "measure the cost of functions")

// A bubble needs a *testing.T, so this benchmark is a test. It asserts no speed.
func TestCostOfFunctions(t *testing.T) {
	if !*functions {
		t.Skip("a measurement: run it with -functions -v")
	}
	measure := func(t *testing.T) { //nolint:thelper // it is a test's body
		floor, floorBytes := spend(t, playBare)
		whole, bytes := spend(t, playFuncs)
		t.Logf("%.1f µs/bot-tick against %.1f bare: %.2f times; %.1f kB a bot are loadbot's", whole, floor, whole/floor, (bytes-floorBytes)/1e3)
	}
	t.Run("real clock", measure)
	t.Run("bubble", func(t *testing.T) { synctest.Test(t, measure) })
}
