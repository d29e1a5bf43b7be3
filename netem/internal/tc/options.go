package tc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// options holds the reader of each of netem's options.
var options = map[string]func(*parser){
	"delay":        (*parser).delay,
	"latency":      (*parser).delay,
	"distribution": (*parser).distribution,
	"loss":         (*parser).loss,
	"drop":         (*parser).loss,
	"duplicate":    func(p *parser) { p.share("duplicate") },
	"corrupt":      func(p *parser) { p.share("corrupt") },
	"reorder":      func(p *parser) { p.share("reorder") },
	"gap":          func(p *parser) { p.count("reorder_gap") },
	"limit":        func(p *parser) { p.count("limit") },
	"rate":         (*parser).rate,
	"slot":         (*parser).slot,
	"seed":         func(p *parser) { p.set("seed", p.next()) },
}

func (p *parser) time() time.Duration {
	word := p.next()
	d, err := parseTime(word)
	p.fail(err)
	if _, bare := strconv.ParseFloat(word, 64); bare == nil && d > 0 {
		p.warn("netem's %[1]s has no unit, so it is microseconds, as it is to tc; for milliseconds, write %[1]sms", word)
	}
	return d
}

func (p *parser) percent() float64 {
	percent, err := parsePercent(p.next())
	p.fail(err)
	return percent
}

// correlation reads the optional percentage that follows most values.
func (p *parser) correlation() float64 {
	if !p.more() {
		return 0
	}
	return p.percent()
}

func (p *parser) delay() {
	p.set("delay", units.FormatDuration(p.time()))
	if !p.more() {
		return
	}
	if jitter := p.time(); jitter > 0 {
		p.set("jitter", units.FormatDuration(jitter))
	}
	if correlation := p.correlation(); correlation > 0 {
		p.set("jitter_correlation", formatPercent(correlation))
	}
}

func (p *parser) distribution() {
	modelled := []string{"uniform", "normal", "pareto", "paretonormal"}
	name := p.next()
	if !slices.Contains(modelled, name) {
		p.fail(fmt.Errorf("the table %s is not modelled: %s", units.Quote(name), units.Suggest(name, modelled)))
	}
	p.set("distribution", name)
}

func (p *parser) loss() {
	if model, ok := p.accept("gemodel", "state"); ok {
		words := []string{model, formatPercent(p.percent())}
		for p.more() {
			words = append(words, formatPercent(p.percent()))
		}
		p.set("loss_model", strings.Join(words, " "))
		return
	}
	p.accept("random")
	percent, correlation := p.percent(), p.correlation()
	p.set("loss", formatPercent(percent))
	if correlation == 0 || percent == 0 || percent == 100 {
		return
	}
	// The chain whose neighbouring packets have this correlation, at this rate.
	const longest = 1e6
	burst := min(1/((1-correlation/100)*(1-percent/100)), longest)
	length := units.FormatFloat(math.Round(burst*1000) / 1000)
	p.set("burst", length)
	p.warn("Linux's correlated loss does not keep its nominal rate, and at low rates drops far less; here %s is lost, in bursts of %s packets on average",
		formatPercent(percent), length)
}

func (p *parser) share(key string) {
	percent := p.percent()
	if percent > 0 {
		p.set(key, formatPercent(percent))
	}
	if p.correlation() > 0 && percent > 0 {
		p.warn("the correlation of netem's %s is not modelled: %s of packets are chosen independently, where Linux would not keep that rate",
			key, formatPercent(percent))
	}
}

func (p *parser) count(key string) {
	if word := p.next(); word != "0" || key == "limit" {
		p.set(key, word)
	}
}

func (p *parser) rate() {
	word := p.next()
	bitRate, err := parseRate(word)
	p.fail(err)
	if bitRate > 0 {
		p.set("rate", units.FormatBitRate(bitRate))
	}
	if strings.HasSuffix(strings.ToLower(word), "bps") {
		p.Notes = append(p.Notes, fmt.Sprintf("to tc, %s counts bytes, so it is %s", word, units.FormatBitRate(bitRate)))
	}
	if p.more() {
		p.set("overhead", p.next()+"B")
	}
	for p.more() {
		if p.next() != "0" {
			p.fail(errors.New("the cell size and cell overhead are not modelled: give only the rate and the packet overhead"))
		}
	}
}

func (p *parser) slot() {
	if _, ok := p.accept("distribution"); ok {
		p.fail(errors.New(`"slot distribution" is not modelled: give the least and the most wait, as in "slot 10ms 20ms"`))
		return
	}
	least := p.time()
	most := least
	if p.more() {
		most = p.time()
	}
	if most < least {
		p.fail(errors.New("the least wait is above the most: swap them"))
	}
	if bound, ok := p.accept("packets", "bytes"); ok {
		p.fail(fmt.Errorf("a limit of %s in a slot is not modelled: leave it out, or use rate", bound))
	}
	p.set("slot", units.FormatDuration((least+most)/2))
	if most > least {
		p.set("slot_jitter", units.FormatDuration((most-least)/2))
	}
}
