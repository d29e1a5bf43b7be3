package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A format is a kind of file. It reads only what it recognises, unless the user names it.
type format struct {
	name, summary string
	recognises    func(*input) bool
	read          func(*Recording, *input) error
}

// An input is a file's text, and what the user said about it.
type input struct {
	Options
	// text is plain. A table needs it as it was saved, where a no-break space may be part of a number.
	path, text, saved string
}

// formats has those that tell most first, since a player may paste the output of several tools into one file.
var formats = []format{
	{"irtt", "irtt's output, as text or JSON, with its delay each way", isIRTT, (*Recording).readIRTT},
	{"fping", "fping's output with -c, -C or -l", fping.recognises, fping.read},
	{"psping", "PsPing's output, over ICMP or TCP", psping.recognises, psping.read},
	{"tcping", "the output of the programs called tcping, and of paping", tcping.recognises, tcping.read},
	{"pingplotter", "PingPlotter's export of samples", isPingPlotter, (*Recording).readPingPlotter},
	{"ping", "ping's output, from any system and in any language", isPing, (*Recording).readPing},
	{"winmtr", "WinMTR's statistics, as text or HTML", isWinMTR, (*Recording).readWinMTR},
	{"mtr", "mtr's report, screen, JSON or CSV", isMTR, (*Recording).readMTR},
	{"traceroute", "the output of traceroute or tracert", isTraceroute, (*Recording).readTraceroute},
	{"tc", "a shell script of tc commands with netem and tbf, which is read and never run", isTCScript, (*Recording).readTCScript},
	{"tc-show", `the output of "tc qdisc show"`, isTCListing, (*Recording).readTCListing},
	{"unreal", "Unreal Engine's packet simulation, as an INI file or console commands", isUnreal, (*Recording).readUnreal},
	{"mahimahi", "a Mahimahi trace of a link's capacity", isTrace, (*Recording).readTrace},
	tableFormat,
}

// tableFormat has no mark to know it by, so it is tried on what no other recognises.
var tableFormat = format{"table", "a table with a column of round trips, and perhaps of times, hosts, loss or status", func(*input) bool { return false }, (*Recording).readTable}

// Formats yields the name and a summary of each format.
func Formats(yield func(name, summary string) bool) {
	for _, f := range formats {
		if !yield(f.name, f.summary) {
			return
		}
	}
}

// ParseFormat reads the name of a format.
func ParseFormat(text string) (string, error) {
	var names []string
	for name := range Formats {
		names = append(names, name)
	}
	if name, ok := units.Match(text, names); ok {
		return name, nil
	}
	return "", fmt.Errorf("unknown format %s: %s", units.Quote(text), units.Suggest(text, names))
}

func (r *Recording) parse(text string, options Options) error {
	in := &input{Options: options, path: r.Files[0], text: plain(text), saved: text}
	found := slices.DeleteFunc(slices.Clone(formats), func(f format) bool {
		return f.name != options.Format && (options.Format != "" || !f.recognises(in))
	})
	if len(found) == 0 {
		return r.parseUnmarked(in)
	}
	for _, other := range found[1:] {
		r.warn("only its %s part is read; for the other, write {recording: FILE, format: %s}", found[0].name, other.name)
	}
	return r.readAs(found[0], in)
}

// parseUnmarked reads a table, or what is left of ping's output when it has no line for a reply.
func (r *Recording) parseUnmarked(in *input) error {
	if err := refuseByName(in.text); err != nil {
		return err
	}
	err := r.readAs(tableFormat, in)
	if err != nil && in.Column == "" && in.Unit == 0 && (unixPing.suspects(in) || windowsPing.suspects(in)) {
		*r = Recording{Files: r.Files, Format: "ping"}
		return r.readPing(in)
	}
	return err
}

func (r *Recording) readAs(f format, in *input) error {
	r.Format = f.name
	if f.name != "table" && (in.Column != "" || in.Unit != 0) {
		return fmt.Errorf("its format is %s, and column and unit are for tables: leave them out, or add format: table", f.name)
	}
	return f.read(r, in)
}

// decodeAll reads the JSON of one run after another.
func decodeAll[T any](text string) (documents []T, _ error) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var document T
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

var errNoFormat = errors.New(`found no round trips, and no settings of a network: "loadbot list formats" shows what can be read`)
