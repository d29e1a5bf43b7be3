//go:build unix

package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// In these, each <PLACE> stands for a secret of its own, and <place> for one with only letters and digits.
const (
	plantedProfile = `duration: 1s
late_frames_allowed: 100%
join: {over: 0}
driver: exec
data: accounts.csv
groups:
  usual: {bots: 1}
  other: {bots: 1, data: {file: others.csv, columns: [note]}, options: {env: ["API_KEY=<GROUP>"]}}
options:
  command: [SELF, parrot, client, DIR, "{address}", --password, "<ARGUMENT>", "--auth-token=<PAIR>", "udp://ann:<inurl>@host"]
  server: [SELF, parrot, server, DIR, "127.0.0.1:{port}"]
  ready_when: listening
  env: [PASSED_ON, "API_TOKEN=<ENV>"]
  patterns: [{match: '^(?PCAUSEZq.+)', metric: token_errors}]
  custom_metrics: {token_errors: {kind: counter}}
setup:
  - name: login
    url: "URL/?k={env.IN_STEP}&key=<query>"
    headers: {Authorization: "Bearer <header>", Cookie: "sid=<cookie>; bot={bot}"}
    json: {password: "<BESIDE>{bot}", secret: {value: "<NESTED>"}, note: "{data.note}"}
    save: {name: name}
thresholds: [token_errors.count < 1]
`
	plantedVariables = `PASSED_ON=<PASSED>
IN_STEP=<STEP>
LOADBOT_OPTIONS_VARS={password: "<VARIABLE>"}`
	plantedFlag  = `--set=options.vars.ticket=<flag>`
	plantedReply = `{"name": "<SAVED>", "refresh_token": "<UNSAVED>", "message": "<SAVED> <NESTED> <CELL>"}`
)

// A garden makes secrets, each of two marks with awkward characters between.
type garden struct {
	random  *rand.Rand
	secrets map[string]string
}

var plot = regexp.MustCompile(`<\w+>`)

