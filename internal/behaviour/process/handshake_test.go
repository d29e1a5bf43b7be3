package process

import (
	"slices"
	"strings"
	"testing"
)

func FuzzHandshake(f *testing.F) {
	for _, line := range []string{"1|1|tcp|127.0.0.1:9|grpc", "1|1|unix|a|grpc|stray", "1|1|tcp|192.0.2.1:9|grpc", "1|1|udp|[::1]:9|grpc", "1|"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		accepted, err := checkHandshake(line)
		if err != nil {
			return
		}
		fields := strings.Split(accepted, "|")
		local := fields[2] == "unix" || fields[2] == "tcp" && slices.ContainsFunc([]string{"127.", "[", "localhost:"},
			func(start string) bool { return strings.HasPrefix(fields[3], start) })
		if len(fields) != 5 || !local {
			t.Errorf("%q was accepted as %q", line, accepted)
		}
	})
}
