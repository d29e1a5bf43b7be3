package transport

import (
	"net"
	"runtime"
	"strings"
	"testing"
)

func TestListenUDP(t *testing.T) {
	conn, granted, err := ListenUDP("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	address := conn.LocalAddr().String()
	if _, _, err := ListenUDP(address); err == nil || !strings.Contains(err.Error(), address+": the port is in use") {
		t.Errorf("listening twice: %v", err)
	}
	if runtime.GOOS != "linux" {
		return
	}

	if granted <= 0 || granted > ServerBufferBytes {
		t.Errorf("granted %d B of %d", granted, ServerBufferBytes)
	}
	if n, known := KernelDrops(conn); n != 0 || !known {
		t.Errorf("a new socket has dropped %d (known: %v)", n, known)
	}
	client := must(net.Dial("udp", address))
	defer client.Close()
	for range 4 * granted / 8000 {
		must(client.Write(make([]byte, 8000)))
	}
	if n, _ := KernelDrops(conn); n == 0 {
		t.Error("four times the buffer's size arrived, and nothing was dropped")
	}
}
