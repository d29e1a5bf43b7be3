package recording

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var (
	// A column with one of these names is true for a reply, or for a failure.
	successNames = strings.Fields("success successful succeeded ok reachable alive up replied answered connected online")
	failureNames = strings.Fields("failed failure fail timeout timedout error")
	statusNames  = strings.Fields("status statuscode result state outcome")
	lossNames    = strings.Fields("loss lost dropped drops packetloss verlust paketverlust")

	successWords = strings.Fields("ok success successful succeeded up reply replied alive online connected reachable pass passed good true yes")
	failureWords = strings.Fields("fail failed failure error err down offline dead loss disconnected noresponse refused false no")
)

// An outcome reads the columns of a table that say how a row's probes fared.
type outcome struct {
	*layout
	statusAt, lossAt, sentAt, receivedAt int
	// failsIfSet is true for a column of errors, and isFlag for one that is true or false, or 1 or 0.
	failsIfSet, isFlag bool
	// percent is true once the loss is known to be in percent.
	percent bool
	// hasTotals is true if running totals show that fewer were received than sent.
	hasTotals bool

	// Of the rows that have a round trip: the sum and the highest of their losses, and the unknown statuses.
	rows, sum, highest float64
	unknown            map[string]bool
}

func newOutcome(l *layout, rtt int) *outcome {
	named := func(match func(string, []string) bool, names ...string) []int {
		return columns(l.all(), func(c int) bool { return c != rtt && match(l.name(c), names) })
	}
	o := &outcome{layout: l, statusAt: first(named(hasWord, statusNames...)), lossAt: noColumn, receivedAt: noColumn, unknown: map[string]bool{}}
	// A column called sent may also have times, or a running total.
	sent := columns(named(isWord, "sent", "transmitted", "packetssent", "packetstransmitted", "xmt"), l.holdsNumbers)
	received := first(named(isWord, "received", "recv", "packetsreceived", "rcv"))
	o.sentAt = first(columns(sent, func(c int) bool { return !l.counts(c) }))
	flags := failureNames
	if o.sentAt != noColumn {
		o.receivedAt = received
	} else {
		flags = append([]string{"lost", "dropped"}, flags...)
		o.hasTotals = len(sent) > 0 && received != noColumn && slices.ContainsFunc(l.data, func(r row) bool {
			return atof(r.cell(received).text) < atof(r.cell(sent[0]).text)
		})
	}
	if at := first(columns(named(isWord, successNames...), l.isYesOrNo)); at != noColumn {
		o.statusAt, o.isFlag = at, true
	} else if at := first(columns(named(isWord, flags...), func(c int) bool {
		return !l.isPercent(c) && (l.isYesOrNo(c) || hasWord(l.name(c), failureNames) && !l.holdsNumbers(c))
	})); at != noColumn {
		o.statusAt, o.isFlag, o.failsIfSet = at, true, true
	}
	losses := columns(named(hasWord, lossNames...), func(c int) bool { return c != o.statusAt && o.receivedAt == noColumn })
	inPercent := columns(losses, o.isPercent)
	o.lossAt, o.percent = first(append(inPercent, losses...)), len(inPercent) > 0
	return o
}

func (l *layout) isPercent(column int) bool {
	return strings.Contains(l.name(column), "%") || hasWord(l.name(column), []string{"percent", "percentage", "pct"})
}

func (l *layout) isYesOrNo(column int) bool {
	return !slices.ContainsFunc(l.data, func(r row) bool {
		_, err := units.ParseBool(r.cell(column).text)
		return err != nil && !slices.Contains([]string{"", "0", "1"}, r.cell(column).text)
	})
}

func (o *outcome) isFraction() bool {
	return hasWord(o.name(o.lossAt), []string{"ratio", "fraction", "share"})
}

func (o *outcome) isTold() bool { return max(o.statusAt, o.lossAt, o.receivedAt) != noColumn }

