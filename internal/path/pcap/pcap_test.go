package pcap_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/pcap"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const seconds = 5

func echoDatagrams(_ context.Context, server *funcs.Server) error {
	conn, err := server.ListenPacket()
	for packet := make([]byte, 64); err == nil; {
		var n int
		var from net.Addr
		if n, from, err = conn.ReadFrom(packet); err == nil {
			_, _ = conn.WriteTo(packet[:n], from) // as lossy as UDP is
		}
	}
	return err
}

func echoStream(ctx context.Context, server *funcs.Server) error {
	listener, err := server.Listen()
	if err != nil {
		return err
	}
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	_, _ = io.Copy(conn, conn) // the bot sees what goes wrong
	conn.Close()
	<-ctx.Done()
	return nil
}

func message(number int) string { return fmt.Sprintf("number %04d;", number) }

// count sends a numbered message every 20 ms.
func count(network string) func(context.Context, *funcs.Bot) error {
	return func(ctx context.Context, bot *funcs.Bot) error {
		conn, err := bot.DialContext(ctx, network, bot.Addr())
		if err != nil {
			return err
		}
		defer conn.Close()
		go func() { _, _ = io.Copy(io.Discard, conn) }() // until it is closed
		bot.Joined()
		for number := 0; ctx.Err() == nil && err == nil; number++ {
			_, err = io.WriteString(conn, message(number))
			time.Sleep(20 * time.Millisecond)
		}
		time.Sleep(100 * time.Millisecond) // An echo after the close would reset the connection.
		return nil
	}
}

// capture plays one bot on a faked clock.
func capture(t *testing.T, game funcs.Game, network string) (file []byte, r *result.Result) {
	t.Helper()
	profile := fmt.Sprintf("{driver: count, bots: 1, duration: %ds, warmup: 0s, join: {over: 0s}, behaviour: hold-keys, network: %s}", seconds, network)
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader(profile)})
	must(t, err)
	test, err := run.Prepare(p, []driver.Driver{funcs.Driver("count", func(driver.Settings) (funcs.Game, error) { return game, nil })})
	must(t, err)
	var saved bytes.Buffer
	w, err := pcap.NewWriter(&saved, 0, "test")
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		r, err = test.Run(t.Context(), run.Options{Tap: func(int) path.Tap { return w.Tap }})
		time.Sleep(time.Minute)
	})
	must(t, err)
	must(t, w.Close())
	return saved.Bytes(), r
}

// A frame is what tshark makes of a packet.
type frame struct {
	at                       float64
	sent, up                 bool
	comment, payload, expert string
	severity, seq            int
}

// warning is the least of Wireshark's severities that tells of a fault.
const warning = 0x600000

func dissect(t *testing.T, file []byte) (frames []frame) {
	t.Helper()
	args := strings.Fields(`-n -r - -T fields -o ip.check_checksum:TRUE -o udp.check_checksum:TRUE -o tcp.check_checksum:TRUE
		-e frame.time_epoch -e frame.interface_name -e ip.src -e frame.comment -e udp.payload -e tcp.payload -e tcp.seq_raw -e _ws.expert.severity -e _ws.expert.message`)
	var complaints strings.Builder
	tshark := exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), args...)
	tshark.Stdin, tshark.Stderr = bytes.NewReader(file), &complaints
	out, err := tshark.Output()
	if err != nil || strings.Contains(complaints.String(), "tshark:") {
		t.Fatalf("tshark: %v\n%s", err, &complaints)
	}
	for line := range strings.Lines(string(out)) {
		field := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		payload, err := hex.DecodeString(field[4] + field[5])
		must(t, err)
		f := frame{sent: field[1] == "sent", up: field[2] == "192.0.2.1" || field[2] == "198.51.100.1", comment: field[3], payload: string(payload), expert: field[8]}
		f.at, err = strconv.ParseFloat(field[0], 64)
		must(t, err)
		f.seq, _ = strconv.Atoi(field[6]) // A datagram has none.
		for text := range strings.SplitSeq(field[7], ",") {
			severity, _ := strconv.Atoi(text) // Most packets have none.
			f.severity = max(f.severity, severity)
		}
		frames = append(frames, f)
	}
	return frames
}

func TestTsharkCountsWhatTheResultDoes(t *testing.T) {
	udp, tcp := funcs.Game{Serve: echoDatagrams, Play: count("udp")}, funcs.Game{Serve: echoStream, Play: count("tcp"), Streams: true}
	for name, c := range map[string]struct {
		game  funcs.Game
		loss  int
		wrong func(frame) bool
	}{
		"UDP":       {udp, 10, func(f frame) bool { return f.severity >= warning }},
		"TCP":       {tcp, 0, func(f frame) bool { return f.severity >= warning }},
		"lossy TCP": {tcp, 10, func(f frame) bool { return f.severity > warning }}, // Wireshark warns of the holes, as it should.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, r := capture(t, c.game, fmt.Sprintf("{rtt: 40ms, loss: %d%%}", c.loss))
			frames := dissect(t, file)
			counts, undelivered := map[string]int64{"packets_dropped": 0}, 0
			for i, f := range frames {
				if c.wrong(f) || i > 0 && f.at < frames[i-1].at {
					t.Errorf("frame %d is faulty or out of order: %+v", i+1, f)
				}
				switch {
				case !f.sent:
					undelivered--
					continue
				case f.comment == "":
					undelivered++
				}
				if f.at < seconds {
					counts[map[bool]string{true: "packets_up", false: "packets_down"}[f.up]]++
				}
				if f.at < seconds && f.comment == "dropped by the link: loss" {
					counts["packets_dropped"]++
				}
			}
			if undelivered != 0 || len(counts) != 3 || (counts["packets_dropped"] > 0) != (c.loss > 0) {
				t.Errorf("%d packets were neither dropped nor delivered, of %v", undelivered, counts)
			}
			for name, count := range counts {
				if want := r.Metrics[name].Count; count != want {
					t.Errorf("tshark counts %d %s, and the result %d", count, name, want)
				}
			}
			checkPayloads(t, frames)
		})
	}
}

// checkPayloads wants each of the bot's packets to hold its part of what the bot wrote, even if it is sent again.
func checkPayloads(t *testing.T, frames []frame) {
	t.Helper()
	var written strings.Builder
	for number := range 60 * seconds {
		written.WriteString(message(number))
	}
	offset, bytesSent := 0, 0
	for _, f := range frames {
		if !f.sent || !f.up || f.payload == "" {
			continue
		}
		if f.seq > 0 {
			offset = f.seq - 1
		}
		if !strings.HasPrefix(written.String()[offset:], f.payload) {
			t.Fatalf("the packet at %v s holds %q for byte %d", f.at, f.payload, offset)
		}
		offset, bytesSent = offset+len(f.payload), bytesSent+len(f.payload)
	}
	if least := 45 * seconds * len(message(0)); bytesSent < least {
		t.Errorf("the bot's packets hold %d bytes, and it wrote over %d", bytesSent, least)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