// plant puts a secret in each place, escaped for the double quotes around it if the text has any.
func (g *garden) plant(text string) string {
	return plot.ReplaceAllStringFunc(text, func(place string) string {
		if g.secrets[place] == "" {
			mark := func() string { return fmt.Sprintf("Zq%05dqZ", g.random.IntN(1e5)) }
			awkward := []rune(` +/\'<&=:üя😀`)
			g.random.Shuffle(len(awkward), func(i, j int) { awkward[i], awkward[j] = awkward[j], awkward[i] })
			if place == strings.ToLower(place) {
				awkward = nil
			}
			g.secrets[place] = mark() + string(awkward[:len(awkward)/2]) + mark()
		}
		if strings.Contains(text, `"`) {
			return strings.ReplaceAll(g.secrets[place], `\`, `\\`)
		}
		return g.secrets[place]
	})
}

var spellings = []func(string) string{
	strings.Clone, url.QueryEscape, url.PathEscape, html.EscapeString, strconv.QuoteToASCII,
	func(s string) string { return strconv.Quote(url.QueryEscape(strconv.Quote(s))) },
	func(s string) string { return base64.StdEncoding.EncodeToString([]byte("ann:" + s)) },
	func(s string) string { return hex.EncodeToString([]byte(s)) },
	func(s string) string { return strings.Repeat("long ", 78) + s }, // so that it is cut short
}

// leak matches the beginning or the end of a mark, also in hexadecimal, and the first in base64 after "ann:".
var leak = regexp.MustCompile(`Zq\d{3}|\d{3}qZ|5a713\d3\d|YW5uOlpx[MNO][DTjz]`)

// parrot is a client, a server or a plugin that repeats every secret, in every
// spelling and in every way that loadbot keeps a program's words.
func parrot(role, dir string, args []string) {
	switch role {
	case "server":
		socket, _ := net.ListenPacket("udp", args[0])
		fmt.Println("listening")
		heard := make(chan struct{}, 100)
		go func() {
			for {
				_, client, _ := socket.ReadFrom(make([]byte, 9))
				_, _ = socket.WriteTo([]byte("welcome"), client)
				heard <- struct{}{}
			}
		}()
		<-heard
	case "client":
		socket, _ := net.Dial("udp", args[0])
		_, _ = socket.Write([]byte("hello"))
		_, _ = socket.Read(make([]byte, 9))
	}
	known, _ := os.ReadFile(filepath.Join(dir, "known"))
	var lines []string
	for secret := range strings.SplitSeq(string(known), "\n") {
		for _, spell := range spellings {
			cause, _ := json.Marshal(spell(secret))
			fmt.Printf(`{"metric": "token_errors", "value": 1, "cause": %s}`+"\n", cause)
			lines = append(lines, "lost "+spell(secret))
		}
	}
	fmt.Printf(`{"metric": %q}`+"\n", lines[0]) // which is rejected, and quoted
	seed, _ := strconv.ParseUint(os.Getenv("LOADBOT_BOT"), 10, 64)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	// A name tells where a secret begins, but only its value tells where it ends.
	awkward := slices.DeleteFunc(strings.Split(string(known), "\n"), func(secret string) bool { return !strings.ContainsAny(secret, " &'") })
	fmt.Fprintln(os.Stderr, strings.Join(lines, "\n")+"\npassword="+awkward[0])
	if role == "server" {
		time.Sleep(testTimeout)
	}
	os.Exit(1)
}

// plantSecrets gives a profile, and what to start loadbot under. Its programs
// know the secrets of the login's reply only if there is a login.
func plantSecrets(t *testing.T, seed uint64, logsIn bool) (profile string, wrapper, flags []string) {
	t.Helper()
	g, dir := garden{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}, t.TempDir()
	self, err := os.Executable()
	must(t, err)
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	write("accounts.csv", g.plant("note\n<CELL>\n"))
	write("others.csv", g.plant("<OTHER>\n"))
	text, flags, wrapper := g.plant(plantedProfile), []string{g.plant(plantedFlag)}, []string{"env"}
	for variable := range strings.Lines(plantedVariables) {
		wrapper = append(wrapper, g.plant(strings.TrimSpace(variable)))
	}
	var reply, cookie string
	if logsIn {
		reply, cookie = g.plant(plantedReply), g.plant("session=<given>")
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", cookie)
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(api.Close)
	write("p.yaml", strings.NewReplacer("SELF", strconv.Quote(self), "DIR", strconv.Quote(dir), "URL", api.URL, "CAUSE", "<cause>").Replace(text))
	write("known", strings.Join(slices.Sorted(maps.Values(g.secrets)), "\n"))
	return filepath.Join(dir, "p.yaml"), wrapper, flags
}

// wantNoSecret looks through all that a process has printed and saved.
func (p *process) wantNoSecret() {
	p.t.Helper()
	texts := map[string]string{"its output": p.stdout.String() + p.stderr.String()}
	must(p.t, filepath.WalkDir(p.cmd.Dir, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		texts[path] = string(text)
		return err
	}))
	for name, text := range texts {
		if at := leak.FindStringIndex(text); at != nil {
			p.t.Errorf("%s has a secret: …%s…", name, text[max(at[0]-80, 0):min(at[1]+40, len(text))])
		}
	}
}

// A trial is a command with what it must print, so that it has surely met the secrets.
type trial struct {
	command, shows string
	logsIn         bool
}

func TestNoCommandGivesASecretAway(t *testing.T) {
	t.Parallel()
	const (
		masked   = `\*\*\*`
		variable = `\{env\.LOADBOT_SECRET_OPTIONS_VARS_PASSWORD\}`
	)
	wantNoLeak(t, []trial{
		{"run --verbose --out out", "lost " + masked, true},
		{"run --shard 0/1 --json", `"causes":\{[^}]*` + masked, true},
		{"run --verbose --json --set behaviour.command=[SELF,parrot,plugin,DIR]", "lost " + masked, false},
		{"run --set options.server=[SELF,parrot,plugin,DIR]", "lost " + masked, false},
		{"run --set options.vars.ticket.typo=1", "options.vars.ticket", false},
		{"check --set option.password=Zq11111qZ", "unknown key", false},
		{"check --set options.password:Zq11111qZ", "expected KEY=VALUE", false},
		{"check --target udp://ann:Zq11111qZ@host:1", "HOST:PORT", false},
		{"check", variable, false},
		{"check --setup", `"message": "` + masked, true},
		{"check --log DIR/known", masked, false},
		{"kube --shards 1 --image x --secret s --target game:1 --set options.server=[]", "LOADBOT_SETUP_LOGIN_SECRET_VALUE", false},
		{"kube --shards 1 --image x --secret s --target game:1 --set options.server=[] --set options.command=[sh,--password,Zq11111qZ]", "able to run", false},
		{"tune --vary options.vars.password=Zq11111qZ,Zq22222qZ", "cannot be varied", false},
	})
}

func wantNoLeak(t *testing.T, trials []trial) {
	t.Helper()
	for seed, c := range trials {
		t.Run(strings.Fields(c.command)[0], func(t *testing.T) {
			t.Parallel()
			profile, wrapper, flags := plantSecrets(t, uint64(seed), c.logsIn)
			self, _ := os.Executable()
			command := strings.NewReplacer("SELF", self, "DIR", filepath.Dir(profile)).Replace(c.command)
			name, rest, _ := strings.Cut(command, " ")
			p := startUnder(t, wrapper, name, profile, flags[0], rest).wait(0, 2, exitInvalid, exitFail)
			p.says(c.shows)
			p.wantNoSecret()
			out := filepath.Join(p.cmd.Dir, "out")
			if command == "run --verbose --out out" {
				log, err := os.ReadFile(filepath.Join(out, "logs", "server-0.log"))
				if !strings.Contains(string(log), "lost ***") {
					t.Errorf("the server's log does not show that it spoke (%v)", err)
				}
				for _, reader := range []string{"report --verbose --out again", "compare --out again " + out, "explain"} {
					startUnder(t, wrapper, reader, out).wait(0, 2, exitInvalid, exitFail).wantNoSecret()
				}
			}
		})
	}
}
