package setup

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"syscall"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 64 << 10
)

// A client has connections and cookies of its own, as each player has.
type client struct {
	dialer net.Dialer
	jar    http.CookieJar
	allows func(host string) bool
	// transports has one for each way that steps use TLS.
	transports map[*tls.Config]*http.Transport
}

func newClient(source netip.Addr, allows func(string) bool) *client {
	c := &client{allows: allows, transports: map[*tls.Config]*http.Transport{}}
	c.jar, _ = cookiejar.New(nil) // never fails
	if source.IsValid() {
		c.dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	}
	return c
}

func (c *client) do(s *step, request *http.Request) (*http.Response, error) {
	if c.transports[s.tls] == nil {
		c.transports[s.tls] = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: c.dialer.DialContext, TLSClientConfig: s.tls.Clone(), ForceAttemptHTTP2: true,
			MaxIdleConns: 1, MaxResponseHeaderBytes: maxHeaderBytes,
		}
	}
	follow := func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer") // a query may hold a token
		switch {
		case s.savesLocation():
			return http.ErrUseLastResponse
		case !c.allows(next.URL.Hostname()):
			return notAllowed("was redirected to", next.URL.Hostname())
		case len(earlier) > maxRedirects:
			return &failure{reason: "too many redirects"}
		}
		return nil
	}
	return (&http.Client{Jar: c.jar, Transport: c.transports[s.tls], CheckRedirect: follow}).Do(request)
}

func (c *client) close() {
	for _, transport := range c.transports {
		transport.CloseIdleConnections()
	}
}

// A failure is why a step did not work. Its reason is the same for all bots that fail so.
type failure struct {
	reason, hint string
	// retryAfter is how long the server asked to be left alone.
	retryAfter time.Duration
	// ours is set if this machine is to blame.
	ours error
}

func (f *failure) Error() string { return f.reason }

func (f *failure) end(session *engine.Session, step string) {
	session.Failure = driver.Status{State: driver.Failed, Reason: step + ": " + f.reason, Hint: f.hint}
	if f.reason == driver.TargetNotAllowed {
		session.Failure.Reason, session.Failure.Hint = f.reason, "the step "+step+" "+f.hint
	}
	session.RetryAfter, session.Err = f.retryAfter, f.ours
}

func notAllowed(how, host string) *failure {
	return &failure{reason: driver.TargetNotAllowed, hint: fmt.Sprintf("%s %s; if that is yours, add it to allow_targets", how, units.Quote(host))}
}

// failureOf sorts a request's error by its kind alone, since its words have the URL.
func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	_, isLookup := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errno == syscall.EMFILE, errno == syscall.ENFILE, errno == syscall.EADDRNOTAVAIL, errno == syscall.EADDRINUSE:
		return &failure{reason: "no socket", ours: fmt.Errorf("%w: a setup step found no socket or port free: %w", path.ErrTooManyBots, errno)}
	case errors.Is(err, context.DeadlineExceeded):
		return &failure{reason: driver.NoAnswer, hint: "no reply came within the step's timeout"}
	case transport.IsRefusal(err):
		return &failure{reason: "refused", hint: "nothing is listening at the step's URL"}
	case isLookup:
		return &failure{reason: "unknown host", hint: "check the name in the step's URL"}
	case isCertificate:
		return &failure{reason: "bad certificate", hint: "this machine does not trust it for that host: name its authority in the step's tls.ca"}
	case operation != nil && operation.Op == "remote error": // an alert of TLS
		return &failure{reason: "certificate refused", hint: "the server wants a client certificate that it trusts: give the step tls.cert and tls.key"}
	}
	return &failure{reason: "connection failed", hint: "check that the URL has the right scheme and port, and that source can reach it"}
}
