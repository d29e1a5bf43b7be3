package dashboard

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A moment is the run so far.
type moment struct {
	*result.Result
	// recent is the latest point of the timeline that is a second long, or else the first.
	recent result.Point
	// metrics gives those of recent as JSON. They are the dear part of a status, however often it is asked for.
	metrics func() (json.RawMessage, error)
}

func newMoment(r *result.Result) *moment {
	m := &moment{Result: r, recent: result.Point{Figures: result.Figures{Metrics: result.Metrics{}}}}
	for i, point := range slices.Backward(r.Timeline) {
		m.recent = point
		if point.At-r.PointStart(i) >= result.Seconds(time.Second) {
			break
		}
	}
	m.metrics = sync.OnceValues(func() (json.RawMessage, error) { return json.Marshal(m.recent.Metrics) })
	return m
}

// update is called by the run, and does no more than leave the result for those who will ask.
func (s *Server) update(r *result.Result) {
	s.latest.Store(newMoment(r))
	if s.feed.isRested() {
		s.showPage()
	}
}

func (s *Server) showPage() {
	page := report.Dashboard{Result: s.latest.Load().Result, Networks: s.test.Profile().NetworkNames()}
	if page.Result.Format == 0 { // The run has yet to give its first.
		return
	}
	if s.fixed != nil {
		page.Fixed = s.fixed.Error()
	}
	for _, g := range s.control.Groups() {
		page.Groups = append(page.Groups, report.GroupState{Name: g.Name, Bots: g.Bots, Playing: g.Playing, Network: g.Network})
	}
	// No result comes while servers start, or the run waits for --start-at.
	s.feed.show(page.HTML, page.Result.Run.Elapsed == 0)
}

type status struct {
	Elapsed    result.Seconds     `json:"elapsed"`
	Duration   result.Seconds     `json:"duration"`
	Groups     map[string]group   `json:"groups"`
	Thresholds []result.Threshold `json:"thresholds"`
	Metrics    json.RawMessage    `json:"metrics"`
	// MetricsAt is the end of the stretch that Metrics cover.
	MetricsAt result.Seconds    `json:"metrics_at"`
	Blame     []result.Blame    `json:"blame"`
	Steering  []result.Steering `json:"steering"`
}

type group struct {
	Bots    int    `json:"bots"`
	Playing int    `json:"playing"`
	Joining int    `json:"joining"`
	Network string `json:"network"`
}

func (s *Server) groups() map[string]group {
	groups := map[string]group{}
	for _, g := range s.control.Groups() {
		groups[g.Name] = group{Bots: g.Bots, Playing: g.Playing, Joining: g.Joining, Network: g.Network}
	}
	return groups
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	m := s.latest.Load()
	metrics, err := m.metrics()
	if err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	answer(w, http.StatusOK, status{
		Elapsed:  max(m.Run.Elapsed, result.Seconds(s.control.Elapsed().Truncate(time.Millisecond))),
		Duration: result.Seconds(s.test.Profile().Duration),
		Groups:   s.groups(), Thresholds: list(m.Thresholds), Metrics: metrics, MetricsAt: m.recent.At,
		Blame: list(m.Blame), Steering: list(s.control.Changes()),
	})
}

// list is never null in JSON.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func answer(w http.ResponseWriter, code int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = report.WriteJSON(w, document) // The client has gone.
}

func refuse(w http.ResponseWriter, code int, why string) {
	answer(w, code, map[string]string{"error": why})
}
