// Package profiling records loadbot's own process: in files for Go's tools, as
// traces of slow ticks, and over HTTP.
package profiling

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/live"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// A Session is all that has been set going. The zero value records nothing.
type Session struct {
	Files []File
	// Metrics is nil unless they are served.
	Metrics host.Monitor

	flight  *probe.FlightRecorder
	servers []*live.Endpoint
	// servesPprof says that a profile may be asked for at any time.
	servesPprof bool
}

// TraceSlowTicks saves in dir a trace around the slowest ticks that reach the limit.
func (s *Session) TraceSlowTicks(limit time.Duration, dir string) (err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	s.flight, err = probe.StartFlightRecorder(limit, dir)
	return err
}

// Serve shows Metrics at one address and Go's profiles at another, or both at
// the same. It leaves out the one whose address is empty, and its server is nil.
func (s *Session) Serve(metricsAddress, pprofAddress string) (metrics, pprof *live.Endpoint, err error) {
	if metricsAddress != "" {
		pages := live.Pages{Metrics: live.NewMetrics(), Pprof: pprofAddress == metricsAddress}
		s.Metrics = pages.Metrics
		metrics, err = live.Listen(metricsAddress, pages)
		if err != nil {
			return nil, nil, fmt.Errorf("--metrics: %w", err)
		}
		s.servers = append(s.servers, metrics)
	}
	s.servesPprof = pprofAddress != ""
	switch pprofAddress {
	case "":
		return metrics, nil, nil
	case metricsAddress:
		return metrics, metrics, nil
	}
	if pprof, err = live.Listen(pprofAddress, live.Pages{Pprof: true}); err != nil {
		return nil, nil, fmt.Errorf("--pprof: %w", err)
	}
	s.servers = append(s.servers, pprof)
	return metrics, pprof, nil
}

// Profiler is for the run that is being recorded.
func (s *Session) Profiler() *probe.Profiler {
	// Labels cost a little in every tick, and only CPU and goroutine profiles show them.
	labels := s.servesPprof || slices.ContainsFunc(s.Files, func(f File) bool { return f.Flag == "cpuprofile" })
	return probe.New(labels, s.flight)
}

// Close ends the session. It discards the Files that were not saved, and tells
// if the trace of a slow tick was lost.
func (s *Session) Close() error {
	for _, f := range s.Files {
		_ = f.stop(io.Discard)
		f.out.Discard()
	}
	for _, server := range s.servers {
		server.Close()
	}
	if s.flight == nil {
		return nil
	}
	return s.flight.Stop()
}
