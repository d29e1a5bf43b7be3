package pcap

import (
	"encoding/binary"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const (
	hopLimit   = 64
	maxSegment = 1460
	// windowShift lets 16 bits tell of a window of tcp.BufferBytes.
	windowShift = 3
	// A bot's ports lie above those for which Wireshark would guess a protocol.
	firstPort, ports = 65000, 500
)

// The addresses that a capture makes up are those reserved for documentation.
var (
	ownV4, seenV4 = netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("198.51.100.1")
	ownV6, seenV6 = netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8:1::1")
	unknownServer = netip.MustParseAddrPort("203.0.113.1:64999")
)

// botAddress is that of one of the bot's sockets, at its own end of the links or else at the server's.
func botAddress(socket int, is4, atOwnEnd bool) netip.AddrPort {
	address, seen := ownV6, seenV6
	if is4 {
		address, seen = ownV4, seenV4
	}
	if !atOwnEnd {
		address = seen
	}
	return netip.AddrPortFrom(address, uint16(firstPort+socket%ports))
}

type networkLayer interface {
	gopacket.NetworkLayer
	gopacket.SerializableLayer
}

type transportLayer interface {
	gopacket.SerializableLayer
	SetNetworkLayerForChecksum(gopacket.NetworkLayer) error
}

// encode puts an IP packet in frame. Without a header for TCP, it is of UDP.
func encode(frame gopacket.SerializeBuffer, from, to netip.AddrPort, header *tcp.Header, payload []byte) error {
	protocol, transport := transportOf(from.Port(), to.Port(), header)
	network := networkOf(from.Addr(), to.Addr(), protocol)
	if err := transport.SetNetworkLayerForChecksum(network); err != nil {
		return err
	}
	return gopacket.SerializeLayers(frame, gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}, network, transport, gopacket.Payload(payload))
}

func networkOf(from, to netip.Addr, protocol layers.IPProtocol) networkLayer {
	if from.Is4() {
		return &layers.IPv4{Version: 4, TTL: hopLimit, Flags: layers.IPv4DontFragment, Protocol: protocol, SrcIP: from.AsSlice(), DstIP: to.AsSlice()}
	}
	return &layers.IPv6{Version: 6, HopLimit: hopLimit, NextHeader: protocol, SrcIP: from.AsSlice(), DstIP: to.AsSlice()}
}

func transportOf(from, to uint16, h *tcp.Header) (layers.IPProtocol, transportLayer) {
	if h == nil {
		return layers.IPProtocolUDP, &layers.UDP{SrcPort: layers.UDPPort(from), DstPort: layers.UDPPort(to)}
	}
	segment := &layers.TCP{
		SrcPort: layers.TCPPort(from), DstPort: layers.TCPPort(to), Window: tcp.BufferBytes >> windowShift,
		Seq: h.Seq, Ack: h.Ack, SYN: h.SYN, ACK: h.ACK, FIN: h.FIN, RST: h.RST,
	}
	if h.SYN {
		segment.Options = []layers.TCPOption{
			{OptionType: layers.TCPOptionKindMSS, OptionData: binary.BigEndian.AppendUint16(nil, maxSegment)},
			{OptionType: layers.TCPOptionKindWindowScale, OptionData: []byte{windowShift}},
		}
	}
	return layers.IPProtocolTCP, segment
}
