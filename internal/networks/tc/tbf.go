package tc

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// parseTBF reads the arguments of a token bucket filter, as tc-tbf(8) describes them.
func parseTBF(words []string) (Translation, error) {
	p := parser{words: words}
	var bitRate, bucket, limit int64
	var latency time.Duration
	for p.err == nil && len(p.words) > 0 {
		switch name := p.next(); name {
		case "rate":
			bitRate = p.bitRate()
		case "burst", "buffer", "maxburst":
			bucket = p.size()
		case "latency", "lat":
			latency = p.time()
		case "limit":
			limit = p.size()
		case "mtu", "minburst", "mpu", "overhead", "linklayer":
			if value := p.next(); (name == "mpu" || name == "overhead") && value != "0" && value != "0b" || value == "atm" || value == "adsl" {
				p.warn("tbf's %s is not modelled, and is left out", name)
			}
		case "peakrate":
			p.next()
			p.warn("tbf's peakrate is not modelled: what its burst allows passes at once")
		default:
			p.fail(fmt.Errorf("unknown option %s: %s", units.Quote(name), units.Suggest(name, []string{"rate", "burst", "latency", "limit"})))
		}
	}
	if bitRate == 0 || bucket == 0 || latency == 0 && limit == 0 {
		p.fail(errors.New(`it needs a rate, a burst, and a latency or limit, as in "tbf rate 1mbit burst 32kbit latency 400ms"`))
	}
	if p.err != nil {
		return Translation{}, fmt.Errorf("tbf: %w", p.err)
	}
	if limit == 0 {
		limit = bucket + int64(math.Round(latency.Seconds()*float64(bitRate)/8))
	}
	p.set("rate", units.FormatBitRate(bitRate))
	p.set("overhead", formatBytes(ethernetBytes))
	p.set("bucket", formatBytes(bucket))
	p.set("queue", formatBytes(limit))
	if bucket < ethernetMTU+ethernetBytes {
		p.set("mtu", formatBytes(bucket-ethernetBytes))
		p.note("tbf drops a packet that is larger than its burst")
	}
	return p.Translation, nil
}

func formatBytes(n int64) string { return strconv.FormatInt(n, 10) + "B" }
