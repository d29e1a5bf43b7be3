//go:build unix

package browser

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// playhead is the time on show.
const playhead = `document.querySelector(".player input").valueAsNumber`

type savedStory struct {
	Full        []struct{ From, Until float64 }
	Corrections []savedCorrection
	Packets     []struct {
		At   float64
		Fate string
	}
	Tracks struct{ Confirmed []savedPlace }
}

type savedCorrection struct {
	At       float64
	Cause    string
	Metres   float64 `json:"distance_m"`
	From, To [3]float64
}

type savedPlace struct {
	At   float64
	Miss [3]float64
}

// missed is how far the prediction was out, as seen from above.
func (p savedPlace) missed() float64 { return math.Hypot(p.Miss[0], p.Miss[1]) }

// seek moves the slider, as a drag of it would.
func (b browser) seek(seconds float64) {
	b.t.Helper()
	evaluate[bool](b, `(slider => { slider.value = %v; return slider.dispatchEvent(new Event("input")) })(document.querySelector(".player input"))`, seconds)
}

// metresApart measures between two bodies on the screen, with the scene's ruler.
func (b browser) metresApart(scene, one, other string) float64 {
	b.t.Helper()
	return evaluate[float64](b, `(scene => {
		const [a, b, ruler] = [%q, %q, ".ruler"].map(selector => scene.querySelector(selector).getBoundingClientRect());
		const pixels = Math.hypot(a.x + a.width / 2 - b.x - b.width / 2, a.y + a.height / 2 - b.y - b.height / 2);
		return a.width && b.width ? pixels / ruler.width * parseFloat(scene.querySelector(".ruler").textContent) : -1
	})(document.querySelector(%q))`, one, other, scene)
}

// standsAt wants the player to be paused at a correction, whose two positions are as far apart as the JSON says.
func (b browser) standsAt(s savedStory, index int) {
	b.t.Helper()
	c := s.Corrections[index]
	b.soon(fmt.Sprint("the player stands at ", c.At), `Math.abs(%s - %v) < 1e-6 && document.querySelector("[aria-label=Play]")`, playhead, c.At)
	b.shows(".player .caption", fmt.Sprintf("Correction %d of %d", index+1, len(s.Corrections)), c.Cause)
	for _, scene := range []string{".close-up", ".world"} {
		// Height does not show from above.
		if got := math.Hypot(b.metresApart(scene, ".before", ".self"), c.To[2]-c.From[2]); math.Abs(got-c.Metres) > 0.003+0.02*c.Metres {
			b.t.Errorf("in %s, the positions of the correction at %v s are %v m apart, and explain.json says %v m", scene, c.At, got, c.Metres)
		}
	}
}

func playsByKeyboard(b browser, dir string) {
	s := jsonIn[savedStory](b.t, dir, "explain.json")
	b.open(dir+"/explain.html", 4)
	evaluate[bool](b, `!document.querySelector(".world").focus()`)
	b.seek(0)
	b.press(" ")
	b.soon("the story plays", `%s > 0.1 && document.querySelector("[aria-label=Pause]")`, playhead)
	b.press("s")
	b.shows(".speeds [aria-pressed=true]", "0.25×")

	b.seek(0)
	for i := range 3 {
		b.press("n")
		b.standsAt(s, i)
	}
	b.press(kb.ArrowRight)
	b.soon("a key steps", `Math.abs(%s - %v - 1 / 60) < 1e-6`, playhead, s.Corrections[2].At)
	b.press("p")
	b.standsAt(s, 2)
	b.press("p")
	b.press("r")
	// A replay lasts some seconds, and comes back to its correction.
	for deadline := time.Now().Add(testTimeout); len(b.texts("[aria-label=Pause]")) > 0 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	b.standsAt(s, 1)

	worst := slices.MaxFunc(s.Tracks.Confirmed, func(a, b savedPlace) int { return cmp.Compare(a.missed(), b.missed()) })
	b.seek(worst.At)
	if got := b.metresApart(".close-up", ".ghost", ".self"); math.Abs(got-worst.missed()) > 0.02*worst.missed() {
		b.t.Errorf("at %v s the ghost is %v m from the player, and explain.json says %v m", worst.At, got, worst.missed())
	}
}

