package exec

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A placeholder is a value that a program is given: {NAME} in its arguments, and a variable in its environment.
const (
	address        = "address"
	host           = "host"
	port           = "port"
	target         = "target"
	targetHost     = "target_host"
	targetPort     = "target_port"
	botNumber      = "bot"
	seed           = "seed"
	botsPerProcess = "bots_per_process"
	serverNumber   = "server_number"
	home           = "home"
	varPrefix      = "var."
)

var (
	addressPlaceholders = []string{address, host, port, target, targetHost, targetPort}
	clientPlaceholders  = []string{address, host, port, target, targetHost, targetPort, botNumber, seed, botsPerProcess, home}
	serverPlaceholders  = []string{address, host, port, serverNumber, home}
)

// placeholderPattern also takes in ${shell} and {{escaped}}, to tell them apart.
var placeholderPattern = regexp.MustCompile(`\{\{(?:(?:var|data|saved)\.)?\w+\}\}|\$\{\w+\}|\{(?:var\.\w+|(?:data|saved)\.[^{}"]+|[A-Za-z]\w*)\}|\$LOADBOT_\w+`)

// values are placeholders' values, by name.
type values map[string]string

func (v values) setAddress(at string) {
	v[address] = at
	v[host], v[port], _ = net.SplitHostPort(at) // it has been dialled or listened on
}

func (v values) setTarget(at string) {
	v[target] = at
	v[targetHost], v[targetPort], _ = net.SplitHostPort(at) // it has been looked up
}

// variable is a placeholder's name in the environment.
func variable(name string) string {
	if name == seed {
		return "LOADBOT_BOT_SEED"
	}
	return "LOADBOT_" + strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
}

var notInVariable = regexp.MustCompile(`\W`)

// shortSeed gives 31 bits, which fit the int that most engines seed their generators with.
func shortSeed(seed uint64) string { return strconv.FormatUint(seed>>33^seed&(1<<31-1), 10) }

func (v values) expand(argument string) string {
	return placeholderPattern.ReplaceAllStringFunc(argument, func(text string) string {
		if strings.HasPrefix(text, "{{") {
			return text[1 : len(text)-1]
		}
		for name, value := range v {
			if text == "{"+name+"}" || text == "$"+variable(name) || text == "${"+variable(name)+"}" {
				return value
			}
		}
		return text
	})
}

// fills reports whether there is a value for each placeholder in the text.
func (v values) fills(text string) bool {
	return !slices.ContainsFunc(placeholdersIn(text), func(name string) bool {
		_, given := v[name]
		return !given
	})
}

// placeholdersIn names the placeholders in some texts.
func placeholdersIn(texts ...string) (names []string) {
	for _, text := range texts {
		for _, found := range placeholderPattern.FindAllString(text, -1) {
			if found[0] == '{' && found[1] != '{' {
				names = append(names, strings.Trim(found, "{}"))
			}
		}
	}
	return names
}

func checkPlaceholders(used, known []string) error {
	for _, name := range used {
		if slices.Contains(known, name) || isLogin(name) && slices.Contains(known, botNumber) { // see checkLogins
			continue
		}
		var spelt []string
		for _, name := range known {
			spelt = append(spelt, "{"+name+"}")
		}
		text := "{" + name + "}"
		return fmt.Errorf("unknown placeholder %s: %s (for the text itself, write {%[1]s})", text, units.Suggest(text, spelt))
	}
	return nil
}

var varNamePattern = regexp.MustCompile(`^\w+$`)

// varValues makes placeholders of options.vars.
func varValues(vars map[string]string) (values, error) {
	v, byVariable := values{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		full := varPrefix + name
		if !varNamePattern.MatchString(name) {
			return nil, fmt.Errorf("%s cannot name a variable: use letters, digits and underscores", units.Quote(name))
		}
		if other, taken := byVariable[variable(full)]; taken {
			return nil, fmt.Errorf("%s and %s would both be %s: rename one", other, name, variable(full))
		}
		v[full], byVariable[variable(full)] = vars[name], name
	}
	return v, nil
}
