package run

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/profiles"
)

// On the real clock, each worker wakes once a slot and does all that has come
// due, so there is no timer for a packet or a bot. The slots do not add to the
// delay that the bots measure: a core is told when each packet arrived or was
// due, and a packet is sent in the slot nearest to its time.
const (
	slot = time.Millisecond
	// squadsPerWorker is the least that is worth another goroutine's wake-ups.
	squadsPerWorker = 8
	// farewell is how long a run that was cut short waits for goodbyes.
	farewell = 500 * time.Millisecond
	// startSlack is how far past Options.StartAt a run may begin without remark.
	startSlack = 100 * time.Millisecond
)

// A stopwatch is the real clock of a run. It reads 0 until it is started.
type stopwatch struct{ epoch atomic.Pointer[time.Time] }

func (c *stopwatch) start() { c.epoch.Store(new(time.Now())) }

func (c *stopwatch) now() time.Duration {
	if epoch := c.epoch.Load(); epoch != nil {
		return time.Since(*epoch)
	}
	return 0
}

// runReal plays the matches, and returns when it was cut short, or Never.
// Matches have goroutines of their own, so that a slow tick makes no bot late.
func (s *session) runReal(ctx context.Context, matches []int) (stopped time.Duration, err error) {
	players, hosts, err := s.castReal(matches)
	if err != nil {
		return 0, err
	}
	s.profiler.Unlabel()
	s.awaitStart(ctx)
	s.clock.start()

	var playing, hosting sync.WaitGroup
	var botsGone atomic.Bool
	for _, h := range hosts {
		hosting.Go(func() { h.run(&botsGone) })
	}
	for _, p := range players {
		playing.Go(func() { p.run(ctx) })
	}
	s.followProgress(&playing)
	botsGone.Store(true)
	hosting.Wait()

	stopped = driver.Never
	for _, p := range players {
		stopped = min(stopped, p.stopped)
		p.station.Poll() // so that the last datagrams do not pass for lost
		s.canCarry += p.effort.canCarry()
	}
	return stopped, nil
}

// castReal deals the matches and their bots to goroutines.
func (s *session) castReal(matches []int) (players []*player, hosts []*host, err error) {
	cores := s.options.workers()
	worthwhile := (len(matches) + squadsPerWorker - 1) / squadsPerWorker
	network := map[profiles.Transport]func(transport.Clock) transport.Network{
		profiles.Direct: transport.Direct, profiles.VNet: transport.VNet, profiles.UDP: transport.UDP,
	}[s.profile.Transport](s.clock.now)

	if s.server != nil {
		s.watchTicks()
		for range min(max(cores/2, 1), worthwhile) {
			station, err := s.newStation(network)
			if err != nil {
				return nil, nil, err
			}
			hosts = append(hosts, &host{session: s, station: station})
		}
	}
	for range min(max(cores-len(hosts), 1), worthwhile) {
		w, err := s.newWorker(network)
		if err != nil {
			return nil, nil, err
		}
		players = append(players, &player{worker: w, stopped: driver.Never})
	}

	for i, number := range matches {
		var m *match
		if len(hosts) > 0 {
			h := hosts[i%len(hosts)]
			if m, err = s.newMatch(number, h.station); err != nil {
				return nil, nil, err
			}
			h.matches = append(h.matches, m)
		}
		if err := players[i%len(players)].newSquad(number, m); err != nil {
			return nil, nil, err
		}
	}
	return players, hosts, nil
}

func (s *session) watchTicks() {
	server := probe.Server{Now: s.clock.now, From: s.profile.Warmup, Until: s.profile.Duration}
	if profiled, ok := s.server.(driver.Profiled); ok {
		server.Systems = profiled.Systems()
	}
	s.ticks = s.profiler.Watch(server)
}

func (s *session) awaitStart(ctx context.Context) {
	at := s.options.StartAt
	if at.IsZero() {
		return
	}
	select {
	case <-time.After(time.Until(at)):
	case <-ctx.Done():
	}
	if late := time.Since(at); late > startSlack {
		s.warnf("started %v after --start-at, so its timeline is shifted by that much; choose a later time",
			late.Round(time.Millisecond))
		if s.options.Warn != nil {
			s.options.Warn(s.warnings[len(s.warnings)-1])
		}
	}
}

// followProgress reports progress until the workers are done.
func (s *session) followProgress(workers *sync.WaitGroup) {
	if s.options.Progress == nil {
		workers.Wait()
		return
	}
	done := make(chan struct{})
	go func() {
		workers.Wait()
		close(done)
	}()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			s.shared.publish(s.clock.now())
			s.options.Progress(s.layout.Progress(s.clock.now()))
		}
	}
}

// rest waits for the slot after the one that began at the given time. A
// worker with no time to spare still lets the others run.
func (s *session) rest(began time.Duration) {
	if spare := began + slot - s.clock.now(); spare > 0 {
		time.Sleep(spare)
	} else {
		runtime.Gosched()
	}
}

// A host runs matches on the real clock.
type host struct {
	*session
	station transport.Station
	matches []*match
}

func (h *host) run(botsGone *atomic.Bool) {
	for !botsGone.Load() {
		began := h.clock.now()
		if behind := h.pass(); behind {
			runtime.Gosched()
		} else {
			h.rest(began)
		}
	}
	h.poll()
	for _, m := range h.matches {
		m.close(h.clock.now())
	}
}

// pass gives each match that is due one tick, and reports whether any needs more.
func (h *host) pass() (behind bool) {
	polled := h.poll()
	now := polled
	for _, m := range h.matches {
		if m.deadline > now {
			continue
		}
		if now = h.clock.now(); now-polled > slot/4 { // a tick must see the inputs that came before it
			polled = h.poll()
			now = h.clock.now()
		}
		m.advance(now)
		behind = behind || m.deadline <= now
	}
	return behind
}

func (h *host) poll() (began time.Duration) {
	h.profiler.Label(probe.Links)
	began = h.clock.now()
	h.station.Poll()
	return began
}
