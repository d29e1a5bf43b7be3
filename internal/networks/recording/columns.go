package recording

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// The words of a column's name that say what it holds.
var (
	rttWords = strings.Fields("rtt ping latency delay lag roundtrip roundtriptime responsetime latenz antwortzeit latence latencia")
	// vagueWords name round trips only on their own or with a unit, since trains are delayed too.
	vagueWords = strings.Fields("delay lag")
	// notRTTWords make a name such as "mdev_ping" or "disk_latency" that of something else.
	notRTTWords = strings.Fields(`min max minimum maximum best worst wrst low high mdev dev std stdev stddev sd deviation var variance jitter ipdv iqr p90 p95 p99
		loss lost count number num no id seq ttl hop bytes size sent received status
		disk io read write db sql query frame render input audio gc cpu gpu`)
	timeWords = strings.Fields("time timestamp datetime date elapsed epoch t ts sent seconds zeit zeitstempel temps")
	seqWords  = strings.Fields("seq sequence seqno icmpseq")
	// hostWords has the likeliest first.
	hostWords = strings.Fields("hop target destination dest dst host hostname server address addr ip endpoint url site region name")
	// probeWords name what else a table of probes may have.
	probeWords = slices.Concat(timeWords, seqWords, hostWords, strings.Fields("n no nr index sample probe packet ttl bytes size status when"))
)

// rttColumn finds the round trips. guessed is true if no name says that they are.
func (l *layout) rttColumn(in *input) (column int, guessed bool, err error) {
	if in.Column != "" {
		column, err = l.namedColumn(in.Column)
		return column, false, err
	}
	possible := columns(l.all(), func(c int) bool {
		return l.holdsNumbers(c) && !hasWord(l.name(c), notRTTWords) && (l.name(c) != "" || len(l.header) <= 1)
	})
	exact := columns(possible, func(c int) bool { return isWord(l.name(c), rttWords) })
	found := columns(possible, l.isNamedRTT)
	// A counter may be called "ping" too.
	if varying := columns(found, func(c int) bool { return !l.counts(c) }); len(varying) > 0 && len(l.data) > 3 {
		found, exact = varying, columns(exact, func(c int) bool { return !l.counts(c) })
	}
	if len(exact) > 0 {
		found = exact
	}
	if len(found) == 0 {
		column, err = l.guessRTTColumn(possible, in)
		return column, l.width > 1, err
	}
	if len(found) > 1 {
		return 0, false, l.inDoubt(found)
	}
	return found[0], false, nil
}

func (l *layout) isNamedRTT(column int) bool {
	name := l.name(column)
	return hasWord(name, rttWords) && (!hasWord(name, vagueWords) || isWord(name, rttWords) || l.hasUnit(column))
}

func (l *layout) hasUnit(column int) bool {
	_, unit := parseName(l.name(column))
	return unit != 0 || slices.ContainsFunc(l.data, func(r row) bool {
		_, own := splitNumber(r.cell(column).text)
		return own != 0
	})
}

// guessRTTColumn takes a column that is not named as round trips for them only if
// all the others belong in a table of probes, or the user has said that this is one.
func (l *layout) guessRTTColumn(possible []int, in *input) (int, error) {
	told := in.Format != "" || in.Unit != 0
	if l.width > 1 {
		possible = columns(possible, func(c int) bool { return !l.counts(c) || len(l.data) <= 3 && c > 0 && !l.steps(c) })
	} else if len(l.data) > 3 && !told {
		possible = columns(possible, func(c int) bool { return !l.steps(c) })
	}
	if varying := columns(possible, l.varies); len(varying) > 0 {
		possible = varying
	}
	if !told {
		possible = columns(possible, func(c int) bool { return l.mayBeRTT(c) || l.hasUnit(c) })
	}
	if len(possible) == 0 {
		return 0, l.noRoundTrips()
	}
	column := possible[0]
	strange := columns(l.all(), func(c int) bool { return c != column && !l.suitsProbes(c) })
	switch {
	case len(possible) == 1 && (told || l.mayBeRTT(column) && len(strange) == 0):
		return column, nil
	case len(l.header) == 0 && slices.ContainsFunc(strange, func(c int) bool { return !l.holdsNumbers(c) }):
		return 0, errNoFormat
	}
	return 0, fmt.Errorf("no column is named as round trips, as rtt, ping or latency would be: if column %s has them, name it, as in {recording: FILE, column: N}", l.list(possible))
}

