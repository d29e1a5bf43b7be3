// Package dashboard serves the page and the API of run --live.
//
// It only reads results that the run hands it, and leaves orders with the run's
// Control, so no client can keep a bot waiting.
package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const (
	// connectionsMax keeps clients from taking the files that the bots need.
	connectionsMax = 512
	headerBytesMax = 32 << 10
	// clientTimeout is how long a client may take to send a request, or to take an answer or one update of the page.
	clientTimeout = 10 * time.Second
	idleTimeout   = time.Minute
	// closeGrace is how long the open pages have to take the report.
	closeGrace = 3 * time.Second
)

// A Server shows one run of a test, and steers it.
type Server struct {
	test    *run.Test
	control *run.Control
	// fixed tells why no group can be steered, or is nil.
	fixed error
	guard guard
	feed  *feed
	// latest is the run so far, and blank until it is about to start.
	latest atomic.Pointer[moment]

	http    http.Server
	serving sync.WaitGroup
	// unused holds the connections on which no request has begun. Browsers open some in advance.
	unused sync.Map
}

// New returns a server for the run that will have these options, to which it adds what it needs.
// Without a token, it makes one up.
func New(test *run.Test, options *run.Options, token string) (*Server, error) {
	token = cmp.Or(strings.TrimSpace(token), rand.Text())
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must fit in a header: use only ASCII letters, digits and punctuation")
	}
	s := &Server{test: test, control: test.NewControl(), fixed: test.CheckSteering(options.Shard), guard: guard{token: token}, feed: newFeed()}
	s.latest.Store(newMoment(&result.Result{}))
	options.Control = s.control
	options.Interim = append(options.Interim, func(i *run.Interim) { s.update(i.Result) })
	return s, nil
}

// Serve answers on the listener until Close, and returns the address of the page. The host is the one that the user named.
func (s *Server) Serve(listener net.Listener, host string) string {
	address := listener.Addr().(*net.TCPAddr)
	s.guard.admit(host, address.IP)
	s.http = http.Server{
		Handler: s.handler(), ConnState: s.noteState, ErrorLog: log.New(io.Discard, "", 0),
		ReadTimeout: clientTimeout, WriteTimeout: clientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: headerBytesMax,
	}
	s.serving.Go(func() {
		_ = s.http.Serve(netutil.LimitListener(listener, connectionsMax)) // It retries passing errors, and so ends at Close.
	})
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	page := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(address.Port)), Path: "/", RawQuery: url.Values{"token": {s.guard.token}}.Encode()}
	return page.String()
}

func (s *Server) handler() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /api/status", s.serveStatus)
	api.HandleFunc("GET /api/page", s.feed.serve)
	api.HandleFunc("POST /api/groups/{name}", s.serveChange)
	api.HandleFunc("POST /api/stop", s.serveStop)
	site := http.NewServeMux()
	site.Handle("/api/", s.guard.api(api))
	site.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = report.DashboardPage(w) // The client has gone.
	})
	return s.guard.site(site)
}

func (s *Server) noteState(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		s.unused.Store(conn, nil)
	} else {
		s.unused.Delete(conn)
	}
}

// Close turns the open pages into the report of a result, unless that is nil, and stops
// the server. It waits only for those pages. SavedAs is that of report.RunPage.
func (s *Server) Close(final *result.Result, savedAs string) {
	var page func(io.Writer) error
	if final != nil {
		page = func(w io.Writer) error { return report.RunPage(w, final, savedAs) }
	}
	s.feed.end(page)
	s.http.RegisterOnShutdown(func() {
		for conn := range s.unused.Range {
			conn.(net.Conn).Close()
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // Shutdown has closed the listener, which is all that can fail.
	}
	s.serving.Wait()
}
