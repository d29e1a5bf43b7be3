package recording

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/networks/tc"
)

const unrealSettings = "PacketSimulationSettings"

var (
	unrealSection = newMark("[PacketSimulation", `^\[PacketSimulation(?:Settings|Profile\.([^\]]+))\]`)
	unrealCommand = regexp.MustCompile(`(?i)^(?:net\s+|netemulation\.)(pkt\w+|off)\b`)
	unrealValue   = regexp.MustCompile(`(?i)\b(pkt\w+)(?:\s*=\s*|\s+)([^\s;|]*)`)
)

func isUnreal(in *input) bool {
	return unrealSection.in(in.text) || anyLine(in.text, "Pkt", IsUnrealCommand) || anyLine(in.text, "pkt", IsUnrealCommand)
}

// IsUnrealCommand reports whether a line is one such as "Net PktLag=100".
func IsUnrealCommand(line string) bool { return unrealCommand.MatchString(line) }

// ParseUnrealCommand reads such a line.
func ParseUnrealCommand(line string) (tc.Translation, error) { return parseUnreal(line, "") }

func (r *Recording) readUnreal(in *input) error { return r.fromRig(parseUnreal, in) }

// A simulation has the values of Unreal's FPacketSimulationSettings, by their names in lower case.
type simulation map[string]float64

// parseUnreal reads the settings that are in force, or the profile that is wanted.
func parseUnreal(text, wanted string) (tc.Translation, error) {
	var profiles hostList
	sections, section, selected := map[string]simulation{}, "", ""
	for l := range lines(text) {
		into := section
		if m := unrealSection.match(l.text); m != nil {
			section = profiles.add(cmp.Or(m[1], unrealSettings))
			continue
		} else if strings.HasPrefix(l.text, "[") {
			section = ""
			continue
		} else if m := unrealCommand.FindStringSubmatch(l.text); m != nil {
			into = profiles.add(unrealSettings)
			if strings.EqualFold(m[1], "off") {
				sections[into], selected = nil, ""
			}
		} else if into == "" || !strings.HasPrefix(strings.ToLower(l.text), "pkt") {
			continue
		}
		if sections[into] == nil {
			sections[into] = simulation{}
		}
		values, _, _ := strings.Cut(l.text, ";")
		if IsUnrealCommand(l.text) {
			values = l.text
		}
		for _, m := range unrealValue.FindAllStringSubmatch(values, -1) {
			if strings.EqualFold(m[1], "PktEmulationProfile") {
				selected = strings.Trim(m[2], `"`)
			} else if err := sections[into].set(m[1], m[2]); err != nil {
				return tc.Translation{}, atLine(l.number, "%w", err)
			}
		}
	}
	name, err := chooseSimulation(profiles, cmp.Or(wanted, selected), sections[unrealSettings])
	if err != nil {
		return tc.Translation{}, err
	}
	t, err := sections[name].translate()
	if name != unrealSettings {
		t.Notes = append(t.Notes, "these are the settings of the profile "+units.Quote(name))
	}
	return t, err
}

func chooseSimulation(profiles hostList, wanted string, inForce simulation) (string, error) {
	others := slices.DeleteFunc(slices.Clone(profiles.names), func(name string) bool { return name == unrealSettings })
	switch {
	case wanted != "" && profiles.find(wanted) == "":
		return "", fmt.Errorf("the profile %s is not in it: copy its section there, from BaseEngine.ini if it is the engine's own", units.Quote(wanted))
	case wanted != "":
		return profiles.find(wanted), nil
	case len(profiles.names) == 0:
		return "", errors.New("found no packet simulation: expected [PacketSimulationSettings], or a command such as Net PktLag=100")
	case len(others) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(inForce)), func(v float64) bool { return v != 0 }):
		return unrealSettings, nil
	case len(others) == 1:
		return others[0], nil
	}
	return "", fmt.Errorf("it has %d profiles: choose %s, as in {recording: FILE, host: %s}", len(others), listNames(others), units.Quote(others[0]))
}

