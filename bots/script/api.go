package script

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// newAPI makes the Bot of loadbot.d.ts.
func (b *bot) newAPI() *goja.Object {
	r := b.js
	asText := func(text string) any { return text }
	return r.newObject(fields{
		"number": b.config.Number, "group": b.Group, "address": b.serverName(),
		"vars": r.newRecord(b.group.vars, typed), "data": r.newRecord(b.config.Data, asText), "saved": r.newRecord(b.config.Saved, asText),
		"udp": b.udp, "tcp": b.tcp, "webSocket": b.webSocket, "predict": b.predict, "step": b.step,
		"count": action(b.count), "observe": action(b.observe),
		"joined":  action(func(goja.FunctionCall) { b.join() }),
		"onLeave": action(func(c goja.FunctionCall) { b.onLeave = r.function(c.Argument(0), "onLeave's argument") }),
		"leave":   action(func(goja.FunctionCall) { b.leaveEarly() }),
		"fail": action(func(c goja.FunctionCall) {
			b.fail(cmp.Or(child.Excerpt(optionalText(c.Argument(0))), "script gave up"), "", blame.Client)
		}),
	})
}

func (r *runtime) newRecord(texts map[string]string, convert func(string) any) *goja.Object {
	record := fields{}
	for name, text := range texts {
		record[name] = convert(text)
	}
	return r.newObject(record)
}

// leaveEarly is the script's own leaving. It waits for the next turn, since the engine must see a bot play before it leaves.
func (b *bot) leaveEarly() {
	if b.status.State == driver.Joining {
		b.fail("bot never joined", "its script called bot.leave before bot.joined", blame.Client)
		return
	}
	b.post(b.leave)
	b.Wake()
}

func (b *bot) count(c goja.FunctionCall) {
	id, _ := b.metricNamed(c.Argument(0), true)
	n := 1.0
	if !isAbsent(c.Argument(1)) {
		n = b.js.number(c.Argument(1), "a count", 0, math.MaxInt32)
	}
	if n != math.Trunc(n) {
		b.js.throw("a count must be whole, not %v", n)
	}
	b.config.Recorder.CountCause(id, b.now, optionalText(c.Argument(2)), int(n))
	b.Path.Watchdog.Alive(b.now)
}

func (b *bot) observe(c goja.FunctionCall) {
	id, kind := b.metricNamed(c.Argument(0), false)
	least := 0.0
	if kind == metric.Gauge {
		least = -math.MaxInt32
	}
	b.config.Recorder.ObserveCause(id, b.now, optionalText(c.Argument(2)), b.js.number(c.Argument(1), "a sample", least, math.MaxInt32))
	b.Path.Watchdog.Alive(b.now)
}

func (b *bot) metricNamed(v goja.Value, counted bool) (metric.ID, metric.Kind) {
	name, catalogue := v.String(), b.game.catalogue
	id, declared := catalogue.IDs[name]
	if !declared {
		b.js.throw("the metric %s is not declared: add it to options.metrics or options.custom_metrics%s",
			units.Quote(name), declare.OrNearest(name, slices.Sorted(maps.Keys(catalogue.IDs))))
	}
	kind := catalogue.Definition(id).Kind
	if counted != (kind == metric.Counter) {
		b.js.throw("%s is a %s: bot.count is for counters, and bot.observe for the rest", name, kind)
	}
	return id, kind
}
