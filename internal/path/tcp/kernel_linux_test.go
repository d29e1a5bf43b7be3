//go:build long

package tcp_test

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

var (
	inNamespace = flag.Bool("in-namespace", false, "the test is already in a network namespace of its own")
	congestion  = flag.String("congestion", "bbr", "the kernel's congestion control")
)

const (
	kernelConns = 40
	firstPort   = 7000
)

// The first game has a clean link, and so shows the machine's own delay.
var kernelGames = []game{
	{50 * ms, "loss: 0%", [2]int{5, 5}, [2]int{40, 160}},
	{70 * ms, "loss: 3%", [2]int{25, 25}, [2]int{40, 160}},
	{160 * ms, "loss: 2%", [2]int{50, 15}, [2]int{24, 600}},
	{24 * ms, "loss: 4%, jitter: 4ms", [2]int{30, 20}, [2]int{60, 300}},
	{90 * ms, "loss: 1.5%, down: {rate: 1500kbit}", [2]int{20, 6}, [2]int{40, 7000}},
}

// Linux's own TCP plays each game over a TUN device that delays and drops its packets.
func TestTheModelAgreesWithTheKernel(t *testing.T) {
	if !*inNamespace {
		rerunInNamespace(t)
		return
	}
	tun := newTUN(t)
	kernel := make([][2]feel, len(kernelGames))
	var games errgroup.Group
	for i, g := range kernelGames {
		games.Go(func() (err error) {
			kernel[i], err = tun.play(g, firstPort+i)
			return err
		})
	}
	if err := games.Wait(); err != nil {
		t.Fatal(err)
	}
	own := feel{(kernel[0][0].extra + kernel[0][1].extra) / 2, (kernel[0][0].held + kernel[0][1].held) / 2}
	t.Logf("the machine's own delay is %v, which is taken off", own)
	if own.extra > 3 || own.held > 3 {
		t.Fatal("that is too much to measure the kernel by")
	}
	for i, g := range kernelGames[1:] {
		k := kernel[i+1]
		for d := range k {
			k[d] = feel{k[d].extra - own.extra, (k[d].held - own.held) / (1 - own.held/100)}
		}
		agree(t, g, g.model(t, 400), k)
	}
}

func rerunInNamespace(t *testing.T) {
	t.Helper()
	testenv.Program(t, "ip")
	if available, _ := os.ReadFile("/proc/sys/net/ipv4/tcp_available_congestion_control"); !slices.Contains(strings.Fields(string(available)), *congestion) {
		testenv.Missing(t, "the kernel module tcp_"+*congestion)
	}
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=3m", "-in-namespace", "-congestion="+*congestion)
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
		output, err := cmd.CombinedOutput()
		if errors.Is(err, os.ErrPermission) {
			testenv.Missing(t, "the right to make a network namespace")
		}
		t.Logf("%s", output)
		if err != nil {
			t.Fatal(err)
		}
	})
}

// A tun sends each packet for 10.0.0.2 back as if from there, through the link of its connection.
type tun struct {
	file     *os.File
	began    time.Time
	networks map[uint16]*netem.Network // by the server's port
}

func newTUN(t *testing.T) *tun {
	t.Helper()
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		testenv.Missing(t, "/dev/net/tun")
	}
	request, _ := unix.NewIfreq("tun0") // fails only for a long name
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		t.Fatal(err)
	}
	ip := exec.Command("ip", "-batch", "-")
	ip.Stdin = strings.NewReader("address add 10.0.0.1/32 dev tun0\nlink set tun0 txqueuelen 10000 up\nroute add 10.0.0.2 dev tun0 congctl " + *congestion + "\n")
	if output, err := ip.CombinedOutput(); err != nil {
		t.Fatalf("ip: %v: %s", err, output)
	}
	d := &tun{file: os.NewFile(uintptr(fd), "tun"), began: time.Now(), networks: map[uint16]*netem.Network{}}
	for i, g := range kernelGames {
		d.networks[uint16(firstPort+i)] = parse(t, g.spec())
	}
	t.Cleanup(func() { d.file.Close() })
	go d.reflect()
	return d
}