// failed reports whether none of a row's probes was answered, whatever its round trip says.
func (o *outcome) failed(r row) bool {
	if o.statusAt != noColumn {
		text := r.cell(o.statusAt).text
		word := units.Fold(text)
		isFalse := word == "0" || word == "false" || word == "no"
		switch {
		case o.failsIfSet && !isFalse && !marksLoss(text), o.isFlag && !o.failsIfSet && isFalse:
			return true
		case !o.isFlag && (slices.Contains(failureWords, word) || hasWord(text, []string{"fail", "failed", "failure", "error", "timeout", "timedout", "unreachable", "expired"}) && !hasWord(text, []string{"no"})):
			return true
		}
	}
	loss, isShare, err := o.loss(r)
	return err == nil && (loss == 100 || loss == 1 && (isShare || o.isFraction()))
}

// loss returns a row's. It is a share if the row tells its scale, and otherwise as it is written.
func (o *outcome) loss(r row) (loss float64, isShare bool, err error) {
	number := func(column int) float64 {
		text := strings.TrimSpace(strings.TrimSuffix(r.cell(column).text, "%"))
		if marksLoss(text) {
			return 0
		}
		value, fault := parseDecimal(text)
		if fault != nil || !(value >= 0 && value <= maxProbes) {
			err = atLine(r.line, "expected a number in column %s, not %s: mend the row", o.describe(column), units.Quote(r.cell(column).text))
		}
		return value
	}
	switch {
	case o.receivedAt != noColumn:
		sent := number(o.sentAt)
		loss, isShare = max(sent-number(o.receivedAt), 0)/max(sent, 1), true
	case o.lossAt == noColumn:
	case o.percent || strings.HasSuffix(r.cell(o.lossAt).text, "%"):
		loss, isShare = number(o.lossAt)/100, true
	case o.sentAt != noColumn && !hasWord(o.name(o.lossAt), []string{"loss"}):
		loss, isShare = number(o.lossAt)/max(number(o.sentAt), 1), true
	default:
		loss = number(o.lossAt)
	}
	if err == nil && (isShare && loss > 1 || loss > 100) {
		err = atLine(r.line, "the loss in column %s is over 100%%: mend the row", o.describe(o.lossAt))
	}
	return loss, isShare, err
}

// add notes a row that has a round trip.
func (o *outcome) add(r row) error {
	const mostUnknown = 12
	if o.statusAt != noColumn && !o.isFlag && len(o.unknown) < mostUnknown {
		if text := r.cell(o.statusAt).text; text != "" && !slices.Contains(successWords, units.Fold(text)) {
			o.unknown[strings.Clone(text)] = true
		}
	}
	loss, isShare, err := o.loss(r)
	if isShare {
		loss, o.percent = 100*loss, o.percent || o.lossAt != noColumn && strings.HasSuffix(r.cell(o.lossAt).text, "%")
	} else {
		o.highest = max(o.highest, loss)
	}
	o.rows, o.sum = o.rows+1, o.sum+loss
	return err
}

// conclude returns the share of round trips that were lost within the rows that have one.
func (o *outcome) conclude(r *Recording) (float64, error) {
	unknown := slices.Sorted(maps.Keys(o.unknown))
	switch {
	case len(unknown) > 1 && !slices.ContainsFunc(unknown, func(text string) bool { return !isNumber(text) }):
		return 0, fmt.Errorf("column %s has the codes %s, and there is no telling which mean a reply: write ok and fail, or take the column out", o.describe(o.statusAt), strings.Join(unknown, ", "))
	case len(unknown) > 0:
		r.warn("a row with %s in column %s counts as answered; for a lost probe, write fail there", listNames(unknown), o.describe(o.statusAt))
	case o.statusAt != noColumn:
		r.note("column %s says which probes were lost", o.describe(o.statusAt))
	}
	if o.hasTotals && !o.isTold() {
		r.warn("its columns of sent and received are running totals, which are not read: only a row that is marked as lost counts as loss")
	}
	mean := o.sum / max(o.rows, 1)
	switch {
	case o.highest == 0 || o.percent:
	case o.highest < 1 && o.isFraction():
		return mean, nil
	case o.highest > 1 && hasWord(o.name(o.lossAt), []string{"loss", "verlust", "paketverlust"}):
		r.warn("the loss in column %s has no unit, so it is taken as percent; to say so, put %% in its name", o.describe(o.lossAt))
	default:
		return 0, fmt.Errorf(`the loss in column %s could be a percentage, a fraction or a count: put "%%" or "fraction" in its name, or add a column named sent`, o.describe(o.lossAt))
	}
	return mean / 100, nil
}
