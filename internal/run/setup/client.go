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

// newClient has connections and cookies of its own, as each player has.
func newClient(source netip.Addr, allows func(string) bool) *http.Client {
	dialer := new(net.Dialer)
	if source.IsValid() {
		dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	}
	jar, _ := cookiejar.New(nil) // never fails
	return &http.Client{
		Jar: jar,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, ForceAttemptHTTP2: true,
			MaxIdleConns: 1, MaxResponseHeaderBytes: maxHeaderBytes,
		},
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			next.Header.Del("Referer") // a query may hold a token
			switch {
			case !allows(next.URL.Hostname()):
				return notAllowed("was redirected to", next.URL.Hostname())
			case len(earlier) > maxRedirects:
				return &failure{reason: "too many redirects"}
			}
			return nil
		},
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
		return &failure{reason: "bad certificate", hint: "this machine does not trust it: add its authority to the system's, or on Linux name it in SSL_CERT_FILE"}
	}
	return &failure{reason: "connection failed", hint: "check that the URL has the right scheme and port, and that source can reach it"}
}
