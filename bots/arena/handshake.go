package arena

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// cookieKept is well within the time for which the server honours a cookie.
const cookieKept = 10 * time.Second

// A handshake is how far a bot has come in joining.
type handshake struct {
	nonce uint32
	// challenged says that the server has answered, with cookie, at cookieAt.
	challenged bool
	cookie     wire.Cookie
	cookieAt   time.Duration
}

func (h *handshake) hasCookie(now time.Duration) bool {
	return h.challenged && now-h.cookieAt < cookieKept
}

func (b *bot) keepJoining(now time.Duration) {
	h := &b.handshake
	b.resendAt = now + retryEvery
	switch expired := now >= b.config.Start+b.config.JoinTimeout; {
	case expired && h.challenged:
		b.status = driver.Status{State: driver.Failed, Reason: "handshake timed out",
			Hint: "the server answered but the bot never got in; packets were lost or slow, so raise join.timeout"}
	case expired:
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	case b.seated:
		// Only the first snapshot is still to come.
	case h.hasCookie(now):
		b.say(wire.KindConnect, &h.cookie)
	default:
		b.say(wire.KindHello, &wire.Hello{Version: wire.Version, Nonce: h.nonce})
	}
}

// answered takes the server's part of the handshake.
func (b *bot) answered(now time.Duration, kind wire.Kind, body wire.Body) wire.Flaw {
	switch {
	case kind != wire.KindChallenge && kind != wire.KindWelcome && kind != wire.KindRefusal:
		return wire.Unexpected
	case b.seated:
		return wire.Stale
	case kind == wire.KindChallenge:
		return b.challenged(now, body)
	case kind == wire.KindWelcome:
		return b.welcomed(now, body)
	default:
		return b.refused(body)
	}
}

func (b *bot) challenged(now time.Duration, body wire.Body) wire.Flaw {
	h := &b.handshake
	var cookie wire.Cookie
	switch {
	case !wire.Read(body, &cookie):
		return wire.Malformed
	case cookie.Nonce != h.nonce:
		return wire.BadToken
	case h.hasCookie(now):
		return wire.Stale
	}
	h.challenged, h.cookie, h.cookieAt = true, cookie, now
	b.keepJoining(now)
	return wire.Sound
}

func (b *bot) welcomed(now time.Duration, body wire.Body) wire.Flaw {
	var welcome wire.Welcome
	switch {
	case !wire.Read(body, &welcome):
		return wire.Malformed
	case welcome.Nonce != b.handshake.nonce:
		return wire.BadToken
	}
	b.client, b.seated = newClient(&b.config, &welcome, b.step, now, now-b.handshake.cookieAt), true
	return wire.Sound
}

func (b *bot) refused(body wire.Body) wire.Flaw {
	var refusal wire.Refusal
	switch {
	case !wire.Read(body, &refusal):
		return wire.Malformed
	case refusal.Nonce != b.handshake.nonce:
		return wire.BadToken
	case refusal.Reason == wire.WrongVersion:
		b.status = driver.Status{State: driver.Failed, Reason: "another protocol version", Hint: fmt.Sprintf(
			"the server speaks version %d of the arena protocol and these bots version %d; use one release of loadbot on both sides",
			refusal.Version, wire.Version)}
	case refusal.Reason == wire.Full:
		b.status = driver.Status{State: driver.Failed, Reason: "server full", Hint: "raise the server's server.max_players, or use fewer bots"}
	default:
		b.status = driver.Status{State: driver.Failed, Reason: "refused"}
	}
	return wire.Sound
}