func (d *tun) reflect() {
	const ipBytes, udpBytes, syn = 20, 8, 0x02
	links, queue := map[[2]uint16]*netem.Link{}, netem.NewQueue[struct{}](1<<20)
	for buffer := make([]byte, 1<<16); ; {
		for p, ok := queue.Pop(time.Since(d.began)); ok; p, ok = queue.Pop(time.Since(d.began)) {
			_, _ = d.file.Write(p.Data) // a failure shows as delay on the clean link
		}
		_ = d.file.SetReadDeadline(d.began.Add(min(queue.Next(), time.Hour)))
		n, err := d.file.Read(buffer)
		if errors.Is(err, os.ErrClosed) {
			return
		}
		packet := buffer[:n]
		if n < 2*ipBytes || packet[0] != 0x45 || packet[9] != unix.IPPROTO_TCP {
			continue
		}
		packet[15], packet[19] = packet[19], packet[15] // which changes no checksum
		from, to := binary.BigEndian.Uint16(packet[ipBytes:]), binary.BigEndian.Uint16(packet[ipBytes+2:])
		if links[[2]uint16{from, to}] == nil {
			up, down := d.networks[to].Links(uint64(len(links)))
			links[[2]uint16{from, to}], links[[2]uint16{to, from}] = &up, &down
		}
		var fate netem.Fate
		// After a lost SYN, Linux may stall for seconds. One such connection in a sample of this size would decide its mean.
		for first := true; first || fate.Copies == 0 && packet[ipBytes+13]&syn != 0; first = false {
			fate = links[[2]uint16{from, to}].Send(time.Since(d.began), n-ipBytes-udpBytes)
		}
		queue.Put(fate, struct{}{}, packet)
	}
}

func (d *tun) play(g game, port int) ([2]feel, error) {
	listener, err := net.Listen("tcp4", fmt.Sprintf("10.0.0.1:%d", port))
	if err != nil {
		return [2]feel{}, err
	}
	defer listener.Close()
	var mu sync.Mutex
	var delays [2][]time.Duration
	var ends errgroup.Group
	for i := range kernelConns {
		for direction, open := range []func() (net.Conn, error){
			tcp.Up:   func() (net.Conn, error) { return net.Dial("tcp4", fmt.Sprintf("10.0.0.2:%d", port)) },
			tcp.Down: listener.Accept,
		} {
			ends.Go(func() error {
				conn, err := open()
				if err != nil {
					return err
				}
				ends.Go(func() error { return d.send(conn, g, tcp.Direction(direction), i) })
				got, err := d.receive(conn, g.bytes[1-direction])
				mu.Lock()
				defer mu.Unlock()
				delays[1-direction] = append(delays[1-direction], got...)
				return err
			})
		}
	}
	err = ends.Wait()
	return [2]feel{g.feel(delays[tcp.Up]), g.feel(delays[tcp.Down])}, err
}

func (d *tun) send(conn net.Conn, g game, direction tcp.Direction, number int) error {
	start, message := time.Now().Add(time.Second), make([]byte, g.bytes[direction])
	for at := g.phase(direction, number); at < gameLength; at += g.interval(direction) {
		time.Sleep(time.Until(start.Add(at)))
		binary.BigEndian.PutUint64(message, uint64(time.Since(d.began)))
		if _, err := conn.Write(message); err != nil {
			return err
		}
	}
	return conn.(*net.TCPConn).CloseWrite()
}

func (d *tun) receive(conn net.Conn, bytes int) (delays []time.Duration, err error) {
	for message := make([]byte, bytes); ; {
		if _, err := io.ReadFull(conn, message); errors.Is(err, io.EOF) {
			return delays, nil
		} else if err != nil {
			return nil, err
		}
		delays = append(delays, time.Since(d.began)-time.Duration(binary.BigEndian.Uint64(message)))
	}
}
