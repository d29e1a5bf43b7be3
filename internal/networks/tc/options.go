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
	"duplicate":    func(p *parser) { p.share("duplicate", "duplicate") },
	"corrupt":      (*parser).corrupt,
	"reorder":      func(p *parser) { p.share("reorder", "reorder") },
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
	jitter := p.time()
	if jitter > 0 {
		p.set("jitter", units.FormatDuration(jitter))
	}
	// The kernel correlates a 32-bit number and then keeps only its remainder, which
	// is as good as fresh while the part that is new spans the jitter.
	switch correlation := p.correlation(); {
	case correlation == 0 || jitter == 0:
	case (1-correlation/100)*(1<<32) >= 2*float64(jitter):
		p.note("the correlation of delay has almost no effect on Linux, so it is left out; for one that has, set jitter_correlation")
	default:
		p.warn("the correlation of delay is left out, although one as high as %s has some effect on Linux: to model it, set jitter_correlation", formatPercent(correlation))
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
	p.set("burst_idle", "1h") // netem counts packets, however far apart
	p.warn("Linux's correlated loss does not keep its nominal rate, and at low rates drops far less; here %s is lost, in bursts of %s packets on average",
		formatPercent(percent), length)
}

func (p *parser) share(option, key string) {
	percent := p.percent()
	if percent > 0 {
		p.set(key, formatPercent(percent))
	}
	if p.correlation() > 0 && percent > 0 {
		p.warn("the correlation of netem's %s is not modelled: %s of packets are chosen independently, where Linux would not keep that rate",
			option, formatPercent(percent))
	}
}

func (p *parser) corrupt() {
	p.share("corrupt", "extra_loss")
	if p.has("extra_loss") {
		p.note("netem corrupts a packet after its checksum is made, so the receiver drops it: that is loss here")
	}
}

func (p *parser) count(key string) {
	if word := p.next(); word != "0" || key == "limit" {
		p.set(key, word)
	}
}

func (p *parser) bitRate() int64 {
	word := p.next()
	bitRate, err := parseRate(word)
	p.fail(err)
	if strings.HasSuffix(strings.ToLower(word), "bps") {
		p.note("to tc, %s counts bytes, so it is %s", word, units.FormatBitRate(bitRate))
	}
	return bitRate
}

func (p *parser) size() int64 {
	size, err := parseSize(p.next())
	p.fail(err)
	return size
}

func (p *parser) rate() {
	bitRate, overhead := p.bitRate(), int64(ethernetBytes)
	if p.more() {
		word := p.next()
		given, err := strconv.ParseInt(word, 10, 32)
		overhead += given
		if err != nil {
			p.fail(fmt.Errorf("expected a packet overhead in bytes, such as 20, not %s", units.Quote(word)))
		}
	}
	if bitRate > 0 {
		p.set("rate", units.FormatBitRate(bitRate))
	}
	if bitRate > 0 && overhead != 0 {
		p.set("overhead", formatBytes(overhead))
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
