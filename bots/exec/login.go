package exec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// The placeholders of a bot's row of data, and of what its setup has saved.
const (
	dataPrefix  = "data."
	savedPrefix = "saved."
)

func isLogin(placeholder string) bool {
	return strings.HasPrefix(placeholder, dataPrefix) || strings.HasPrefix(placeholder, savedPrefix)
}

// logins lists the {data.…} and {saved.…} that the program uses.
func (p *program) logins() []string {
	return slices.DeleteFunc(placeholdersIn(slices.Concat(p.arguments, p.settings, p.home.templates())...), func(name string) bool { return !isLogin(name) })
}

// checkLogins finds those that nothing will fill.
func (gr *group) checkLogins(shape participant.Shape) error {
	for _, name := range gr.client.logins() {
		column, isData := strings.CutPrefix(name, dataPrefix)
		switch saved := strings.TrimPrefix(name, savedPrefix); {
		case gr.holdsMany():
			return fmt.Errorf(`cannot give one bot's {%s} to a process that holds %d: read it from the bot's "start" line`, units.Printable(name), gr.options.BotsPerProcess)
		case isData && config.Index(shape.Columns[gr.name], column) < 0:
			return fmt.Errorf("has nothing for {%s}: set data to a file whose first line names that column", units.Printable(name))
		case !isData && !slices.Contains(shape.Saved, saved):
			return fmt.Errorf("has nothing for {%s}, which no step of the setup saves: %s", units.Printable(name), units.Suggest(saved, shape.Saved))
		}
	}
	return nil
}

// setLogin adds all of a bot's values, and the columns as the program spells them.
func (v values) setLogin(bot *driver.BotConfig, p *program) {
	for name, value := range bot.Saved {
		v[savedPrefix+name] = value
	}
	for name, value := range bot.Data {
		v[dataPrefix+name] = value
	}
	columns := slices.Collect(maps.Keys(bot.Data))
	for _, name := range p.logins() {
		if column, isData := strings.CutPrefix(name, dataPrefix); isData {
			v[name] = bot.Data[columns[config.Index(columns, column)]]
		}
	}
}

// loginJSON gives the further keys of a bot's "start" line.
func loginJSON(bot *driver.BotConfig) (keys string) {
	add := func(key string, values map[string]string) {
		if len(values) > 0 {
			text, _ := json.Marshal(values) // text always encodes
			keys += fmt.Sprintf(", %q: %s", key, text)
		}
	}
	add("data", bot.Data)
	add("saved", bot.Saved)
	return keys
}
