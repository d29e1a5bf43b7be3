package profiles

import "testing"

func TestAWatchIsWrittenAsItWasRead(t *testing.T) {
	p := mustLoad(t, `
phases: {peak: {from: 5s}}
watch:
  pid: 4242
  prometheus: {url: "http://127.0.0.1:9100/metrics", metrics: {rooms: game_rooms, eu: 'game_players{region="eu"}'}}
  pprof: {url: "http://127.0.0.1:6060/debug/pprof", phase: peak}`)
	again := mustLoad(t, resolved(t, p))
	assertSame(t, p, again)
	if again.Watch.Prometheus.Series[1].Selector != `game_players{region="eu"}` || again.Watch.Pprof.Phase != "peak" {
		t.Errorf("got %+v", again.Watch)
	}
}

func TestAFaultyWatchNamesItsRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"watch: {prometheus: {url: 'http://127.0.0.1:1'}}":                           "…needs both a url and metrics…",
		"watch: {pprof: {url: '127.0.0.1:6060'}}":                                    "…begins with http://…",
		"watch: {pprof: {url: 'http://ann:swordfish@127.0.0.1'}}":                    "…watch.pprof.url: a password in it would be saved…",
		"watch: {pprof: {url: 'http://127.0.0.1/?api_key=swordfish'}}":               "…watch.pprof.url: a password in it would be saved…",
		"phases: {peak: {}}\nwatch: {pprof: {url: 'http://127.0.0.1', phase: peek}}": `…did you mean "peak"?`,
	} {
		_, err := loadText(text)
		assertFaults(t, err, want)
	}
}
