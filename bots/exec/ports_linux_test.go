package exec

import (
	"net"
	"testing"
)

func TestAPortIsOpenIfItsSocketHasNoPeer(t *testing.T) {
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	client, err := net.DialUDP("udp", nil, udp.LocalAddr().(*net.UDPAddr))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	for _, c := range []struct {
		network string
		port    int
		want    bool
	}{
		{"udp", udp.LocalAddr().(*net.UDPAddr).Port, true},
		{"tcp", tcp.Addr().(*net.TCPAddr).Port, true},
		{"udp", client.LocalAddr().(*net.UDPAddr).Port, false}, // It has a peer.
	} {
		if got := isOpen([]string{c.network}, uint16(c.port)); got != c.want {
			t.Errorf("%s port %d is open: %t, want %t", c.network, c.port, got, c.want)
		}
	}
}
