package recording

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A tool is a program that prints a line for each probe. The first of its rules that fits a line reads it.
type tool struct {
	rules []rule
	// firstNumber is that of a run's first probe.
	firstNumber int
}

// A rule is a kind of line. The names of its pattern's groups say what they hold. Any
// may name a host: as host, address, target with its port, from within other words, or
// known if it was named before.
type rule struct {
	mark
	do func(*scanner, groups)
	// tells is true if no other tool has such a line, and anywhere if any text may have one.
	tells, anywhere bool
}

// groups gives the text of a pattern's group by its name, or "".
type groups func(name string) string

func (g groups) count(name string) int { return int(min(atoi(g(name)), 1<<30)) }

func has(word, pattern string, do func(*scanner, groups)) rule {
	return rule{mark: newMark(word, pattern), do: do}
}

func tells(word, pattern string, do func(*scanner, groups)) rule {
	return rule{mark: newMark(word, pattern), do: do, tells: true}
}

func (t tool) recognises(in *input) bool {
	return slices.ContainsFunc(t.rules, func(r rule) bool { return r.tells && r.in(in.text) })
}

// suspects reports whether the text has any of the tool's lines.
func (t tool) suspects(in *input) bool {
	return slices.ContainsFunc(t.rules, func(r rule) bool { return !r.anywhere && r.in(in.text) })
}

// A scanner gathers the probes to one host from a tool's lines. One that names no host goes with the line before.
type scanner struct {
	probeLog
	line, previous line

	hosts  hostList
	wanted string
	// elsewhere is true while the lines are about another host, and hostsHeaded once a heading has named one.
	elsewhere, hostsHeaded bool

	// betweenRuns is true after a summary. The sentences since were lost probes only if the run goes on.
	betweenRuns bool
	sentences   int
	warmups     int
	overTCP     bool
}

func (t tool) read(r *Recording, in *input) error {
	s := &scanner{probeLog: probeLog{firstNumber: t.firstNumber}, wanted: in.Host}
	for s.line = range lines(in.text) {
		s.scan(t.rules)
		if s.err != nil {
			return atLine(s.line.number, "%w", s.err)
		}
	}
	if _, err := s.hosts.choose(in.Host); err != nil {
		return err
	}
	if s.overTCP {
		r.note(connectTimes)
	}
	return r.fromLog(&s.probeLog, in)
}

func (s *scanner) scan(rules []rule) {
	for _, rule := range rules {
		found := rule.match(s.line.text)
		if found == nil {
			continue
		}
		g := groups(func(name string) string {
			if at := rule.pattern.SubexpIndex(name); at >= 0 {
				return found[at]
			}
			return ""
		})
		s.hostsHeaded = s.hostsHeaded || g("address") != ""
		s.turnTo(g("host"), withoutPort(g("target")), g("address"), s.hosts.find(g("known")), s.sender(g("from")))
		if rule.do != nil && !s.elsewhere {
			rule.do(s, g)
		}
		break
	}
	if !s.elsewhere || s.line.text == "" {
		s.previous = s.line
	}
}

// sender gives the address in the start of a reply. Under a heading, one that none has
// named has answered a broadcast, and so is not another host.
func (s *scanner) sender(text string) string {
	address := firstAddress(text)
	if strings.Contains(s.line.text, "DUP") || s.hostsHeaded && s.hosts.find(address) == "" {
		return ""
	}
	return address
}

// turnTo notes that the lines are now about the host of these names, unless all are empty.
func (s *scanner) turnTo(names ...string) {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > 0 {
		host := s.hosts.add(names...)
		s.elsewhere = host != s.hosts.find(cmp.Or(s.wanted, s.hosts.names[0]))
	}
}

func (s *scanner) heading(g groups) {
	if !s.headed && !slices.ContainsFunc(s.reports, report.answered) {
		s.reports = nil // a console's banner has sentences too
	}
	s.endRun()
	s.headed, s.betweenRuns, s.sentences, s.warmups = true, false, 0, g.count("warmups")
	if g("zero") != "" { // BSD, macOS and BusyBox
		s.firstNumber = 0
	}
}

func (s *scanner) reply(g groups) {
	rtt := readTime(g("rtt"))
	if timeUnits[g("unit")] == time.Microsecond {
		rtt /= 1000
	}
	p := s.line.reply(roundTrip(rtt), &s.clock)
	if g("up") != "" && g("down") != "" {
		p.skew = (readTime(g("up")) - readTime(g("down"))) / 2
	}
	s.probe(g, p)
}

func (s *scanner) lost(g groups) { s.probe(g, lostProbe) }

func (s *scanner) probe(g groups, p probe) {
	if s.closing.sent > 0 {
		s.endRun()
	}
	switch {
	case s.warmups > 0:
		s.warmups--
	case g("seq") == "":
		s.list(p)
	default:
		s.number(g.count("seq"), p, strings.Contains(s.line.text, "DUP"))
	}
}

