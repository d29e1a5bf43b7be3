package redirect

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"unsafe"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestBothLanguagesLayOutTheTableAlike(t *testing.T) {
	var s shared
	source := "#include <stddef.h>\n#include \"table.h\"\n"
	for expression, value := range map[string]uintptr{
		"sizeof(struct table)": unsafe.Sizeof(s), "sizeof(struct route)": unsafe.Sizeof(route{}), "sizeof(struct request)": uintptr(binary.Size(request{})),
		"offsetof(struct table, server)": unsafe.Offsetof(s.server), "offsetof(struct table, routes)": unsafe.Offsetof(s.routes),
		"offsetof(struct route, near_port)": unsafe.Offsetof(route{}.nearPort), "TCP": uintptr(TCP), "OWN": uintptr(Own),
	} {
		source += fmt.Sprintf("_Static_assert(%s == %d, \"Go differs\");\n", expression, value)
	}
	compiler := exec.Command(testenv.Program(t, "cc"), "-Ipreload", "-fsyntax-only", "-xc", "-")
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestOnlyTheClientCanAskForARoute(t *testing.T) {
	table, err := NewTable(1, netip.AddrPort{})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	to := Destination{TCP, netip.MustParseAddrPort("[fe80::1%2]:7777")}
	packet, _ := binary.Append(nil, binary.NativeEndian, request{Token: table.shared.token, To: toAddress(to.Addr), Protocol: uint32(TCP)})
	if got, ok := table.Read(packet); !ok || got != (Request{Destination: to}) {
		t.Errorf("read %v, want %v", got, to)
	}
	if _, ok := table.Read(packet[:len(packet)-1]); ok {
		t.Error("it read a request that was cut short")
	}
	packet[0]++
	if _, ok := table.Read(packet); ok {
		t.Error("it read a request with another token")
	}
}
