package cli

import (
	"strings"
	"testing"
)

func TestTheServerIsFoundInAClientsCommandLine(t *testing.T) {
	for line, want := range map[string]string{
		"stk --connect-now=127.0.0.1:2759 --ai=1":              "stk --connect-now={target} --ai=1 to 127.0.0.1:2759",
		"bzflag -solo 1 ann@localhost:5154":                    "bzflag -solo 1 ann@{target} to localhost:5154",
		"node c.js wss://eu.game.test:443/play?a=1":            "node c.js wss://{target}/play?a=1 to eu.game.test:443",
		"client +connect [::1]:27960":                          "client +connect {target} to [::1]:27960",
		"client --bind 10.0.0.2:4000 10.0.0.1:7777":            "client --bind 10.0.0.2:4000 {target} to 10.0.0.1:7777",
		"client --debug=0.0.0.0:9229 10.0.0.0:7777":            "client --debug=0.0.0.0:9229 {target} to 10.0.0.0:7777",
		"minetest --fps 60 --port 30000 --address 127.0.0.1":   "minetest --fps 60 --port {target_port} --address {target_host} to 127.0.0.1:30000",
		"client --local-port=99 --host=localhost --port=7777":  "client --local-port=99 --host={target_host} --port={target_port} to localhost:7777",
		"client 127.0.0.1 7777 60":                             "client {target_host} {target_port} 60 to 127.0.0.1:7777",
		"client --config game.cfg --at 12:30 --fps 60":         "client --config game.cfg --at 12:30 --fps 60 to ",
		"client --stats 10.0.0.9:8125 --connect 10.0.0.1:7777": "client --stats 10.0.0.9:8125 --connect {target} to 10.0.0.1:7777",
		"client --dns 10.0.0.9 --host 10.0.0.1 --port 7777":    "client --dns 10.0.0.9 --host {target_host} --port {target_port} to 10.0.0.1:7777",
		"client --server localhost -p7777":                     "client --server {target_host} -p{target_port} to localhost:7777",
		"client --host=eu.game.test --port 7777":               "client --host={target_host} --port {target_port} to eu.game.test:7777",
		"client --server-config game.cfg --port 7777":          "client --server-config game.cfg --port 7777 to ",
		"SDL_VIDEODRIVER=dummy ./client 127.0.0.1:7777":        "../client {target} to 127.0.0.1:7777",
		"./client --log {time}":                                "../client --log {{time}} to ",
	} {
		c := newClientLine(strings.Fields(line), "tests")
		if got := strings.Join(c.Command, " ") + " to " + c.Target; got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}
