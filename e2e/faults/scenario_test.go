//go:build long && linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
)

type (
	// A form is what the mock game's bots are.
	form string
	// A style is how a healthy game sends.
	style string
)

const (
	asCores    form = "cores"
	asFuncs    form = "functions"
	asPrograms form = "programs"

	streaming style = "both sides stream"
	echoing   style = "the server answers a stream"
	acking    style = "the client answers a stream"
	listening style = "the client mostly listens"
	lockstep  style = "each waits for the other"
	bursty    style = "bursty"
	turnBased style = "turn-based"
	polling   style = "polling"
	onEvents  style = "sends on events"
	slowTicks style = "the server ticks slowly"
	relayed   style = "the server waits for all players"

	freeze   how = "freeze"
	deafen   how = "turns deaf"
	kick     how = "keeps hanging up"
	refuse   how = "answers 503"
	fill     how = "is full"
	blackout how = "outage"
	spike    how = "spike"

	ms = time.Millisecond
)

// A scenario is a healthy game, and the faults that are planted in it.
type scenario struct {
	form            form
	style           style
	tcp, withRules  bool
	bots            int
	length, rtt     time.Duration
	timeout, jitter time.Duration
	lossPercent     int
	client, server  manner
	// lead is how many ticks a client may run ahead of a server that waits for all players.
	lead uint16
	// beside says that the bots also poll a path that always answers.
	beside bool

	plants []plant
	tester []span
	events []string
}

// A plant is one fault.
type plant struct {
	who   blame.Party
	how   how
	spans []span
}

func (s *scenario) polls() bool { return s.tcp && s.style == polling }

func (s *scenario) String() string {
	return fmt.Sprintf("%s, %s, TCP %t, polls beside %t, %d bots for %v at %v and %d%% loss, with %+v\nclient %+v\nserver %+v",
		s.form, s.style, s.tcp, s.beside, s.bots, s.length, s.rtt, s.lossPercent, s.plants, s.client, s.server)
}

type dice struct{ *rand.Rand }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64((most-least)/ms)+1))*ms
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// generate makes the scenario of a seed. A third are healthy, and a sixth have two faults.
func generate(seed uint64) *scenario {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	s := &scenario{
		form:  oneOf(d, asCores, asCores, asCores, asCores, asFuncs, asFuncs, asFuncs, asPrograms),
		style: oneOf(d, streaming, echoing, acking, listening, lockstep, bursty, turnBased, polling, onEvents, slowTicks),
		bots:  1 + d.IntN(3), length: d.between(12*time.Second, 16*time.Second), timeout: 5 * time.Second,
		rtt: oneOf(d, 0, 20*ms, 60*ms, 150*ms), withRules: d.IntN(2) == 0,
	}
	if s.form == asCores && s.style == lockstep && d.IntN(2) == 0 {
		s.style = relayed
	}
	s.tcp = s.form != asCores && d.IntN(2) == 0
	s.jitter = s.rtt / 20
	s.shape(d)
	for range oneOf(d, 0, 0, 1, 1, 1, 2) {
		s.plant(d)
	}
	if len(s.plants) == 0 && d.IntN(3) == 0 && !s.polls() { // slow to load
		*oneOf(d, &s.server.Load, &s.client.Load, &s.client.Boot) = d.between(time.Second, 3*time.Second)
	}
	s.beside = s.form == asFuncs && s.tcp && s.showsBesidePolls() && d.IntN(2) == 0
	return s
}

// showsBesidePolls reports whether what is planted can be told while another path answers, so that no bot times out.
func (s *scenario) showsBesidePolls() bool {
	hasHabit := s.style == streaming || s.style == echoing || s.style == acking || s.style == listening || s.polls()
	return !slices.ContainsFunc(s.plants, func(p plant) bool {
		early := s.polls() && p.spans[0].From < 10*(s.client.Every+2*s.rtt)
		brief := p.spans[0].Until-p.spans[0].From < 1500*ms || s.length-p.spans[0].From < 2*time.Second
		return !p.who.IsLink() && (p.who != blame.Server || p.how != freeze || !hasHabit || early || brief)
	})
}

// shape gives both sides the manners of the style.
func (s *scenario) shape(d dice) {
	inputs, snapshots, answers := manner{Every: d.between(16*ms, 50*ms)}, manner{Every: d.between(16*ms, 110*ms)}, manner{Answers: true}
	switch s.style {
	case streaming:
		s.client, s.server = inputs, snapshots
	case slowTicks:
		s.client, s.server, s.length = manner{Every: d.between(16*ms, 200*ms)}, manner{Every: d.between(125*ms, 300*ms)}, 2*s.length
	case echoing:
		s.client, s.server = inputs, answers
	case acking:
		s.client, s.server = answers, snapshots
	case listening:
		s.client, s.server = manner{Every: d.between(time.Second, 2*time.Second)}, snapshots
	case lockstep:
		s.client, s.server = manner{Answers: true, ThinkMin: 20 * ms, ThinkMax: 50 * ms, Retry: time.Second}, answers
	case relayed:
		inputs.Retry = d.between(300*ms, time.Second)
		s.client, s.bots, s.lead = inputs, s.bots+1, oneOf[uint16](d, 1, 2, 6)
	case bursty:
		snapshots.Every, snapshots.Burst, snapshots.BurstEvery = 20*ms, d.between(60*ms, 250*ms), d.between(700*ms, 2*time.Second)
		s.client, s.server = oneOf(d, inputs, answers), snapshots
	case turnBased:
		thinks := manner{Answers: true, ThinkMin: 300 * ms, ThinkMax: d.between(time.Second, 2*time.Second)}
		s.client, s.server, s.length = thinks, oneOf(d, thinks, answers), 2*s.length
		s.client.Retry, s.timeout = 3*time.Second, 8*time.Second
	case onEvents:
		events := func() manner { return manner{Every: d.between(100*ms, 500*ms), Random: true} }
		s.client, s.server, s.length, s.timeout = oneOf(d, inputs, events()), events(), 2*s.length, 8*time.Second
	case polling:
		s.client, s.server = manner{Every: d.between(200*ms, 700*ms)}, answers
	}
	if s.style != turnBased && s.style != bursty {
		s.lossPercent = oneOf(d, 0, 0, 1, 3)
	}
}