// mayBeRTT reports whether a column's name says nothing against its being round trips.
// Above a single column, several plain words are a title and not a name.
func (l *layout) mayBeRTT(column int) bool {
	name := l.name(column)
	words, unit := parseName(name)
	title := l.width == 1 && unit == 0 && strings.Contains(name, " ") && !strings.ContainsAny(name, "([")
	return len(words) == 0 || title || isWord(name, []string{"time", "zeit", "temps"}) || isHostName(name)
}

func (l *layout) suitsProbes(column int) bool {
	if name := l.name(column); name != "" {
		words, _ := parseName(name)
		return len(words) == 0 || hasWord(name, probeWords)
	}
	return l.holdsNumbers(column) && (l.counts(column) || !l.varies(column)) || !slices.ContainsFunc(l.data, func(r row) bool {
		text := r.cell(column).text
		return text != "" && !isTime(text) && !isDate(text) && !isHostName(text) && !saysTimeOut(text)
	})
}

func (l *layout) noRoundTrips() error {
	if len(l.header) == 0 {
		return errNoFormat
	}
	return errors.New("found no round trips: no column is named like rtt, ping or latency; if one has them all the same, set column")
}

// steps reports whether a column changes by the same amount in every row, as no round trips do.
func (l *layout) steps(column int) bool {
	value := func(i int) int64 { return atoi(l.data[i].cell(column).text) }
	for i := 2; i < len(l.data); i++ {
		if value(i)-value(i-1) != value(1)-value(0) {
			return false
		}
	}
	return len(l.data) > 1 && value(1) != value(0)
}

// hostColumn finds the column that says what each row measured, if there is one.
func (l *layout) hostColumn(rtt int) int {
	// The address that probes came from is not it.
	others := columns(l.all(), func(c int) bool {
		return c != rtt && !hasWord(l.name(c), []string{"source", "src", "local", "count", "port", "time"})
	})
	var named []int
	for _, word := range hostWords {
		named = append(named, columns(others, func(c int) bool {
			return hasWord(l.name(c), []string{word}) && (isWord(l.name(c), []string{word, word + "id"}) || !l.holdsNumbers(c))
		})...)
	}
	named = append(named, columns(others, func(c int) bool {
		return slices.ContainsFunc(l.data, func(r row) bool { return isHostName(r.cell(c).text) })
	})...)
	return first(append(columns(named, l.varies), named...))
}

func (l *layout) inDoubt(candidates []int) error {
	return fmt.Errorf("the round trips could be in column %s: name it, as in {recording: FILE, column: %d}", l.list(candidates), candidates[len(candidates)-1]+1)
}

func (l *layout) namedColumn(wanted string) (int, error) {
	found := columns(l.all(), func(c int) bool { return l.name(c) == wanted })
	if len(found) == 0 {
		found = columns(l.all(), func(c int) bool { return isCalled(l.name(c), wanted) })
	}
	if n, err := strconv.Atoi(wanted); len(found) == 0 && err == nil && n >= 1 && n <= len(l.all()) {
		return n - 1, nil
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("there is no column %s: choose from %s", units.Quote(wanted), l.list(l.all()))
	case 1:
		return found[0], nil
	}
	return 0, l.inDoubt(found)
}

// timeColumn finds the first column of dates or times, if there is one.
func (l *layout) timeColumn(rtt int) int {
	return first(columns(l.all(), func(c int) bool {
		at := slices.IndexFunc(l.data, func(r row) bool { return isNumber(r.cell(c).text) || isTime(r.cell(c).text) })
		text := l.data[max(at, 0)].cell(c).text
		if isTime(text) {
			return c != rtt
		}
		digits, _ := splitNumber(text)
		whole, _ := cutDigits(digits)
		words, unit := parseName(l.name(c))
		named := hasWord(l.name(c), timeWords) || len(words) == 0 && unit != 0
		return c != rtt && digits != "" && l.counts(c) && (named || len(l.header) == 0 && len(whole) >= 10)
	}))
}

func (l *layout) sequenceColumn(rtt int) int {
	return first(columns(l.all(), func(c int) bool {
		return c != rtt && hasWord(l.name(c), seqWords) && l.holdsNumbers(c) && (l.counts(c) || isWord(l.name(c), seqWords))
	}))
}

func first(found []int) int {
	if len(found) == 0 {
		return noColumn
	}
	return found[0]
}
