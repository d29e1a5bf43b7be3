package dashboard

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// A guard keeps out all but the user. Any page in their browser can send requests
// to loopback, and can read the answers if it makes its own name lead there.
type guard struct {
	token string
	// names are those of this server. An address cannot be made to lead elsewhere, so off loopback, anyAddress will do.
	names      []string
	anyAddress bool
}

// admit takes the host that the user named, and the address that the server listens on.
func (g *guard) admit(host string, listening net.IP) {
	g.names, g.anyAddress = []string{"localhost", strings.ToLower(host)}, !listening.IsLoopback()
	if own, err := os.Hostname(); err == nil && g.anyAddress {
		g.names = append(g.names, strings.ToLower(own))
	}
}

// isOurs passes over the port, which a tunnel may change.
func (g *guard) isOurs(hostPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	if addr, err := netip.ParseAddr(host); err == nil {
		return g.anyAddress || addr.IsLoopback()
	}
	return slices.Contains(g.names, host)
}

// site guards every request.
func (g *guard) site(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", "frame-ancestors 'none'")
		header.Set("Referrer-Policy", "same-origin") // With no-referrer, some browsers call the page's own origin null.
		header.Set("X-Content-Type-Options", "nosniff")
		if !g.isOurs(r.Host) {
			refuse(w, http.StatusForbidden, "this server does not go by that name: use the address that loadbot printed, or give the name to --live")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// api guards all that tells of the run or changes it.
func (g *guard) api(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case isFromElsewhere(r):
			refuse(w, http.StatusForbidden, "the request comes from another origin, and only the run's own page may send one")
		case !g.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, `the token is wrong or missing: send "Authorization: Bearer TOKEN", with the one in the address that loadbot printed`)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isFromElsewhere differs from http.CrossOriginProtection, which lets any page send a GET.
func isFromElsewhere(r *http.Request) bool {
	isOwn := slices.Contains([]string{"", "http://" + r.Host, "https://" + r.Host}, r.Header.Get("Origin"))
	return !isOwn || !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

func (g *guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}
