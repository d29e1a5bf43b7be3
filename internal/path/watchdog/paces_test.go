package watchdog

import (
	"strings"
	"testing"
	"time"
)

// A server that neglects a bot sends it just what a healthy one sends to a player who is far from the action.
func TestAPaceThatIsSlowFromTheStartIsToldOfAndNotBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		client time.Duration
		ticks  []time.Duration
		want   string
	}{
		"all alike":         {16 * ms, []time.Duration{50 * ms, 50 * ms}, ""},
		"a little unlike":   {16 * ms, []time.Duration{16 * ms, 100 * ms}, ""},
		"far, or neglected": {16 * ms, []time.Duration{50 * ms, 990 * ms, 100 * ms}, "to bot 1 every 1s on average, and to bot 0 every 50ms"},
		"turns, or a lobby": {time.Second, []time.Duration{990 * ms, 990 * ms}, "the server sent every 1s at best"},
		"slow to all":       {16 * ms, []time.Duration{990 * ms, 990 * ms}, "the server sent every 1s at best"},
	} {
		var paces Paces
		for bot, tick := range c.ticks {
			w, l := start()
			talk(w, every(c.client), every(tick), nil, nil)
			paces.Add(bot, w, life)
			if got := l.String(); got != "" {
				t.Errorf("%s: %s is blamed", name, got)
			}
		}
		if got := strings.Join(paces.Notes(), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the notes are %q, want %q", name, got, c.want)
		}
	}
}
