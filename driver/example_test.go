package driver_test

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// A pinger is the least of bots. It pings once a second, and is in at the first answer.
type pinger struct {
	driver.BotConfig
	status      driver.Status
	sent, dueAt time.Duration
}

func (p *pinger) Status() driver.Status   { return p.status }
func (p *pinger) Deadline() time.Duration { return p.dueAt }
func (p *pinger) Leave(time.Duration)     { p.status.State = driver.Left }

func (p *pinger) Advance(now time.Duration) {
	p.Send([]byte("ping"))
	p.sent, p.dueAt = now, now+time.Second
}

func (p *pinger) Receive(now time.Duration, _ []byte) {
	p.Recorder.Observe(metric.RTT, now, metric.Ms(now-p.sent))
	p.status.State = driver.Playing
}

// A bot has no clock or socket, so a test can play the tester's part.
func ExampleBot() {
	var bot driver.Bot = &pinger{BotConfig: driver.BotConfig{
		Send:     func(packet []byte) { fmt.Printf("sent %s\n", packet) },
		Recorder: metric.Discard{},
	}}
	bot.Advance(bot.Deadline())
	bot.Receive(40*time.Millisecond, []byte("pong"))
	fmt.Println(bot.Status().State == driver.Playing, bot.Deadline())
	// Output:
	// sent ping
	// true 1s
}