// figures reads a line of a summary.
func (s *scanner) figures(g groups) {
	hasCounts, hasTimes := g("received") != "", g("mean") != ""
	if s.sentences > 0 && g.count("sent") == len(s.reports)+s.sentences {
		s.resume(g)
	}
	if hasCounts && s.closing.sent > 0 || hasTimes && s.closing.hasTimes {
		s.endRun()
	}
	if hasCounts {
		s.closing.sent, s.closing.received = max(g.count("sent"), g.count("received")+g.count("failed")), g.count("received")
	}
	if hasTimes {
		s.closing = s.closing.withTimes(g("min"), g("mean"), g("max"), g("deviation"))
	}
	s.betweenRuns = true
}

func (s *scanner) duplicate(groups) { s.duplicates++ }

func (s *scanner) damaged(groups) {
	s.err = errors.New("the line is cut short or damaged: mend it, or take it out")
}

// interruption is a line after which sentences are about something other than probes.
func (s *scanner) interruption(groups) { s.betweenRuns, s.sentences, s.warmups = true, 0, 0 }

// connection is a probe over TCP. A sentence after it only explains it.
func (s *scanner) connection(g groups) {
	s.interruption(g)
	s.overTCP = true
	if g("rtt") == "" {
		s.lost(g)
	} else {
		s.reply(g)
	}
}

// sentence takes a line for a lost probe if it ends in a full stop, or in the two bytes of an East Asian one.
func (s *scanner) sentence(g groups) {
	text := s.line.text
	switch {
	case !slices.ContainsFunc([]string{".", "。", "??", "\x81B", "\xa1C", "\xa1\xa3"}, func(end string) bool { return strings.HasSuffix(text, end) }):
	case strings.Trim(text, ". ") == "", strings.Contains(text, "%") && strings.Contains(text, ")"): // the wrapped end of a summary
	case s.betweenRuns:
		s.sentences++
	default:
		s.lost(g)
	}
}

func (s *scanner) listedReply(g groups) {
	s.resume(g)
	s.reply(g)
}

// resume goes on with the run even after a summary, which Ctrl-Break prints.
func (s *scanner) resume(g groups) {
	s.closing, s.betweenRuns = summary{}, false
	for ; s.sentences > 0; s.sentences-- {
		s.lost(g)
	}
}

// translatedCounts knows ping's counts by the line of dashes above them.
func (s *scanner) translatedCounts(g groups) {
	if strings.HasPrefix(strings.TrimPrefix(s.previous.text, "^C"), "--- ") {
		s.figures(g)
	}
}

// fpingFigures deals with -Q, where the summary under each time is of an interval, and the last, if it comes, of them all.
func (s *scanner) fpingFigures(g groups) {
	earlier := s.closing
	s.closing = summary{}
	s.figures(g)
	if s.previous.text == "" && s.previous.stamped {
		s.closing.add(earlier)
	} else {
		s.endRun()
	}
}

// fpingList reads the line that ends fping -C. It sums up the probes if they have had lines.
func (s *scanner) fpingList(g groups) {
	times := strings.Fields(g("list"))
	if len(s.reports) == 0 {
		for _, text := range times {
			if text == "-" {
				s.list(lostProbe)
			} else {
				s.list(probe{rtt: millis(text), sent: untimed})
			}
		}
	}
	s.closing = summary{sent: len(times), received: len(times) - strings.Count(g("list"), "-")}
	s.endRun()
}

func (s *scanner) irttDuration(g groups) {
	s.closing.length = readTime(g("length")) - readTime(g("wait"))
}

// irttDelay reads the times one way, which are negative if the server's clock is far enough off.
func (s *scanner) irttDelay(g groups) {
	s.closingWays[min(len(g("down")), 1)] = summary{
		min: readTime(g("min")), mean: readTime(g("mean")), max: readTime(g("max")), deviation: readTime(g("deviation")), hasTimes: true, hasDeviation: true,
	}
}

func (s *scanner) irttArrivals(g groups) {
	s.series.lost[0] += max(s.closing.sent-g.count("arrived"), 0)
	s.series.lost[1] += max(g.count("arrived")-s.closing.received, 0)
}

var mangledMicros = regexp.MustCompile(`[^\w.,\s]+s$`)

// readTime reads a time that is in ms unless it has a unit. A Windows console may have mangled a µ.
func readTime(text string) time.Duration {
	if !strings.HasSuffix(text, "s") {
		return millis(text)
	}
	d, _ := time.ParseDuration(mangledMicros.ReplaceAllString(strings.ReplaceAll(strings.Replace(text, ",", ".", 1), " ", ""), "us"))
	return min(max(d, -50*maxLength), 50*maxLength)
}
