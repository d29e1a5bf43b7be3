package networks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/netem"
)

// Scope is what a network's description may refer to.
type Scope struct {
	// Tick is the length of a tick. At 0, times in ticks are refused.
	Tick time.Duration
	// Dir is the folder that the path of a recording is relative to.
	Dir string
	// NoFiles is for a description from outside. It may name no file, and be no script.
	NoFiles bool
	// Names lists the networks that Lookup knows. They hide presets of the same name.
	Names  []string
	Lookup func(name string) (*Network, error)
}

// Decode makes the network that a profile has at path: a mapping, or a line as
// Parse takes it. It gives nil if there are faults.
func Decode(v *config.Value, path string, scope Scope) (*Network, config.Faults) {
	d := decoder{config.Decoder{Tick: scope.Tick, Forms: forms, Remedy: remedyForKey}, scope}
	var n *Network
	if v.Kind == config.Map {
		n = d.network(v, path)
	} else {
		n = d.line(v, path)
	}
	if len(d.Faults) > 0 {
		return nil, d.Faults
	}
	return n, nil
}

type decoder struct {
	config.Decoder
	scope Scope
}

func (d *decoder) line(v *config.Value, path string) *Network {
	n := Perfect()
	config.Read(&d.Decoder, &n, config.Tickless(func(spec string) (*Network, error) { return Parse(spec, d.scope) }), v, path)
	return n
}

func (d *decoder) network(v *config.Value, path string) *Network {
	d.check(v, path)
	base, own := Perfect(), canonical(v)
	if spec := v.Item("base"); spec != nil {
		base, own = d.line(spec, config.Join(path, "base")), own.Without("base")
	}
	if file := own.Item("recording"); file != nil && file.Text != "" {
		file.Text = config.InDir(d.scope.Dir, file.Text)
	}
	if len(d.Faults) > 0 {
		return nil
	}

	n := &Network{Mapping: inherit(base.Mapping, own), Recording: base.Recording, notes: base.notes, warnings: base.warnings}
	if slices.ContainsFunc(readingKeys, func(key string) bool { return own.Item(key) != nil }) {
		d.readRecording(n, base, own, path)
	}
	d.build(n, path)
	n.idle = idleSettings(n.config, own)
	return n
}

// readRecording reads the file that n's mapping names, if it does.
func (d *decoder) readRecording(n, base *Network, own *config.Value, path string) {
	file := n.Mapping.Item("recording")
	if file == nil {
		return
	}
	fault := func(err error) {
		d.Add(cmp.Or(own.Item("recording"), own).Pos, config.Join(path, "recording"), "%w", err)
	}
	if file.Text == "" {
		fault(errors.New("the value is empty: expected the path of a file"))
		return
	}
	if d.scope.NoFiles {
		fault(errNoFiles)
		return
	}
	var m Mapping
	d.Struct(&m, n.Mapping, path)
	read, err := recording.Load(file.Text, m.Options)
	if err != nil {
		fault(err)
		return
	}
	n.Recording = *read
	if read.Settings == nil {
		return
	}

	// A file of settings stands between the base and the mapping, and nothing is replayed.
	rig, err := fromMapping(read.Settings, Scope{})
	if err != nil {
		fault(fmt.Errorf("%s: %w", units.Printable(file.Text), err))
		return
	}
	n.Mapping = without(inherit(inherit(base.Mapping, rig.Mapping), own), readingKeys...)
}

