package tc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// ParseScript reads a shell script of tc commands, for a device if there are several.
// Package shell sets it, so that only a program that asks for it links a shell parser.
var ParseScript = func(string, string) (Translation, error) {
	return Translation{}, errors.New(`a script of tc commands needs one more import: _ "github.com/loadbot-project/loadbot/loadbottest/tcscript"`)
}

const maxSleep = 24 * time.Hour

// Command follows a tc command. What runs it may name a machine or a namespace.
func (r *Rig) Command(wrapper, words []string) error {
	at := slices.IndexFunc(words, func(word string) bool { return word == "qdisc" || word == "filter" })
	if at < 0 || at+1 == len(words) {
		return nil
	}
	verb := words[at+1]
	if words[at] == "filter" {
		if verb == "add" && !slices.Contains(words, "mirred") {
			r.Warn("tc's filters are left out, so the settings apply to every packet")
		}
		return nil
	}
	q := parseQdisc(words[at+2:])
	if place := slices.Concat(wrapper, words[:at]); len(place) > 1 {
		q.device = place[len(place)-1] + "/" + q.device
	}
	switch verb {
	case "add", "change", "replace":
		return r.put(q, verb == "add")
	case "del", "delete":
		r.remove(q.device, q.parent)
	}
	return nil
}

// Sleep lets the time pass that the arguments of sleep give.
func (r *Rig) Sleep(words []string) error {
	var total time.Duration
	for _, word := range words {
		if _, err := strconv.ParseFloat(word, 64); err == nil {
			word += "s"
		}
		d, err := time.ParseDuration(word)
		total += d
		if err != nil || d < 0 || d > maxSleep || total > maxSleep {
			return fmt.Errorf("sleep: expected a time such as 10, 0.5 or 2m, up to a day, not %s", units.Quote(strings.Join(words, " ")))
		}
	}
	return r.hold(total)
}

// Netem takes netem's arguments with no command around them.
func (r *Rig) Netem(arguments []string) error {
	return r.put(qdisc{device: "the device", parent: "root", kind: "netem", arguments: arguments}, true)
}

// Untimed notes a command that takes an unknown time, with the fault to give if that matters.
func (r *Rig) Untimed(fault *LineError) error {
	if err := r.hold(0); err != nil {
		return err
	}
	last := &r.steps[len(r.steps)-1]
	last.untimed = cmp.Or(last.untimed, fault)
	return nil
}

// Forever follows an endless loop twice, as its first lap may begin with other qdiscs than the rest.
func (r *Rig) Forever(lap func() error) error {
	if err := lap(); err != nil {
		return err
	}
	first, start := len(r.steps), r.now
	if err := lap(); err != nil {
		return err
	}
	r.endless = r.now > start
	if !r.endless {
		return nil
	}
	if last := len(r.steps) - 1; r.steps[last].at == r.now { // The next lap replaces it at once.
		r.steps = r.steps[:last]
	}
	if len(r.steps) > first {
		if r.steps[first].at > start { // The lap begins as the one before ended.
			r.steps = slices.Insert(r.steps, first, step{at: start, devices: r.steps[first-1].devices})
		}
		for i := first; i < len(r.steps); i++ {
			r.steps[i].every = r.now - start
		}
	}
	return nil
}

// InPlace reports whether there is any netem or tbf now.
func (r *Rig) InPlace() bool { return len(r.qdiscs) > 0 }

// Warn adds a warning to the translation.
func (r *Rig) Warn(format string, args ...any) { r.remarks.warn(format, args...) }
