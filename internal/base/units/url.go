package units

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

var streamPorts = map[string]string{"ws": "80", "wss": "443", "http": "80", "https": "443", "tcp": ""}

// StreamURL finds the HOST:PORT in a URL whose scheme is carried over TCP, such as wss://example.com/play.
func StreamURL(text string) (scheme, address string, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return "", "", false
	}
	usual, known := streamPorts[u.Scheme]
	port := cmp.Or(u.Port(), usual)
	return u.Scheme, net.JoinHostPort(u.Hostname(), port), known && u.Hostname() != "" && port != ""
}
