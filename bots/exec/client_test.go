package exec

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

func TestASampleGoesToTheBotThatItNames(t *testing.T) {
	for owner, want := range map[string]string{
		`"bot": 1`:                           "bot 1",
		`"bot": "1"`:                         "bot 1",
		`"bot": 1.0`:                         "bot 1",
		`"peer": "127.0.0.1:50312"`:          "bot 1",
		`"peer": "[::ffff:127.0.0.1]:50312"`: "bot 1",
		`"peer": "::ffff:127.0.0.1:50312"`:   "bot 1",
		`"level": "info"`:                    "nobody",
		`"bot": 2`:                           "nobody, with a note",
		`"peer": "127.0.0.1:50313"`:          "nobody, with a note",
	} {
		b := newBench(t, 2)
		b.game.directory.AddPeer(netip.MustParseAddrPort("127.0.0.1:50312"), 1)
		b.print(`{"metric": "rtt", "value": 1, ` + owner + `}`)
		got := []string{"bot 0", "bot 1", "nobody"}[slices.IndexFunc(append(b.tapes, b.unowned), func(t tape) bool { return len(t) == 1 })]
		if len(b.game.notes.all()) > 0 {
			got += ", with a note"
		}
		if got != want {
			t.Errorf("%s goes to %s, want %s", owner, got, want)
		}
	}
}

func TestABotsSamplesEndWhenItIsToldToStop(t *testing.T) {
	b := newBench(t, 2)
	b.stopBot(0)
	b.stopBot(0)
	b.print(`{"metric": "rtt", "value": 1, "bot": 0}{"metric": "rtt", "value": 2, "bot": 1}`)
	if got := fmt.Sprintf("%q %q", b.tapes, b.fake.told); got != `["" "rtt 2"] ["{\"stop\": 0}\n"]` {
		t.Errorf("got %s", got)
	}
}

func TestNoticesAndViewsReachTheirBots(t *testing.T) {
	b := newBench(t, 3).print(`[net] {"joined": 0} {"left": 1}` + "\n" + `{"connect": "localhost:7777", "bot": 2}` + "\n" +
		`{"view": {"self": {"id": 5}}, "bot": 0}{"view": {"self": {"id": 6}, "bot": 2}}`)
	first, second, third := b.boxes[0].collect(), b.boxes[1].collect(), b.boxes[2].collect()
	if !first.joined || first.left || first.view.Self.ID != 5 || !reflect.DeepEqual(second, news{left: true}) || third.connect != "localhost:7777" || third.view.Self.ID != 6 {
		t.Errorf("got %+v, %+v and %+v", first, second, third)
	}
	b.print(`{"joined": 3}` + "\n" + `{"connect": "localhost:7777"}` + "\n" + `{"view": {"self": {}}}`)
	if got := b.unowned.String(); strings.Count(got, "rejected") != 3 {
		t.Errorf("lines about no bot of this process give %q", got)
	}
}

func TestALateLeftDoesNotEndTheNextLife(t *testing.T) {
	b := newBench(t, 2)
	b.release(0, false)
	next := inbox{wake: func() {}}
	b.admit(0, &member{inbox: &next})
	b.print(`{"left": 0}`)
	if next.collect().left {
		t.Error("the last life's left ended the next")
	}
	b.print(`{"left": 0}`)
	if !next.collect().left {
		t.Error("its own left did not")
	}
}

func TestAClientWithOneBotMayLeaveAndLiveOn(t *testing.T) {
	for line, want := range map[string]bool{
		`{"left": 0, "bot": 0}`: true, `{"left": 0, "right": 1}`: false, `{"left": 3, "bot": 0}`: false,
	} {
		if got := newBench(t, 1).print(line).boxes[0].collect().left; got != want {
			t.Errorf("after %s, whether it has left is %v", line, got)
		}
	}
}

func TestSamplesThatWaitAreBounded(t *testing.T) {
	line := `{"metric": "rtt", "values": [1` + strings.Repeat(",1", participant.SamplesMax/2) + "]}\n"
	b := newBench(t, 1).print(line + line)
	if len(b.tapes[0]) != participant.SamplesMax/2+1 || b.unowned.String() != fmt.Sprint("rejected ", participant.SamplesMax/2+1, " overflow") {
		t.Errorf("%d were kept, beside %q", len(b.tapes[0]), b.unowned)
	}
}

func TestProcessesHoldNeighboursOfOneGroupAndServer(t *testing.T) {
	g := &game{groups: []*group{
		{first: 0, end: 3, options: options{BotsPerProcess: 2}}, {first: 3, end: 3}, {first: 3, end: 13, options: options{BotsPerProcess: 4}},
	}}
	var got []int
	for _, gr := range g.groups {
		for bot := gr.first; bot < gr.end; bot++ {
			got = append(got, gr.blockOf(bot, gr.first, 6))
		}
	}
	if want := []int{0, 0, 2, 3, 3, 3, 6, 6, 6, 6, 10, 10, 12}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
