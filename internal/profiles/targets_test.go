package profiles

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTargetLists(t *testing.T) {
	want := []string{"a.test:1", "192.0.2.1:2", "[2001:db8::1]:3"}
	for _, text := range []string{
		"a.test:1\n192.0.2.1:2\n[2001:db8::1]:3",
		"\ufeff# servers\r\n  a.test:1\t# first\r\n\r\n192.0.2.1:2\r\n[2001:db8::1]:3\r\n",
		"a.test:1, 192.0.2.1:2,\n[2001:db8::1]:3\n",
		"a.test:1 192.0.2.1:2\t[2001:db8::1]:3\n",
		"\"a.test:1\"\n\"192.0.2.1:2\"\n\"[2001:db8::1]:3\"\n",
		utf16(t, "a.test:1\r\n192.0.2.1:2\r\n[2001:db8::1]:3\r\n", unicode.LittleEndian, unicode.UseBOM),
	} {
		t.Chdir(t.TempDir())
		writeFile(t, "hosts.txt", text)
		if got := mustLoad(t, "", "target=@hosts.txt").Targets; !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, setting := range []string{"target=[2001:db8::1]:3", `target=["[2001:db8::1]:3"]`} {
		if got := mustLoad(t, "", setting).Targets; !slices.Equal(got, want[2:]) {
			t.Errorf("%s: got %q", setting, got)
		}
	}
}

func TestFaultsInATargetList(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "hosts.txt", "a.test:1\nb.test\nudp://c.test:1/\n2001:db8::1:3\nd.test:70000\nA.test:01\ne/f:1\n")
	_, err := loadText("", "target=@hosts.txt")
	assertFaults(t, err,
		`hosts.txt:2: target: expected HOST:PORT, such as 127.0.0.1:7777, not "b.test"`,
		`hosts.txt:3: target: expected HOST:PORT, not a URL: write "c.test:1"`,
		"hosts.txt:4: target: …an IPv6 address goes in brackets…",
		"hosts.txt:5: target: …not a number from 1 to 65535",
		"hosts.txt:6: target: A.test:1 is already listed at hosts.txt:1: remove one",
		`hosts.txt:7: target: "e/f" is not a host name or an IP address`)
}

// No slip may turn a test of a target into a pass of the embedded server.
func TestAnEmptyTargetListIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"", "# none yet\n", ",\n"} {
		writeFile(t, "hosts.txt", text)
		_, err := loadText("", "target=@hosts.txt")
		assertFaults(t, err, "--set target=@hosts.txt: hosts.txt lists no targets…")
	}
	for _, text := range []string{"target: ','", "target: ['']"} {
		_, err := loadText(text)
		assertFaults(t, err, "standard input:2: target: an address is empty…")
	}
}

func TestAllows(t *testing.T) {
	p := mustLoad(t, "target: Game.test:1\nallow_targets: [10.0.0.0/8, '*.eu.test', 'fd00::1']")
	for address, want := range map[string]bool{
		"127.0.0.9:1": true, "[::1]:1": true, "localhost:1": true, "game.test:9": true, "10.2.3.4:1": true, "[::ffff:10.0.0.1]:1": true,
		"a.b.EU.test:1": true, "[fd00::1]:1": true, "game.test": true,
		"11.0.0.1:1": false, "eu.test:1": false, "aeu.test:1": false, "game.test.other.test:1": false, "0.0.0.0:1": false, ":1": false, "": false,
	} {
		if got := p.Allows(address); got != want {
			t.Errorf("%q: got %v", address, got)
		}
	}
	_, err := loadText("allow_targets: [a.test:7777]")
	assertFaults(t, err, "standard input:2: allow_targets: expected a host with no port…")
}
