// Package pcap writes a bot's packets as pcapng, for Wireshark.
//
// Each packet is on the interface "sent" as it entered its link, and on "delivered" as it left. Wireshark
// would take the second for a retransmission, so the bot has one address at its own end of the links
// and another at the server's, as behind a NAT. Each end's view is then a conversation of its own.
package pcap

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/netip"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/netem"
)

// The interfaces of a capture.
const (
	sent = iota
	delivered
)

// A Writer writes the capture of one bot. Its times count from the start of the run.
type Writer struct {
	file *pcapgo.NgWriter
	// inFlight holds packets back until they are due, so that the file is in order of time.
	inFlight *netem.Queue[path.Tapped]
	frame    gopacket.SerializeBuffer
	err      error
}

// NewWriter begins a capture.
func NewWriter(to io.Writer, bot int, version string) (*Writer, error) {
	named := func(name, description string) pcapgo.NgInterface {
		return pcapgo.NgInterface{Name: name, Description: description, LinkType: layers.LinkTypeRaw}
	}
	section := pcapgo.NgSectionInfo{Application: "loadbot " + version, Comment: fmt.Sprint("bot ", bot)}
	file, err := pcapgo.NewNgWriterInterface(to, named("sent", "as it entered the link"), pcapgo.NgWriterOptions{SectionInfo: section})
	if err != nil {
		return nil, err
	}
	if _, err := file.AddInterface(named("delivered", "as it left the link")); err != nil {
		return nil, err
	}
	return &Writer{file: file, inFlight: netem.NewQueue[path.Tapped](math.MaxInt), frame: gopacket.NewSerializeBuffer()}, nil
}

// Tap is a path.Tap. It keeps an error for Close.
func (w *Writer) Tap(p path.Tapped) {
	w.deliver(p.At)
	w.write(sent, p)
	w.inFlight.Put(p.Fate, p, p.Payload)
}

// Close writes what was still on the links, and returns the first error.
func (w *Writer) Close() error {
	w.deliver(math.MaxInt64)
	return cmp.Or(w.err, w.file.Flush())
}

func (w *Writer) deliver(until time.Duration) {
	for {
		due, ok := w.inFlight.Pop(until)
		if !ok {
			return
		}
		p := due.Tag
		p.At, p.Payload = due.Due, due.Data
		w.write(delivered, p)
	}
}

func (w *Writer) write(where int, p path.Tapped) {
	if w.err != nil {
		return
	}
	server := cmp.Or(p.Server, unknownServer)
	server = netip.AddrPortFrom(server.Addr().Unmap(), server.Port())
	from, to := botAddress(p.Socket, server.Addr().Is4(), (where == sent) == (p.Direction == path.Up)), server
	if p.Direction == path.Down {
		from, to = to, from
	}
	if w.err = encode(w.frame, from, to, p.TCP, p.Payload); w.err != nil {
		return
	}
	frame := w.frame.Bytes()
	info := gopacket.CaptureInfo{Timestamp: time.Unix(0, int64(p.At)), CaptureLength: len(frame), Length: len(frame), InterfaceIndex: where}
	w.err = w.file.WritePacketWithOptions(info, frame, pcapgo.NgPacketOptions{Comments: comments(where, p.Fate)})
}

func comments(where int, fate netem.Fate) []string {
	switch {
	case fate.Drop != 0:
		return []string{"dropped by the link: " + fate.Drop.String()}
	case fate.Copies == 0:
		return []string{"dropped by the tester's machine"}
	case where == sent && fate.Copies > 1:
		return []string{"duplicated by the link"}
	case where == delivered && fate.Corrupt:
		return []string{"corrupted by the link"}
	}
	return nil
}
