package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run/watch"
)

const (
	// openingTime is how long a server that has just started may take to open its HTTP port.
	openingTime = 3 * time.Second
	// lastReadingBefore the end, the server is still under load. At the end, the bots have gone.
	lastReadingBefore = 250 * time.Millisecond
)

func (t *Test) startsPrograms() bool {
	return t.needs.Servers == participant.Started && t.needs.Programs
}

// prepareWatch adds the server's own metrics to the spec. Only a scrape tells
// a series' kind, so until then it has the first that its rules allow.
func (t *Test) prepareWatch() (err error) {
	w := t.profile.Watch
	switch {
	case w.PID > 0 && t.startsPrograms():
		return at(w.Pos, errors.New("watch.pid: loadbot starts this server, and watches its processes anyway: leave it out"))
	case w.PID > 0 || t.startsPrograms():
		t.spec.Metrics.Standard = append(t.spec.Metrics.Standard, metric.ServerCPU, metric.ServerMemory)
	}
	for _, series := range w.Series {
		m, failure := watch.NewMetric(series.Name, series.Selector)
		custom := slices.Clip(t.spec.Metrics.Custom)
		t.spec.Metrics.Custom = append(custom, m.As(t.likelyKind(m)))
		if _, invalid := record.NewLayout(t.spec); invalid != nil || failure != nil {
			t.spec.Metrics.Custom = custom
			err = errors.Join(err, at(series.Pos, fmt.Errorf("watch.prometheus.metrics: %w", cmp.Or(failure, invalid))))
		}
		t.scraped = append(t.scraped, m)
	}
	return err
}

func (t *Test) likelyKind(m watch.Metric) metric.Kind {
	best, fewest := metric.Gauge, len(t.profile.Thresholds)+1
	for _, kind := range append([]metric.Kind{m.UsualKind()}, result.Kinds...) {
		spec, faults := t.spec, 0
		spec.Virtual, spec.Metrics = false, metric.Set{Custom: []metric.Definition{m.As(kind)}}
		layout, err := record.NewLayout(spec)
		if err != nil {
			break
		}
		for _, threshold := range t.profile.Thresholds {
			if _, err := layout.ParseRule(threshold.Rule); err != nil {
				faults++
			}
		}
		if faults < fewest {
			best, fewest = kind, faults
		}
	}
	return best
}

// unscraped returns the spec with room for the scraped metrics, in place of them and their rules.
func (t *Test) unscraped() record.Spec {
	spec, own := t.spec, len(t.spec.Metrics.Custom)-len(t.scraped)
	spec.Rules = slices.DeleteFunc(slices.Clone(spec.Rules), func(r rule.Rule) bool { return t.isScraped(r.Figure.Metric) })
	spec.Metrics.Custom, spec.Spare = spec.Metrics.Custom[:own:own], len(t.scraped)
	return spec
}

func (t *Test) isScraped(name string) bool {
	return slices.ContainsFunc(t.profile.Watch.Series, func(s profiles.Series) bool { return s.Name == name })
}

// watchers read the server's own figures during one session.
type watchers struct {
	// pids holds the process of each server that the game has started, by its number.
	pids map[int]int
	// jobs are what runs from the moment that the bots start.
	jobs    []func(ctx context.Context, ended <-chan struct{})
	pollers []poller
	// begin starts the jobs.
	begin func()

	collectors []*record.Collector
	notes      []string
	profile    *result.ServerProfile
	profileErr error
}

type poller struct {
	*watch.Poller
	// key is the part of the profile that it serves, and gives tells its metrics.
	key   string
	gives func(metric string) bool
}

// startWatchers is the last service, so it stops while the servers still run.
func (s *session) startWatchers(ctx context.Context) (func(), error) {
	w := &s.watchers
	ended := make(chan struct{})
	var running sync.WaitGroup
	w.begin = func() {
		for _, job := range w.jobs {
			running.Go(func() { job(ctx, ended) })
		}
	}
	stop := func() {
		close(ended)
		running.Wait()
	}
	if s.test.spec.Virtual {
		return stop, nil
	}
	return stop, at(s.test.profile.Watch.Pos, errors.Join(s.watchProcesses(), s.watchPrometheus(ctx), s.watchPprof(ctx)))
}

// watches says that the server is this shard's to watch. Where shards share
// one, the first alone does, so that its figures count once.
func (s *session) watches() bool {
	return s.options.Shard.Index == 0 || s.test.needs.Servers == participant.Started
}

