package dashboard_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/dashboard"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"

	_ "github.com/loadbot-project/loadbot/internal/networks/tc/shell" // as the command has it
)

const token = "t0ken+/="

// A rig is a live run in a synctest bubble, with its server in memory.
type rig struct {
	profile string
	// listen is 127.0.0.1:8089 unless it is set, and host is that address unless it is.
	listen, host string
	shard        result.Shard

	t        *testing.T
	listener *transport.PipeListener
	client   http.Client
	url      string
}

// play runs the profile while use uses its server, and returns the result and how long the server took to close.
func (r rig) play(t *testing.T, use func(*rig)) (res *result.Result, closing time.Duration) {
	t.Helper()
	p, err := profiles.Load(profiles.Request{Name: "-", Stdin: strings.NewReader("transport: direct\nbehaviour: idle\n" + r.profile)})
	if err != nil {
		t.Fatal(err)
	}
	test, err := run.Prepare(p, drivers.Shipped())
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		options := run.Options{Workers: 2, Shard: r.shard}
		server, err := dashboard.New(test, &options, token+"\n")
		if err != nil {
			t.Fatal(err)
		}
		address := netip.MustParseAddrPort(cmp.Or(r.listen, "127.0.0.1:8089"))
		r.t, r.listener = t, transport.ListenPipe(address)
		r.url = server.Serve(r.listener, cmp.Or(r.host, address.Addr().String()))
		r.client.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return r.listener.Dial(ctx) }}
		defer r.client.CloseIdleConnections()
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() {
			if res, err = test.Run(t.Context(), options); err != nil {
				t.Error(err)
			}
			ended := time.Now()
			server.Close(res, "")
			closing = time.Since(ended)
		})
		use(&r)
	})
	if res == nil {
		t.FailNow()
	}
	return res, closing
}

// open sends a request such as "GET /api/status", with the token unless the headers, as names and values, say otherwise.
func (r *rig) open(line, body string, headers ...string) *http.Response {
	r.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://127.0.0.1:8089"+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	return response
}

// expect sends a request, and checks the code of its answer and a part of the text, which it returns.
func (r *rig) expect(code int, part, line, body string, headers ...string) string {
	r.t.Helper()
	response := r.open(line, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != code || !strings.Contains(string(text), part) {
		r.t.Errorf("%s %.80s %q gives %d %.300s (%v), want %d and %q", line, body, headers, response.StatusCode, text, err, code, part)
	}
	return string(text)
}

type status struct {
	Elapsed float64
	Groups  map[string]struct {
		Bots, Playing int
		Network       string
	}
	Thresholds []struct{ Pass bool }
	Metrics    map[string]struct{ Mean float64 }
}

func (r *rig) status() (s status) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.expect(http.StatusOK, "", "GET /api/status", "")), &s); err != nil {
		r.t.Fatal(err)
	}
	return s
}

// readPages gives take each document of the page's stream, until that ends.
func (r *rig) readPages(take func(html string)) {
	response := r.open("GET /api/page", "")
	defer response.Body.Close()
	var html strings.Builder
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		html.WriteString(line)
		if strings.Contains(line, "</html>") {
			take(html.String())
			html.Reset()
		}
		if err != nil {
			return
		}
	}
}
