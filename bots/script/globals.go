package script

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/child"
)

const (
	// printedMax is how many of a bot's lines are kept.
	printedMax = 20
	// These random streams derive from the bot's seed, beside those of package bots.
	streamScript, streamSockets = 100, 101
)

// setGlobals gives the script what the web has and the language lacks.
func (b *bot) setGlobals() {
	r := b.js
	r.SetRandSource(rand.New(rand.NewPCG(b.config.Seed, streamScript)).Float64)
	r.SetTimeSource(func() time.Time { return b.game.date(b.now) })
	log := r.ToValue(action(b.print))
	cancel := r.ToValue(action(func(c goja.FunctionCall) { b.timers.cancel(c.Argument(0).ToInteger()) }))
	r.assign(r.GlobalObject(), fields{
		"setTimeout": b.timerSetter(false), "setInterval": b.timerSetter(true), "clearTimeout": cancel, "clearInterval": cancel,
		"performance": r.newObject(fields{"now": func(goja.FunctionCall) goja.Value { return r.ToValue(metric.Ms(b.now)) }}),
		"console":     r.newObject(fields{"log": log, "info": log, "warn": log, "error": log, "debug": log}),
		"TextEncoder": r.newTextEncoder, "TextDecoder": r.newTextDecoder,
	})
}

func (r *runtime) newTextEncoder(c goja.ConstructorCall) *goja.Object {
	return r.assign(c.This, fields{"encode": func(c goja.FunctionCall) goja.Value { return r.newBytes([]byte(optionalText(c.Argument(0)))) }})
}

func (r *runtime) newTextDecoder(c goja.ConstructorCall) *goja.Object {
	if label := strings.ToLower(optionalText(c.Argument(0))); label != "" && label != "utf-8" && label != "utf8" {
		r.throw("TextDecoder reads only utf-8")
	}
	return r.assign(c.This, fields{"decode": func(c goja.FunctionCall) goja.Value {
		return r.ToValue(strings.ToValidUTF8(string(r.bytes(c.Argument(0), "what is decoded")), "\uFFFD"))
	}})
}

// print keeps the first lines, for a note under the verdict.
func (b *bot) print(c goja.FunctionCall) {
	switch {
	case len(b.printed) > printedMax:
		return
	case len(b.printed) == printedMax:
		b.printed = append(b.printed, fmt.Sprintf("… and more: only the first %d lines are kept, so print fewer to see later ones", printedMax))
	default:
		var words []string
		for _, v := range c.Arguments {
			words = append(words, b.js.describe(v))
		}
		b.printed = append(b.printed, child.Excerpt(strings.Join(words, " ")))
	}
	b.game.note("console", b.config.Number, fmt.Sprintf("bot %d printed:\n    %s", b.config.Number, strings.Join(b.printed, "\n    ")))
}

// describe gives an object as JSON, and the bytes in it in hexadecimal, where a secret can be found and masked.
func (r *runtime) describe(v goja.Value) string {
	text := v.String()
	if o, ok := v.(*goja.Object); !ok || o.ClassName() == "Error" {
		return text
	}
	_ = r.Try(func() { // An object that has no JSON keeps its plain text.
		stringify := r.function(r.object(r.Get("JSON"), "JSON").Get("stringify"), "JSON.stringify")
		text = call(stringify, v, r.ToValue(r.spellBytes)).String()
	})
	return text
}

// spellBytes is a replacer for JSON.stringify.
func (r *runtime) spellBytes(c goja.FunctionCall) goja.Value {
	v := c.Argument(1)
	for _, kind := range [...]string{"Uint8Array", "ArrayBuffer", "DataView"} {
		if r.InstanceOf(v, r.object(r.Get(kind), kind)) {
			return r.ToValue(fmt.Sprintf("%#x", r.bytes(v, kind)))
		}
	}
	return v
}

func (b *bot) timerSetter(repeats bool) native {
	return func(c goja.FunctionCall) goja.Value {
		callback := b.js.function(c.Argument(0), "a timer's callback")
		args := slices.Clone(c.Arguments[min(len(c.Arguments), 2):])
		// As in Node, a delay is at least 1 ms, so a chain of timers cannot stop the clock.
		delay := time.Millisecond
		if ms := c.Argument(1).ToFloat(); ms > 1 {
			delay = time.Duration(min(ms, math.MaxInt32) * float64(time.Millisecond))
		}
		b.timers.lastID++
		t := timer{id: b.timers.lastID, due: b.now + delay, fire: func() { call(callback, args...) }}
		if repeats {
			t.every = delay
		}
		b.timers.add(t)
		return b.js.ToValue(t.id)
	}
}

// timers fire in the order that they are due, and then in the order that they were set.
type timers struct {
	waiting []timer
	lastID  int64
}

type timer struct {
	id         int64
	due, every time.Duration
	fire       func()
}

func (ts *timers) add(t timer) {
	i := sort.Search(len(ts.waiting), func(i int) bool { return ts.waiting[i].due > t.due })
	ts.waiting = slices.Insert(ts.waiting, i, t)
}

func (ts *timers) cancel(id int64) {
	ts.waiting = slices.DeleteFunc(ts.waiting, func(t timer) bool { return t.id == id })
}

func (ts *timers) next() time.Duration {
	if len(ts.waiting) == 0 {
		return driver.Never
	}
	return ts.waiting[0].due
}

// pop takes the first, which is due. An interval that is late keeps its beat, and does not make up for those it missed.
func (ts *timers) pop(now time.Duration) (fire func()) {
	t := ts.waiting[0]
	ts.waiting = slices.Delete(ts.waiting, 0, 1)
	if t.every > 0 {
		t.due += (now-t.due)/t.every*t.every + t.every
		ts.add(t)
	}
	return t.fire
}