func (s *session) timeToOpen() time.Duration {
	if s.test.needs.Servers == participant.Started {
		return openingTime
	}
	return 0
}

// poll reads a source into a collector that only it uses.
func (s *session) poll(p poller, c *record.Collector) {
	w := &s.watchers
	p.Source = publishing{p.Source, c}
	w.pollers, w.collectors = append(w.pollers, p), append(w.collectors, c)
	until := max(s.test.profile.Duration-lastReadingBefore, s.test.profile.Duration/2)
	w.jobs = append(w.jobs, func(ctx context.Context, ended <-chan struct{}) { p.Run(ctx, s.clock.Now, until, ended) })
}

// publishing lets --abort-on-fail see a source's readings.
type publishing struct {
	watch.Source
	collector *record.Collector
}

func (p publishing) Read(ctx context.Context, now func() time.Duration) error {
	defer p.collector.Publish(now())
	return p.Source.Read(ctx, now)
}

func (s *session) watchProcesses() (err error) {
	pid := s.test.profile.Watch.PID
	if !s.watches() || pid == 0 && !s.test.startsPrograms() {
		return nil
	}
	c, servers := s.layout.NewCollector(), &watch.Servers{Live: s.options.Live.Tee(metric.Discard{}, "")}
	if pid > 0 {
		if err = servers.Add(pid, c.Shared()); err != nil {
			return fmt.Errorf("watch.pid: %w on this machine", err)
		}
	}
	for number, pid := range s.watchers.pids {
		_ = servers.Add(pid, c.SharedIn(-1, number)) // A server that has gone fails its readings.
	}
	s.poll(poller{&watch.Poller{Source: servers, Every: time.Second}, "the server's CPU and memory", func(name string) bool {
		return name == result.NameOf(metric.ServerCPU) || name == result.NameOf(metric.ServerMemory)
	}}, c)
	return nil
}

// watchPrometheus scrapes once in every shard, since all must know the metrics' kinds.
func (s *session) watchPrometheus(ctx context.Context) error {
	t := s.test
	if len(t.scraped) == 0 {
		return nil
	}
	scraper, err := watch.NewScraper(ctx, t.profile.Watch.PrometheusURL, t.scraped, s.timeToOpen())
	if err == nil {
		s.shared.mu.Lock() // A server that has started may be printing samples.
		scraper.First, err = s.layout.Extend(scraper.Definitions, t.spec.Rules)
		s.shared.mu.Unlock()
	}
	if err != nil {
		return fmt.Errorf("watch.prometheus: %w", err)
	}
	s.watchers.notes = scraper.Notes
	if s.watches() {
		c := s.layout.NewCollector()
		scraper.Recorder = c.Shared()
		s.poll(poller{&watch.Poller{Source: scraper, Every: t.profile.Watch.ScrapeEvery}, "watch.prometheus", t.isScraped}, c)
	}
	return nil
}

func (s *session) watchPprof(ctx context.Context) error {
	p, w := s.test.profile, &s.watchers
	if p.Watch.PprofURL == "" || s.options.Shard.Index > 0 {
		return nil
	}
	from, until := s.layout.SpanOf(result.Figure{Phase: p.Watch.PprofPhase})
	if from >= until {
		return fmt.Errorf("watch.pprof: the run ends before %s begins: lengthen duration", p.Watch.PprofPhase)
	}
	profiler, err := watch.NewProfiler(ctx, p.Watch.PprofURL, s.timeToOpen())
	if err != nil {
		return fmt.Errorf("watch.pprof: %w", err)
	}
	w.jobs = append(w.jobs, func(ctx context.Context, ended <-chan struct{}) {
		w.profile, w.profileErr = profiler.Take(ctx, s.clock.Now, time.Duration(from), time.Duration(until), ended)
	})
	return nil
}

// report adds what the watchers found, once they have stopped.
func (w *watchers) report(o *record.Outcome, rules []rule.Rule) {
	o.ServerProfile, o.Notes = w.profile, append(o.Notes, w.notes...)
	if w.profileErr != nil {
		o.Warnings = append(o.Warnings, fmt.Sprintf("watch.pprof: a profile is missing: %v", w.profileErr))
	}
	for _, p := range w.pollers {
		if p.Err() == nil {
			continue
		}
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s: %v", p.key, p.Err()))
		for _, rule := range rules {
			if p.Gap && p.gives(rule.Figure.Metric) {
				o.Run.Faults = append(o.Run.Faults, fmt.Sprintf("%s proves nothing, since there is a gap in the readings of %s", rule.Text, rule.Figure.Metric))
			}
		}
	}
}