func playsOnAPhone(b browser, dir string) {
	s := jsonIn[savedStory](b.t, dir, "explain.json")
	b.openOnPhone(dir + "/explain.html")
	b.seek(0)
	b.tap(b.place(`[aria-label="Next correction"]`, 0.5))
	b.standsAt(s, 0)
	b.tap(b.place(`[aria-label=Play]`, 0.5))
	b.soon("a tap plays the story", `%s > %v`, playhead, s.Corrections[0].At+0.05)
	b.tap(b.place(".overview input", 0.5))
	b.soon("a tap on the overview goes there", `Math.abs(%s - 15) < 1 && document.querySelector("[aria-label=Play]")`, playhead)
}

// heedsReducedMotion wants the ground to stand still while the player moves.
func heedsReducedMotion(b browser, dir string) {
	tab, canEmulate := b.tab.(*chromium)
	if !canEmulate {
		return
	}
	for _, preference := range []string{"reduce", "no-preference"} {
		_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: preference}},
		})
		must(b.t, err)
		b.open(dir+"/explain.html", 4)
		const frames = 20
		grounds := map[string]bool{}
		for frame := range frames {
			b.seek(10 + 0.05*float64(frame))
			grounds[evaluate[string](b, `document.querySelector(".world .grid").getAttribute("d")`)] = true
		}
		if standsStill := len(grounds) <= frames/5; standsStill != (preference == "reduce") {
			b.t.Errorf("with %s, the camera had %d places in %d frames", preference, len(grounds), frames)
		}
	}
}

// longStory has more than can be kept in full.
const longStory = "steady --bot 0 --bots 1 --duration 140s --network perfect"

func skipsWhatWasNotKept(b browser, dir string) {
	s := jsonIn[savedStory](b.t, dir, "explain.json")
	b.visit("file://"+dir+"/explain.html", 1200, 900)
	kept := s.Full[len(s.Full)-1].From
	b.seek(kept - 15)
	b.shows(".world", "not kept in full.")
	b.soon("the overview shows what was not kept", `document.querySelector(".overview .unkept").offsetWidth > 50`)
	b.click(b.place(`[aria-label=Play]`, 0.5))
	b.soon("playing skips to what was kept", `%s > %v && !document.querySelector(".world .blank").textContent.includes("not kept")`, playhead, kept)
}

// withoutPositions returns a profile whose bot only sends packets.
func withoutPositions(t *testing.T) string {
	t.Helper()
	script, profile := filepath.Join(t.TempDir(), "bot.js"), filepath.Join(t.TempDir(), "profile.json")
	must(t, os.WriteFile(script, []byte(`export default (bot) => { const socket = bot.udp(); bot.joined(); setInterval(() => socket.send(new Uint8Array(9)), 50); }`), 0o600))
	must(t, os.WriteFile(profile, fmt.Appendf(nil, `{"duration": "4s", "warmup": "0s", "network": {"rtt": "40ms", "loss": "20%%"}, "behaviour": "hold-keys",
		"groups": {"all": {"bots": 1, "driver": "script", "options": {"script": %q}}}}`, script), 0o600))
	return profile
}

func playsOnlyLanes(b browser, dir string) {
	b.openOnPhone(dir + "/explain.html")
	b.shows(".player", "no positions,")
	b.soon("the lanes have packets, and there is no scene", `!document.querySelector(".scene") &&
		[".arrived", ".dropped"].every(fate => document.querySelector(".lane.up " + fate).getTotalLength() > 0)`)
	for _, packet := range jsonIn[savedStory](b.t, dir, "explain.json").Packets[:12] {
		b.seek(packet.At + 0.001)
		b.shows(".lane.up p", map[string]string{"delivered": "9 B, took 20 ms", "loss": "9 B, lost"}[packet.Fate])
	}
}
