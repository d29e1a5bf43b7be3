package profiles

import (
	"errors"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// maxWatched bounds the series that are taken from a scrape.
const maxWatched = 100

// Watch says which of a server's own figures a run reads, and from where.
type Watch struct {
	// PID is the process of a server on this machine, or 0.
	PID int
	// PrometheusURL is scraped every ScrapeEvery, for Series.
	PrometheusURL string
	ScrapeEvery   time.Duration
	Series        []Series
	// PprofURL is profiled in PprofPhase or, if that is empty, after the warm-up.
	PprofURL, PprofPhase string
	Pos                  config.Pos
}

// A Series gives a name to what a Prometheus selector matches. Whoever scrapes checks both.
type Series struct {
	Name, Selector string
	Pos            config.Pos
}

func watch(p *Profile) codec {
	w := &p.Watch
	c := block(
		field{"pid", "The process whose CPU and memory, with its descendants', are the server's.", count(&w.PID, 1, math.MaxInt32).onlyIf(w.PID > 0)},
		field{"prometheus", "The server's Prometheus metrics.", block(
			field{"url", "Where to scrape them.", httpURL(&w.PrometheusURL)},
			field{"every", "The time from one scrape to the next.", duration(&w.ScrapeEvery, 100*time.Millisecond, time.Hour)},
			field{"metrics", "Their series, by the names that rules use.", watchedSeries(&w.Series)},
		).onlyIf(w.PrometheusURL != "")},
		field{"pprof", "A Go server's profiles.", block(
			field{"url", "Its net/http/pprof, such as http://127.0.0.1:6060/debug/pprof.", httpURL(&w.PprofURL)},
			field{"phase", "The phase at whose end to take them. Left out, the end of the run.", word(&w.PprofPhase).onlyIf(w.PprofPhase != "")},
		).onlyIf(w.PprofURL != "")},
	).onlyIf(w.PID > 0 || w.PrometheusURL != "" || w.PprofURL != "")
	read := c.read
	c.read = func(r *resolver, v *config.Value, path string) {
		before := len(r.Faults)
		w.Pos, w.ScrapeEvery = v.Pos, time.Second
		if read(r, v, path); len(r.Faults) == before {
			r.checkWatch(w)
		}
	}
	return c
}

func (r *resolver) checkWatch(w *Watch) {
	fault := func(key, format string, args ...any) { r.Add(r.posOf(key), key, format, args...) }
	if (w.PrometheusURL == "") != (len(w.Series) == 0) {
		fault("watch.prometheus", "it needs both a url and metrics, such as {rooms: game_rooms}")
	}
	var names []string
	for _, phase := range r.profile.Phases {
		names = append(names, phase.Name)
	}
	switch i := slices.Index(names, w.PprofPhase); {
	case w.PprofPhase == "":
	case w.PprofURL == "":
		fault("watch.pprof", "it needs a url, such as http://127.0.0.1:6060/debug/pprof")
	case len(names) == 0:
		fault("watch.pprof.phase", "the profile has no phases: add one, or leave this out")
	case i < 0:
		fault("watch.pprof.phase", "unknown phase %s: %s", units.Quote(w.PprofPhase), units.Suggest(w.PprofPhase, names))
	}
}

func httpURL(into *string) codec {
	parse := func(text string) (string, error) {
		switch u, err := url.Parse(text); {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
			return "", errors.New("expected a URL that begins with http:// or https://")
		case u.User != nil, secret.ReplaceNamed("", text, func(_, _ string) string { return "" }) != text:
			return "", errors.New("a password in it would be saved with the result: reach the server through a tunnel or a port that needs none")
		}
		return text, nil
	}
	return single(into, config.Tickless(parse), config.Text, ofType("string"))
}

func watchedSeries(into *[]Series) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			if len(v.Items) > maxWatched {
				r.Add(v.Pos, path, "%d metrics are above the limit of %d", len(v.Items), maxWatched)
				return
			}
			for item, path := range r.Named(v, path) {
				if r.IsScalar(item, path) {
					*into = append(*into, Series{item.Key, item.Text, item.Pos})
				}
			}
		},
		write: func(w *writer) *config.Value {
			return w.named(len(*into), func(i int) *config.Value { return config.Text((*into)[i].Selector).As((*into)[i].Name) })
		},
		schema: func() *schema { return namedSchema(ofType("string")()) },
	}
}
