package watchdog

import (
	"regexp"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
)

const (
	// routesMax are judged for a bot.
	routesMax = 32
	// A request has hung only after hangMin, since a server may take its time over one beside the game.
	hangMin = time.Second
	// A long poll is renewed within renewedWithin of its answer.
	renewedWithin = 25 * time.Millisecond
)

var (
	requestLine = regexp.MustCompile(`^([A-Z]{3,7} /[!->@-~]{0,200})[^ \r\n]* HTTP/1\.`)
	// identifier matches the parts of a path that name a player or a match.
	identifier = regexp.MustCompile(`/(\d[^/]*|[^/]{16,})`)
)

// A route is the requests of one HTTP method and path. Each gets one answer, so it is known when the server owes one.
type route struct {
	name string
	// answers is of how long they took. The last was written at answered, and reached the bot at heard.
	answers         moments
	answered, heard time.Duration
	renewals        float64
}

// A request is the last on a connection.
type request struct {
	*route
	// arrived is when it reached the server, or 0 if it has not or is over.
	arrived time.Duration
	// renews says that it followed an answer at once, as a long poll does, which a healthy server may hold.
	renews bool
	over   bool
}

// readRequest takes a write of the client, which may begin one. With too many routes, it has none.
func (c *Conn) readRequest(at time.Duration, data []byte) {
	line := requestLine.FindSubmatch(data)
	if line == nil {
		return
	}
	name, routes := string(identifier.ReplaceAll(line[1], []byte("/*"))), c.apart.routes
	if routes[name] == nil && len(routes) < routesMax {
		// What follows an identifier may be the rest of a secret.
		routes[name] = &route{name: strings.SplitAfter(name, "/*")[0]}
	}
	r := routes[name]
	c.http, c.request = true, request{route: r, renews: r != nil && r.heard > 0 && at-r.heard <= renewedWithin}
	if c.request.renews {
		r.renewals++
	}
}

// isWaiting reports whether the request is with the server, which has answered no other of its route since.
func (r *request) isWaiting() bool { return r.route != nil && r.arrived > 0 && r.arrived >= r.answered }

// mayBeHeld reports whether the request looks like a long poll, or too little is known of its route.
func (r *request) mayBeHeld() bool {
	return r.renews || 2*r.renewals > r.answers.n || r.answers.n < habitBeats
}

// endRequest judges a request that the server has answered, or that the bot waits for no longer.
func (c *Conn) endRequest(now, least time.Duration) (hung bool) {
	w, r := c.watchdog, &c.request
	wait, waiting := blame.Interval{From: max(r.arrived, w.joined), Until: now}, r.isWaiting()
	r.arrived, r.over = 0, true
	if !waiting || w.owner == nil {
		return false
	}
	if wait.Length() > Noticeable {
		c.apart.slow = append(c.apart.slow, wait)
	}
	switch allowance := max(r.answers.limit(), least); {
	case wait.Length() <= allowance:
	case !r.mayBeHeld():
		unanswered := &rules{party: blame.Server, text: "the server left " + r.name + " unanswered"}
		c.apart.found = append(c.apart.found, suspect{pause: pause{Interval: wait}, rules: unanswered, allowance: allowance})
		return true
	case wait.Length() > habitAfter:
		w.owner.Unsure("the server kept " + r.name + " waiting for seconds, and loadbot cannot tell a long poll from a path that hangs")
	}
	return false
}

// answerRequest takes a write of the server, which may begin its response.
func (c *Conn) answerRequest(now time.Duration) {
	r := &c.request
	if r.route == nil || r.over {
		return
	}
	took, waiting := now-r.arrived, r.isWaiting()
	if hung := c.endRequest(now, hangMin); waiting && !hung {
		r.answers.add(took)
	}
	r.answered = now
	if c.watchdog.owner != nil && len(c.apart.slow) >= pausesMax {
		c.watchdog.judge(now)
	}
}
