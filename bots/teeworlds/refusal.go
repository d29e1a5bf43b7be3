package teeworlds

import (
	"cmp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const maxReason = 128

// hints maps a part of a server's words, in lower case, to the remedy. The
// first that fits is taken.
var hints = []struct{ words, hint string }{
	{"same ip", "raise sv_max_clients_per_ip, to 64 at most, or list more servers as targets"},
	{"is full", "raise sv_max_clients, to 64 at most, or list more servers as targets"},
	{"password", "set options.password to the server's password"},
	{"too many connections", "set sv_connlimit_time 0 on the server"},
	{"inactivity", "set sv_inactivekick_time 0 on the server, or give the bots a behaviour that moves"},
	{"banned", "lift the ban with unban_all in the server's console"},
	{"kicked", "an administrator or a vote removed the bot; sv_vote_kick 0 turns such votes off"},
	{"version", "the server must speak Teeworlds 0.7"},
	{"weak connection", "the server heard too little from the bot: its network loses too much, or for too long"},
}

// explain turns what a server said on closing a connection into a reason that
// is safe to show, and a hint if there is one.
func explain(words string) (reason, hint string) {
	reason = strings.TrimSpace(units.Printable(strings.ToValidUTF8(words[:min(len(words), maxReason)], "")))
	for _, h := range hints {
		if strings.Contains(strings.ToLower(reason), h.words) {
			return reason, h.hint
		}
	}
	return cmp.Or(reason, "closed by the server"), ""
}