func (s simulation) set(key, text string) error {
	name, most := strings.ToLower(key), 60_000.0
	if name == "pktloss" || name == "pktincomingloss" || name == "pktdup" {
		most = 100
	}
	value, err := strconv.ParseFloat(strings.NewReplacer("true", "1", "false", "0", `"`, "").Replace(strings.ToLower(text)), 64)
	if err != nil || !(value >= 0 && (value <= most || name == "pktlossmaxsize")) || value != math.Trunc(value) {
		return fmt.Errorf("%s: expected a whole number from 0 to %g, not %s", units.Printable(key), most, units.Quote(text))
	}
	s[name] = value
	return nil
}

// take returns a value, and leaves in the simulation only what has not been used.
func (s simulation) take(name string) float64 {
	defer delete(s, name)
	return s[name]
}

// translate follows UNetConnection, which applies only the first kind of lag that is set.
func (s simulation) translate() (t tc.Translation, err error) {
	var lag, jitter, duplicate float64
	inOrder := s["pktjitter"] == 0
	switch {
	case s["pktorder"] != 0:
		return t, errors.New("PktOrder is not modelled, and Unreal applies no lag while it is on: set it to 0, and for packets out of order, add reorder")
	case s["pktjitter"] != 0:
		step, variance := s.take("pktjitter"), s.take("pktlagvariance")
		lag, jitter = s.take("pktlagmin")+step/2, step/2+variance
		t.Warnings = append(t.Warnings, "Unreal adds PktJitter to every other packet, and here the delay varies evenly over the same range")
	case s["pktlag"] != 0:
		lag, jitter = s.take("pktlag"), s.take("pktlagvariance")
	case s["pktlagmin"]+s["pktlagmax"] != 0:
		lag, jitter = s.takeRange("pktlag")
	default:
		duplicate = s.take("pktdup")
	}
	set := func(into *[]tc.Setting, key string, value float64, unit string) {
		if value > 0 {
			*into = append(*into, tc.Setting{Key: key, Value: units.FormatFloat(value) + unit})
		}
	}
	inLag, inJitter := s.takeRange("pktincominglag")
	inLoss, up := s.take("pktincomingloss"), &t.Settings
	if inLag+inLoss == 0 {
		t.Notes = append(t.Notes, "each end delays and drops what it sends, so the settings apply to each direction: a round trip takes twice the lag")
	} else {
		up = &t.Up
		t.Notes = append(t.Notes, "it has settings for incoming packets, so it is taken for the client's alone: outgoing ones apply up, and incoming ones down")
	}
	set(up, "delay", lag, "ms")
	set(up, "jitter", jitter, "ms")
	set(up, "loss", s.take("pktloss"), "%")
	set(up, "duplicate", duplicate, "%")
	set(&t.Down, "delay", inLag, "ms")
	set(&t.Down, "jitter", inJitter, "ms")
	set(&t.Down, "loss", inLoss, "%")
	// Delayed packets wait in a list, which only PktJitter lets one leave before its turn.
	ordered := tc.Setting{Key: "keep_order", Value: "true"}
	if jitter > 0 && inOrder {
		*up = append(*up, ordered)
	}
	if inJitter > 0 {
		t.Down = append(t.Down, ordered)
	}
	maps.DeleteFunc(s, func(_ string, value float64) bool { return value == 0 })
	if len(s) > 0 {
		t.Warnings = append(t.Warnings, "there is no effect here from "+listNames(slices.Sorted(maps.Keys(s)))+": Unreal ignores it beside the other settings, or it is not modelled")
	}
	return t, nil
}

// takeRange gives the middle of a lag's Min and Max, and how far they are from it.
func (s simulation) takeRange(prefix string) (middle, reach float64) {
	least := s.take(prefix + "min")
	most := max(least, s.take(prefix+"max"))
	return (least + most) / 2, (most - least) / 2
}
