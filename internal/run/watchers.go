package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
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

// startsProcesses reports whether the servers are processes that the run starts, and so watches.
func (t *Test) startsProcesses() bool {
	return slices.Contains(t.lineup.ServerMetrics, metric.ServerCPU)
}

// prepareWatch checks what the profile asks to watch.
func (t *Test) prepareWatch() (err error) {
	w := t.profile.Watch
	switch {
	case w.PID > 0 && t.startsProcesses():
		return at(w.Pos, errors.New("watch.pid: loadbot starts this server, and watches its processes anyway: leave it out"))
	case w.PID > 0:
		t.spec.Metrics.Standard = append(t.spec.Metrics.Standard, metric.ServerCPU, metric.ServerMemory)
	}
	for _, series := range w.Prometheus.Series {
		m, fault := watch.NewMetric(series.Name, series.Selector)
		if fault == nil {
			fault = record.CheckCustom(append(t.unscrapedSpec().Metrics.Custom, m.As(m.UsualKind())))
		}
		if fault != nil {
			err = errors.Join(err, at(series.Pos, fmt.Errorf("watch.prometheus.metrics: %w", fault)))
			continue
		}
		t.scraped = append(t.scraped, m)
	}
	for _, threshold := range t.profile.Thresholds {
		name := threshold.Rule[:max(strings.IndexAny(threshold.Rule, ".{"), 0)]
		if t.spec.Virtual && t.isScraped(name) {
			err = errors.Join(err, at(threshold.Pos, fmt.Errorf("%s is not watched on the virtual clock: use --clock real, or leave the rule out", name)))
		}
	}
	return err
}

// unscrapedSpec is the spec as far as it is known before the first scrape.
func (t *Test) unscrapedSpec() record.Spec {
	spec := t.spec
	spec.Metrics.Custom = slices.Clone(spec.Metrics.Custom)
	for _, m := range t.scraped {
		d := m.As(m.UsualKind())
		spec.Metrics.Custom, spec.AnyKind = append(spec.Metrics.Custom, d), append(spec.AnyKind, d.Name)
	}
	return spec
}

func (t *Test) isScraped(name string) bool {
	return slices.ContainsFunc(t.profile.Watch.Prometheus.Series, func(s profiles.Series) bool { return s.Name == name })
}

// watchers read the server's own figures during one session.
type watchers struct {
	// jobs are what runs from the moment that the bots start.
	jobs    []func(ctx context.Context, ended <-chan struct{})
	pollers []poller
	// begin starts the jobs.
	begin func()

	collectors []*record.Collector
	scraper    *watch.Scraper // nil unless the profile names series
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
	s.watchPrometheus()
	return stop, at(s.test.profile.Watch.Pos, errors.Join(s.watchProcesses(), s.watchPprof(ctx)))
}

// watches says that the server is this shard's to watch. Where shards share
// one, the first alone does, so that its figures count once.
func (s *session) watches() bool {
	return s.options.Shard.Index == 0 || s.fleet.Started()
}

func (s *session) timeToOpen() time.Duration {
	if s.fleet.Started() {
		return openingTime
	}
	return 0
}

// poll reads a source into a collector that only it uses.
func (s *session) poll(p poller, c *record.Collector) {
	w := &s.watchers
	players := newHeadcount(s.test.profile.Duration)
	c.Load = func() aggregate.Load { return players.load(s.clock.Now(), s.engine.Playing(), s.engine.Arriving()) }
	p.Source = publishing{p.Source, c, &s.sum}
	w.pollers, w.collectors = append(w.pollers, p), append(w.collectors, c)
	until := max(s.test.profile.Duration-lastReadingBefore, s.test.profile.Duration/2)
	w.jobs = append(w.jobs, func(ctx context.Context, ended <-chan struct{}) { p.Run(ctx, s.clock.Now, until, ended) })
}

// publishing lets interim results and --abort-on-fail see a source's readings.
type publishing struct {
	watch.Source
	collector *record.Collector
	sum       *sharedSum
}

func (p publishing) Read(ctx context.Context, now func() time.Duration) error {
	defer func() { p.sum.add(p.collector.Drain(now())) }()
	return p.Source.Read(ctx, now)
}

