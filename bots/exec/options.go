package exec

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
)

// options are the profile's, or a group's over those. A group cannot change one that is tagged shared.
// All that are not tagged client go with options.server, whatever the driver.
type options struct {
	Command        []string                  `key:"command" client:"" help:"the client: a program and its arguments"`
	JoinedWhen     string                    `key:"joined_when" client:"" help:"text that a client prints once it is in the game; left out, the server's first datagram counts"`
	BotsPerProcess int                       `key:"bots_per_process" client:"" help:"how many bots one client plays; above 1, it is told of each on its standard input"`
	Protocol       string                    `key:"protocol" shared:"" help:"none for no link; udp or tcp only says which port shows that the server is ready"`
	Links          string                    `key:"links" client:"" help:"all puts every socket of a client on its link, and is the default where it can be had; with address, only {address} is"`
	Direct         []string                  `key:"direct" client:"" help:"destinations that stay off the link, each HOST:PORT or HOST"`
	Server         []string                  `key:"server" shared:"" help:"a server to start first: a program and its arguments"`
	BotsPerServer  int                       `key:"bots_per_server" shared:"" help:"above 0, a server is started for each that many bots"`
	ReadyWhen      string                    `key:"ready_when" shared:"" help:"text that the server prints once it is ready; left out, opening its port counts"`
	ReadyTimeout   time.Duration             `key:"ready_timeout" shared:"" help:"how long the server may take to be ready"`
	StopTimeout    time.Duration             `key:"stop_timeout" help:"how long a program may take to end before it is killed"`
	Env            []string                  `key:"env" help:"environment variables for the programs: NAME to pass one on, or NAME=VALUE"`
	Home           string                    `key:"home" help:"a folder that is copied for each process, as its HOME and {home}; X.tmpl becomes X, with placeholders filled"`
	PlayingWhen    string                    `key:"playing_when" shared:"" help:"text that some program prints once the match has begun; the warm-up lasts until then"`
	Vars           map[string]string         `key:"vars" help:"values for the programs, as {var.NAME} in arguments and as LOADBOT_VAR_NAME"`
	Metrics        []string                  `key:"metrics" help:"the standard metrics that the programs report"`
	CustomMetrics  map[string]declare.Custom `key:"custom_metrics" help:"the programs' own metrics, by name"`
	Preset         string                    `key:"preset" help:"ready patterns for an engine's own log: quake3 or unreal"`
	Patterns       []patternOptions          `key:"patterns" help:"regular expressions that turn lines into samples"`
	Log            string                    `key:"log" client:"" help:"a file that a client writes, to be read as it grows"`
	ServerLog      string                    `key:"server_log" shared:"" help:"a file that the server writes, to be read as it grows"`
	MayBeZero      []string                  `key:"may_be_zero" shared:"" help:"the metrics whose patterns a healthy run never matches"`
	Plans          bool                      `key:"plans" client:"" help:"answer each view that a client prints with a plan on its standard input"`
	Schema         declare.Schema            `key:"schema" client:"" shared:"" help:"the names that views and plans use"`
}

func decodeOptions(given driver.Options) (options, error) {
	o := options{BotsPerProcess: 1, ReadyTimeout: 30 * time.Second, StopTimeout: 2 * time.Second, Schema: declare.DefaultSchema()}
	if err := given.Decode(&o); err != nil {
		return o, err
	}
	switch {
	case o.BotsPerProcess < 1:
		return o, errors.New("options.bots_per_process: must be at least 1")
	case o.BotsPerProcess > 1 && o.JoinedWhen != "":
		return o, errors.New(`options.joined_when: it cannot tell the bots of one process apart: leave it out, and print {"joined": NUMBER} for each`)
	case o.BotsPerServer < 0:
		return o, errors.New("options.bots_per_server: must not be negative")
	case o.BotsPerServer > 0 && len(o.Server) == 0:
		return o, errors.New("options.bots_per_server: it counts the servers that options.server starts; for targets, use bots_per_target")
	case o.ServerLog != "" && len(o.Server) == 0:
		return o, errors.New("options.server_log: it is that of the server that options.server starts, and there is none")
	case o.ReadyTimeout <= 0:
		return o, errors.New("options.ready_timeout: must be more than 0")
	case o.StopTimeout < 0:
		return o, errors.New("options.stop_timeout: must not be negative")
	case len(o.Server) > 0 && o.ReadyWhen == "" && !canSeePorts:
		return o, errors.New("options.ready_when: on this system, give the text that the server prints once it is ready")
	}
	return o, o.checkLinks()
}

// checkSharedWith refuses a group's options that could only apply to the whole run.
func (o options) checkSharedWith(profile options) error {
	own, all := reflect.ValueOf(o), reflect.ValueOf(profile)
	for field := range own.Type().Fields() {
		_, shared := field.Tag.Lookup("shared")
		if shared && !reflect.DeepEqual(own.FieldByIndex(field.Index).Interface(), all.FieldByIndex(field.Index).Interface()) {
			return fmt.Errorf("options.%s: all groups share it: set it in the profile's own options", field.Tag.Get("key"))
		}
	}
	return nil
}
