package live

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// The paths that an Endpoint answers.
const (
	MetricsPath = "/metrics"
	PprofPath   = "/debug/pprof/"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// closeGrace lets a scrape that has begun come to its end.
	closeGrace = time.Second
)

// Address turns HOST:PORT, :PORT or PORT into an address to listen on. Without
// a host it is on loopback, so that nothing is opened to a network by accident.
func Address(text string) (string, error) {
	whole := text
	if !strings.Contains(text, ":") {
		whole = ":" + text
	}
	host, port, err := net.SplitHostPort(whole)
	if err != nil {
		return "", fmt.Errorf("%q is not HOST:PORT; write it like 127.0.0.1:9000, [::1]:9000 or :9000", text)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%q has no port from 0 to 65535; write it like 127.0.0.1:9000, or :0 for any free port", text)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Pages is what an Endpoint shows.
type Pages struct {
	// Metrics, unless nil, are served at MetricsPath.
	Metrics *Metrics
	// Pprof serves Go's profiles under PprofPath.
	Pprof bool
}

// An Endpoint serves Pages over HTTP until it is closed.
type Endpoint struct {
	http    *http.Server
	address *net.TCPAddr
	done    chan struct{}
}

// Listen starts a server on an address that Address returned.
func Listen(address string, pages Pages) (*Endpoint, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, transport.ListenError(address, err)
	}
	e := &Endpoint{
		http: &http.Server{
			Handler:           pages.handler(),
			ReadHeaderTimeout: headerTimeout,
			IdleTimeout:       idleTimeout,
			ErrorLog:          log.New(io.Discard, "", 0),
		},
		address: listener.Addr().(*net.TCPAddr),
		done:    make(chan struct{}),
	}
	go func() {
		defer close(e.done)
		_ = e.http.Serve(listener) // It retries passing errors, and so ends at Close.
	}()
	return e, nil
}

// URL returns the address of a path on this server.
func (e *Endpoint) URL(path string) string { return "http://" + e.address.String() + path }

// OnLoopback reports whether only this machine can reach the server.
func (e *Endpoint) OnLoopback() bool { return e.address.IP.IsLoopback() }

// Close stops the server.
func (e *Endpoint) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if e.http.Shutdown(ctx) != nil {
		_ = e.http.Close() // Shutdown has closed the listener, which is all that can fail.
	}
	<-e.done
}

func (p Pages) handler() http.Handler {
	mux := http.NewServeMux()
	home := MetricsPath
	if p.Pprof {
		home = PprofPath
		mux.HandleFunc(PprofPath, pprof.Index)
		mux.HandleFunc(PprofPath+"cmdline", pprof.Cmdline)
		mux.HandleFunc(PprofPath+"profile", pprof.Profile)
		mux.HandleFunc(PprofPath+"symbol", pprof.Symbol)
		mux.HandleFunc(PprofPath+"trace", pprof.Trace)
	}
	if p.Metrics != nil {
		mux.Handle(MetricsPath, p.Metrics.handler())
	}
	mux.Handle("/{$}", http.RedirectHandler(home, http.StatusFound))
	return mux
}