func (s *session) watchProcesses() (err error) {
	pid := s.test.profile.Watch.PID
	if !s.watches() || pid == 0 && !s.test.startsProcesses() {
		return nil
	}
	c, servers := s.layout.NewCollector(), &watch.Servers{Live: s.options.Live.Tee(metric.Discard{}, "")}
	if pid > 0 {
		if err = servers.Add(pid, c.Shared()); err != nil {
			return fmt.Errorf("watch.pid: %w on this machine", err)
		}
	}
	for number, server := range s.fleet.Servers {
		if server.Process != nil && server.Process.PID() > 0 {
			_ = servers.Add(server.Process.PID(), c.SharedIn("", number)) // A server that has gone fails its readings.
		}
	}
	s.poll(poller{&watch.Poller{Source: servers, Every: time.Second}, "the server's CPU and memory", func(name string) bool {
		return name == result.NameOf(metric.ServerCPU) || name == result.NameOf(metric.ServerMemory)
	}}, c)
	return nil
}

// scrapeOnce learns the kinds of the server's own metrics, which every shard must know.
func (s *session) scrapeOnce(ctx context.Context) (_ func(), err error) {
	t := s.test
	if len(t.scraped) == 0 || t.spec.Virtual {
		return nil, nil
	}
	if s.watchers.scraper, err = watch.NewScraper(ctx, t.profile.Watch.Prometheus.URL, t.scraped, s.timeToOpen()); err != nil {
		return nil, at(t.profile.Watch.Pos, fmt.Errorf("watch.prometheus: %w", err))
	}
	return nil, nil
}

func (s *session) watchPrometheus() {
	t, scraper := s.test, s.watchers.scraper
	if scraper == nil || !s.watches() {
		return
	}
	c := s.layout.NewCollector()
	scraper.Recorder, scraper.First = c.Shared(), metric.Custom(len(t.spec.Metrics.Custom))
	s.poll(poller{&watch.Poller{Source: scraper, Every: t.profile.Watch.Prometheus.Every}, "watch.prometheus", t.isScraped}, c)
}

func (s *session) watchPprof(ctx context.Context) error {
	p, w := s.test.profile, &s.watchers
	if p.Watch.Pprof.URL == "" || s.options.Shard.Index > 0 {
		return nil
	}
	from, until := s.layout.SpanOf(result.Figure{Phase: p.Watch.Pprof.Phase})
	if from >= until {
		return fmt.Errorf("watch.pprof: the run ends before %s begins: lengthen duration", p.Watch.Pprof.Phase)
	}
	profiler, err := watch.NewProfiler(ctx, p.Watch.Pprof.URL, s.timeToOpen())
	if err != nil {
		return fmt.Errorf("watch.pprof: %w", err)
	}
	w.jobs = append(w.jobs, func(ctx context.Context, ended <-chan struct{}) {
		w.profile, w.profileErr = profiler.Take(ctx, s.clock.Now, time.Duration(from), time.Duration(until), ended)
	})
	return nil
}

// report adds what the watchers found so far, but for the profile.
func (w *watchers) report(o *record.Outcome, rules []rule.Rule) {
	if w.scraper != nil {
		o.Notes = append(o.Notes, w.scraper.Notes...)
	}
	if w.scraper != nil && w.scraper.Recorder != nil {
		reportAbsences(o, w.scraper, rules)
	}
	for _, p := range w.pollers {
		gap, err := p.Failures()
		if err == nil {
			continue
		}
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s: %v", p.key, err))
		for _, rule := range rules {
			if gap && p.gives(rule.Figure.Metric) {
				o.Run.Faults = append(o.Run.Faults, fmt.Sprintf("%s proves nothing, since there is a gap in the readings of %s", rule.Text, rule.Figure.Metric))
			}
		}
	}
}

// reportAbsences tells of the series that were in no scrape.
func reportAbsences(o *record.Outcome, scraper *watch.Scraper, rules []rule.Rule) {
	for _, d := range scraper.Definitions {
		if err := scraper.Absence(d.Name); err != nil {
			o.Warnings = append(o.Warnings, fmt.Sprintf("watch.prometheus: %s: %v", d.Name, err))
		}
	}
	for _, rule := range rules {
		if scraper.Absence(rule.Figure.Metric) != nil {
			o.Run.Faults = append(o.Run.Faults, fmt.Sprintf("%s proves nothing, since no scrape had the series of %s", rule.Text, rule.Figure.Metric))
		}
	}
}
