//go:build unix

package browser

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// offline keeps Firefox from the network. Marionette then picks a free port on loopback.
const offline = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("app.normandy.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("dom.push.connection.enabled", false);
`

// A firefox is a headless Firefox, driven by WebDriver's commands over its own protocol, Marionette.
type firefox struct {
	t    *testing.T
	conn *bufio.ReadWriter
}

func newFirefox(t *testing.T) tab {
	t.Helper()
	profile := t.TempDir()
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(offline), 0o600))
	cmd := exec.Command(testenv.Program(t, "firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	must(t, cmd.Start())
	t.Cleanup(func() {
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})

	var port []byte
	for deadline := time.Now().Add(testTimeout); len(port) == 0; time.Sleep(50 * time.Millisecond) {
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if time.Now().After(deadline) {
			t.Fatal("Firefox did not start")
		}
	}
	conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(3*testTimeout)))
	f := &firefox{t, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))}
	f.receive(new(any))
	f.call("WebDriver:NewSession", object{})
	t.Cleanup(func() {
		defer conn.Close()
		f.call("Marionette:Quit", object{})
	})
	return f
}

type object = map[string]any

// receive reads a message: its length, a colon and JSON.
func (f *firefox) receive(into any) {
	f.t.Helper()
	var length int
	_, err := fmt.Fscanf(f.conn, "%d:", &length)
	must(f.t, err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.conn, message)
	must(f.t, err)
	must(f.t, json.Unmarshal(message, into))
}

func (f *firefox) call(command string, parameters object) json.RawMessage {
	f.t.Helper()
	message, err := json.Marshal([]any{0, 1, command, parameters})
	must(f.t, err)
	fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	must(f.t, f.conn.Flush())
	var reply [4]json.RawMessage
	f.receive(&reply)
	if string(reply[2]) != "null" {
		f.t.Fatalf("%s: %.500s", command, reply[2])
	}
	var result struct{ Value json.RawMessage }
	must(f.t, json.Unmarshal(reply[3], &result))
	return result.Value
}

// visit gets a window of at least 500 px, which the style sheet still takes for a phone.
func (f *firefox) visit(url string, width, height int) {
	f.call("WebDriver:SetWindowRect", object{"width": width, "height": height})
	f.call("WebDriver:Navigate", object{"url": url})
}

func (f *firefox) evaluate(expression string) json.RawMessage {
	f.t.Helper()
	return f.call("WebDriver:ExecuteScript", object{"script": "return " + expression})
}

func (f *firefox) point(kind string, steps ...object) {
	f.call("WebDriver:PerformActions", object{"actions": []object{{"type": "pointer", "id": kind, "parameters": object{"pointerType": kind}, "actions": steps}}})
}

func moveTo(p pixel) object {
	return object{"type": "pointerMove", "x": int(p.X + 0.5), "y": int(p.Y + 0.5)}
}

var pointerDown, pointerUp = object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0}

func (f *firefox) hover(p pixel) { f.point("mouse", moveTo(p)) }

func (f *firefox) drag(from, to pixel) {
	f.point("mouse", moveTo(from), pointerDown, moveTo(to), pointerUp)
}

func (f *firefox) tap(p pixel) { f.point("touch", moveTo(p), pointerDown, pointerUp) }

func (f *firefox) press(key string) {
	codes := map[string]string{
		kb.Tab: "\ue004", kb.Enter: "\ue006", kb.Escape: "\ue00c", kb.PageUp: "\ue00e", kb.End: "\ue010", kb.Home: "\ue011", kb.ArrowRight: "\ue014",
	}
	f.chord(cmp.Or(codes[key], key))
}

func (f *firefox) paste() {
	const control, command = "\ue009", "\ue03d"
	f.chord(cmp.Or(map[string]string{"darwin": command}[runtime.GOOS], control), "v")
}

// chord holds keys down together.
func (f *firefox) chord(keys ...string) {
	var steps []object
	for _, kind := range []string{"keyDown", "keyUp"} {
		for _, key := range keys {
			steps = append(steps, object{"type": kind, "value": key})
		}
	}
	f.call("WebDriver:PerformActions", object{"actions": []object{{"type": "key", "id": "keys", "actions": steps}}})
}
