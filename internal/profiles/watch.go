package profiles

import (
	"cmp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// Watch says which of a server's own figures a run reads, and from where.
type Watch struct {
	PID        int        `key:"pid" min:"1" max:"2147483647" help:"The server's process. Its CPU and memory are read together with those of its descendants."`
	Prometheus Prometheus `key:"prometheus" help:"The server's Prometheus metrics."`
	Pprof      Pprof      `key:"pprof" help:"A Go server's profiles."`
	Pos        config.Pos
}

// Prometheus says what to scrape.
type Prometheus struct {
	URL    string        `key:"url" form:"url" help:"The page from which to scrape the metrics."`
	Every  time.Duration `key:"every" min:"100ms" max:"1h" help:"The time from one scrape to the next. By default it is a second."`
	Series []Series      `key:"metrics" most:"100" help:"The series to read, each under the name that rules use for it."`
}

// A Series gives a name to what a Prometheus selector matches. Whoever scrapes checks both.
type Series struct {
	Name     string `from:"name"`
	Selector string `from:"value"`
	Pos      config.Pos
}

// Pprof says where and when to take a Go server's profiles.
type Pprof struct {
	URL   string `key:"url" form:"url" help:"The address of the server's net/http/pprof, such as http://127.0.0.1:6060/debug/pprof."`
	Phase string `key:"phase" form:"word" help:"The phase at whose end to take the profiles. By default they are taken at the end of the run."`
}

func (r *resolver) completeWatch() {
	prometheus, pprof := &r.profile.Watch.Prometheus, r.profile.Watch.Pprof
	if prometheus.URL != "" {
		prometheus.Every = cmp.Or(prometheus.Every, time.Second)
	}
	if r.faultWithin("watch") {
		return
	}
	fault := func(key, format string, args ...any) { r.Add(r.posOf(key), key, format, args...) }
	if (prometheus.URL == "") != (len(prometheus.Series) == 0) {
		fault("watch.prometheus", "it needs both a url and metrics, such as {rooms: game_rooms}")
	}
	var names []string
	for _, phase := range r.profile.Phases {
		names = append(names, phase.Name)
	}
	switch {
	case pprof.Phase == "":
	case pprof.URL == "":
		fault("watch.pprof", "it needs a url, such as http://127.0.0.1:6060/debug/pprof")
	case len(names) == 0:
		fault("watch.pprof.phase", "the profile has no phases: add one, or leave this out")
	case !slices.Contains(names, pprof.Phase):
		fault("watch.pprof.phase", "unknown phase %s: %s", units.Quote(pprof.Phase), units.Suggest(pprof.Phase, names))
	}
}