// build makes the model from n's mapping and recording.
func (d *decoder) build(n *Network, path string) {
	var m Mapping
	d.Struct(&m, n.Mapping, path)
	direction := func(key string) netem.Conditions {
		c, own := m.each(), n.Mapping.Item(key)
		if own.Item("loss") != nil {
			c.LossModel = nil
		}
		d.Struct(&c, own, config.Join(path, key))
		return c
	}
	n.config = netem.Config{Up: direction("up"), Down: direction("down"), Seed: m.Seed, Replay: n.Recording.Replay}
	n.config.Replay.Offset = m.Offset
	for i, e := range m.Events {
		e.Changes, e.Label = e.each(), label(e, n.Mapping.Item("events").Items[i])
		n.config.Events = append(n.config.Events, e.Event)
	}
	n.Model = n.config.Network()

	for _, key := range append([]string{"offset"}, readingKeys...) {
		if v := n.Mapping.Item(key); v != nil && n.Mapping.Item("recording") == nil {
			d.Add(v.Pos, config.Join(path, key), "%s describes a recording, and there is none to replay: add recording, or leave it out", key)
		}
	}
	if length := n.Recording.Length; m.Offset != nil && length > 0 && *m.Offset >= length {
		d.Add(n.Mapping.Locate("offset"), config.Join(path, "offset"), "the recording is only %s long: choose an earlier offset", recording.Round(length))
	}
}

// label says what an event changes.
func label(e Event, v *config.Value) string {
	var changes []string
	for _, item := range v.Items {
		if slices.Contains(changeKeys, item.Key) {
			changes = append(changes, item.Key+" "+item.Text)
		}
	}
	if e.Rebind {
		changes = append(changes, "rebind")
	}
	if e.Direction == "up" || e.Direction == "down" {
		return e.Direction + ": " + strings.Join(changes, ", ")
	}
	return strings.Join(changes, ", ")
}

// check finds the faults that a mapping has by itself.
func (d *decoder) check(v *config.Value, path string) {
	var m Mapping
	d.Struct(&m, v, path)
	d.checkRivals(v, path)
	for _, key := range []string{"up", "down"} {
		d.checkRivals(v.Item(key), config.Join(path, key))
	}
	for i, e := range m.Events {
		item, path := d.List(v.Item("events"), "")[i], config.Join(path, "events."+strconv.Itoa(i))
		d.checkRivals(item, path)
		// A setting that was refused would only be missed here.
		isWithin := func(f config.Fault) bool { return strings.HasPrefix(f.Key+".", path+".") }
		if key, err := e.check(item); err != nil && !slices.ContainsFunc(d.Faults, isWithin) {
			d.Add(item.Locate(key), strings.TrimSuffix(path+"."+key, "."), "%w", err)
		}
	}
}

func (d *decoder) checkRivals(v *config.Value, path string) {
	for _, key := range []string{"delay", "loss_model"} {
		if second := v.Item(key); second != nil && v.Item(rivals[key]) != nil {
			d.Add(second.Pos, config.Join(path, key), "%s and %s set the same thing: keep one", rivals[key], key)
		}
	}
}

const minRebindPeriod = 100 * time.Millisecond

// check returns what is wrong with the event as a whole, and the key to blame.
func (e Event) check(v *config.Value) (key string, err error) {
	changes, ends := e.bothWays != bothWays{}, v.Item("until") != nil
	switch {
	case !changes && !e.Rebind:
		return "", errors.New("the event changes nothing: add a setting, such as loss: 100% or extra_delay: 40ms")
	case ends && e.Until <= e.From:
		return "until", fmt.Errorf("the event ends before it begins: until counts from the start of the run, so make it later than %s, or write for",
			units.FormatDuration(e.From))
	case e.Rebind && e.Every > 0 && e.Every < minRebindPeriod:
		return "every", fmt.Errorf("each rebind opens a socket, so they must be %s apart at least", units.FormatDuration(minRebindPeriod))
	case e.Every > 0 && e.For == 0 && changes:
		return "every", errors.New("every needs for, to say how long the event lasts each time")
	case e.Every > 0 && e.For > e.Every:
		return "for", fmt.Errorf("the event lasts longer than the %s between its beginnings: shorten for, or leave out every",
			units.FormatDuration(e.Every))
	case e.Every == 0 && e.For > 0 && ends:
		return "for", errors.New("for and until both say when the event ends: leave one out, or add every to repeat it")
	case e.Every == 0 && e.Stagger:
		return "stagger", errors.New("stagger needs every, within which each bot draws its moment")
	}
	return "", nil
}
