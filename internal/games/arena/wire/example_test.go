package wire

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

type example struct {
	name     string
	datagram []byte
}

// examples are the datagrams that docs/arena/protocol.md describes.
func examples() []example {
	const nonce, token = 0x11223344, 0xaabbccdd
	running := game.Input{Keys: game.Keys{Heading: 64, Throttle: 7}, Aim: game.Aim{Yaw: 100}}
	firing := running
	firing.Buttons, firing.Claim = game.Fire, game.Claim{Made: true, Seen: 71_408, Target: 4}

	world := &Frame{Tick: 70_002, Poses: make([]game.Pose, 5)}
	position := game.Vec{X: -10_240, Y: 40}
	world.Poses[3] = game.Pose{Position: position, Status: game.Status{Kind: game.Player, Team: 1, Life: 1, Health: 200, Alive: true}}
	snapshot := Snapshot{
		SnapshotHeader: SnapshotHeader{Token: token, Tick: 70_002, Epoch: 1, Ack: 501, Slack: 1, Echoes: true, Echo: 1_004_000},
		Avatar:         game.Avatar{Body: game.Body{Position: position, Grounded: true}, Gear: game.Gear{Ammo: 20}},
		World:          world,
		Journal: []Record{
			{Seq: 500, Epoch: 1, Turn: Ran, Wait: 250, Depth: 1, Outside: game.Outside{Tick: 70_001}},
			{Seq: 501, Epoch: 1, Turn: Repeated, Outside: game.Outside{Tick: 70_002}},
		},
	}
	return []example{
		{"hello", Write(nil, KindHello, &Hello{Version: Version, Nonce: nonce})},
		{"challenge", Write(nil, KindChallenge, &Cookie{Nonce: nonce, Issued: time.Second, Proof: 0x0102030405060708})},
		{"welcome", Write(nil, KindWelcome, &soundWelcome)},
		{"refusal", Write(nil, KindRefusal, &Refusal{Nonce: nonce, Reason: Full, Version: Version})},
		{"goodbye", Write(nil, KindGoodbye, &Parting{Nonce: nonce, Token: token})},
		{"inputs", WriteInputs(nil, &InputsHeader{Token: token, Epoch: 1, Newest: 502, Ack: 70_000, Stamp: 1_000_000},
			[]game.Input{firing, running, running})},
		{"snapshot", new(SnapshotWriter).Write(&snapshot, nil)},
	}
}

func TestProtocolPageShowsTheRealBytes(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/arena/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Join(strings.Fields(string(page)), " ")
	for _, e := range examples() {
		if want := fmt.Sprintf("%s: % x ```", e.name, e.datagram); !strings.Contains(words, want) {
			t.Errorf("docs/arena/protocol.md does not show\n%s", want)
		}
	}
}

func TestNoAnswerToAHelloIsLargerThanIt(t *testing.T) {
	all := examples()
	hello := len(all[0].datagram)
	for _, answer := range []example{all[1], all[3]} {
		if len(answer.datagram) > hello {
			t.Errorf("a %s takes %d bytes, and a hello %d", answer.name, len(answer.datagram), hello)
		}
	}
}