// plant adds a fault of a party that has none. It plants only what the manual says can be told from
// the game's own rhythm: a side that pauses by nature must fall silent for longer than the time-out.
func (s *scenario) plant(d dice) {
	who := oneOf(d, blame.Server, blame.Server, blame.Client, blame.Uplink, blame.Downlink, blame.Tester)
	if slices.ContainsFunc(s.plants, func(p plant) bool { return p.who == who }) {
		return
	}
	p := plant{who: who, how: freeze, spans: s.times(d)}
	rests := s.style == bursty || s.style == turnBased || s.style == onEvents
	switch who {
	case blame.Server:
		s.breakServer(d, &p, rests)
	case blame.Client:
		// Only a cadence of its own shows that a client is there.
		steady := s.style == streaming || s.style == echoing || s.style == acking || s.style == relayed || s.style == lockstep && s.rtt < 100*ms
		switch {
		case s.form != asCores && (!steady || d.IntN(4) == 0):
			p.how, p.spans = crash, []span{{p.spans[0].From, time.Hour}}
			s.client.ExitAt = p.spans[0].From
		case s.style == relayed && p.spans[0].Until > s.length:
			return // The others give up on the server before the client's stall ends.
		case steady:
			s.client.Frozen = p.spans
			if s.style == lockstep { // A client that waits for a lost packet looks the same as a frozen one.
				s.lossPercent = 0
			}
		default:
			return
		}
	case blame.Tester:
		if s.form != asCores || s.style == relayed {
			return // Only mockBot holds up the tester's goroutine.
		}
		p.spans = []span{{p.spans[0].From, p.spans[0].From + oneOf(d, 75*ms, 400*ms, time.Second)}}
		s.tester = p.spans
	default:
		p.how = oneOf(d, blackout, spike)
		for _, when := range p.spans {
			what := "loss: 100%"
			if p.how == spike {
				what = fmt.Sprint("extra_delay: ", min(when.Until-when.From, 2*time.Second))
			}
			s.events = append(s.events, fmt.Sprintf("{from: %v, until: %v, direction: %s, %s}", when.From, when.Until, strings.TrimSuffix(string(who), "link"), what))
		}
	}
	s.plants = append(s.plants, p)
}

func (s *scenario) breakServer(d dice, p *plant, rests bool) {
	forGood := []span{{d.between(3*time.Second, s.length-s.timeout-3500*ms), time.Hour}}
	switch way := d.IntN(8); {
	case way == 0 && s.form != asCores:
		p.how, p.spans, s.server.ExitAt = crash, []span{{p.spans[0].From, time.Hour}}, p.spans[0].From
	case way == 1 && s.polls():
		p.how, p.spans = refuse, oneOf(d, forGood, []span{{ms, time.Hour}})
		s.server.RefuseFrom = p.spans[0].From
	case way == 1 && s.tcp && !rests:
		p.how, p.spans, s.server.KickAfter = kick, []span{{0, time.Hour}}, d.between(time.Second, 3*time.Second)
	case way == 1 && (s.style == streaming || s.style == echoing) && len(s.plants) == 0:
		p.how, p.spans, s.server.Seats, s.bots = fill, []span{{0, time.Hour}}, 1, 3
	case way < 5 && s.style == slowTicks:
		p.spans = nil
		for from := d.between(4*time.Second, 6*time.Second); from < s.length-2*time.Second; from += d.between(1500*ms, 2500*ms) {
			p.spans = append(p.spans, span{from, from + 500*ms})
		}
		s.server.Frozen = p.spans
	case rests:
		p.spans, s.server.Frozen = forGood, forGood
	default:
		if way == 2 && !s.tcp && s.style != relayed && (s.style != lockstep || s.lossPercent == 0) { // One request that is ignored may have needed no answer.
			p.how, s.server.Deaf = deafen, true
		}
		if s.style == polling { // A freeze shows only from the first request that meets it.
			p.spans = []span{{p.spans[0].From - 2*s.client.Every, p.spans[0].Until + s.client.Every}}
		}
		s.server.Frozen = p.spans
	}
}

// times says when a fault strikes: once, again and again, in the last moments, or for good.
func (s *scenario) times(d dice) (spans []span) {
	from, length := d.between(4*time.Second, s.length-5*time.Second), d.between(time.Second, 3*time.Second)
	switch d.IntN(5) {
	case 0:
		return []span{{s.length - length, s.length + 500*ms}}
	case 1:
		return []span{{from, time.Hour}}
	case 2:
		for every := length + d.between(time.Second, 2*time.Second); from+length < s.length-time.Second; from += every {
			spans = append(spans, span{from, from + length})
		}
		return spans
	}
	return []span{{from, from + length}}
}
