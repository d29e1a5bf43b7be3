package recording

import (
	"bytes"
	"errors"
)

const recordInstead = `record "ping -D -i 0.05 HOST" or "irtt client -i 20ms -d 1m HOST" instead`

// refusals are the formats that people take for recordings of a network, but that cannot be replayed.
var refusals = []struct {
	mark    mark
	message string
}{
	{newMark("Transfer", `^\[ *ID\] +Interval +Transfer`), "this is iperf's output, which measures throughput and has no round trips: " + recordInstead},
	{newMark(`"iperf `, `version":\s*"iperf `), "this is iperf3's JSON, which measures throughput and has no round trips: " + recordInstead},
	{newMark(" > ", `^[\d:. -]+ IP6? \S+ > \S+: `), "this is tcpdump's list of packets, which has no round trips: " + recordInstead},
	{newMark("Protocol", `^"?No\.\W+Time\W+Source\W+Destination`), "this is Wireshark's list of packets, which has no round trips: " + recordInstead},
	{newMark("<MTR ", `^<MTR SRC=`), "this is mtr's XML, which is not read: record with mtr --report or --json"},
	{newMark("h 0 ", `^h 0 [[:xdigit:].:]{7,}$`), "this is mtr's raw output, which is not read: record with mtr --report or --json"},
	{newMark("Lost/Sent", `Lost/Sent = Pct`), "this is pathping's output, which has only a mean for each hop: record with WinMTR, or with ping -n 300 HOST"},
}

func refuseByName(text string) error {
	for _, refusal := range refusals {
		if refusal.mark.in(text) {
			return errors.New(refusal.message)
		}
	}
	return nil
}

var (
	errCapture = errors.New("this is a packet capture (pcap), which has packets and no round trips: " + recordInstead)
	// captureMagic has pcap in each byte order and precision, and pcapng.
	captureMagic = []string{"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x0a\x0d\x0d\x0a"}
)

func isCapture(start []byte) bool {
	for _, magic := range captureMagic {
		if bytes.HasPrefix(start, []byte(magic)) && bytes.Contains(start, []byte{0}) {
			return true
		}
	}
	return false
}
