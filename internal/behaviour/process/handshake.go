package process

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hashicorp/go-plugin"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/protocol"
)

// checkHandshake explains what is wrong with a plugin's first line, or else
// returns the part that go-plugin should see: a stray certificate field makes
// it panic.
func checkHandshake(line string) (string, error) {
	fields := strings.Split(line, "|")
	if len(fields) < 5 || fields[0] != strconv.Itoa(plugin.CoreProtocolVersion) || fields[4] != string(plugin.ProtocolGRPC) {
		return "", fmt.Errorf("is not a loadbot plugin: its handshake is %s, and should be like 1|1|tcp|127.0.0.1:PORT|grpc",
			units.Quote(line))
	}
	version, network, address := fields[1], fields[2], fields[3]
	if ours := fmt.Sprint(protocol.Handshake.ProtocolVersion); version != ours {
		return "", fmt.Errorf("speaks version %s of the plugin protocol, and this loadbot speaks version %s: "+
			"build the two from the same release", units.Printable(version), ours)
	}
	if network != "unix" && (network != "tcp" || !isLoopback(address)) {
		return "", errors.New("must listen on a Unix socket or on 127.0.0.1, not on " + units.Quote(network+" "+address))
	}
	return strings.Join(fields[:5], "|"), nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost"
}
