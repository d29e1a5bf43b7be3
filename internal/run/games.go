package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// prepareGames has each driver of a profile check its settings. The first game is the one that brings the servers.
func prepareGames(p *profiles.Profile, drivers []driver.Driver) ([]participant.Member, error) {
	games, err := prepareOwnGames(p, drivers)
	errs := []error{err}
	for i, g := range p.Groups {
		if g.Driver == "" {
			continue
		}
		settings, pos := p.GroupSettings(i)
		game, err := prepareGame(drivers, g.Driver, pos, settings)
		if _, placed := errors.AsType[config.Faults](err); err != nil && !placed && strings.HasPrefix(err.Error(), "options") {
			err = &config.GroupError{Group: g.Name, Err: err}
		}
		games, errs = append(games, game), append(errs, err)
	}
	return games, errors.Join(errs...)
}

// prepareOwnGames returns that of the profile's own driver, after that of options.server if the driver leaves it to another.
func prepareOwnGames(p *profiles.Profile, drivers []driver.Driver) ([]participant.Member, error) {
	var starter participant.Starter = missingStarter{}
	for _, d := range drivers {
		if s, ok := d.(participant.Starter); ok {
			starter = s
		}
	}
	split := p.Split(starter.ServerKeys())
	own, err := prepareGame(drivers, p.Driver, p.DriverPos, split.Driver)
	if err != nil || !split.ServerLeft {
		return []participant.Member{own}, err
	}
	server, err := prepareGame([]driver.Driver{starter}, starter.Name(), p.DriverPos, split.Server)
	if err != nil || server.Program == nil { // The command may have been set to none.
		return []participant.Member{own}, err
	}
	server.Driver = p.Driver
	return []participant.Member{server, own}, nil
}

// prepareGame finds the driver that the profile names at pos.
func prepareGame(drivers []driver.Driver, name string, pos config.Pos, settings driver.Settings) (m participant.Member, _ error) {
	var names []string
	for _, d := range drivers {
		names = append(names, d.Name())
	}
	i := slices.Index(names, name)
	if i < 0 {
		return m, at(pos, fmt.Errorf("unknown driver %s: %s", units.Quote(name), units.Suggest(name, names)))
	}
	game, err := drivers[i].Prepare(settings)
	if err != nil {
		return m, err
	}
	return participant.Member{Game: participant.Of(game), Driver: name, Place: pos.String(), Groups: settings.Run.Groups}, nil
}

// missingStarter stands in for the driver exec, in a program that has not linked it.
type missingStarter struct{}

func (missingStarter) Name() string { return "exec" }

func (missingStarter) ServerKeys() []string { return []string{"server"} }

func (missingStarter) Prepare(driver.Settings) (driver.Game, error) {
	return nil, errors.New("options.server: it is started by the driver exec, which this program lacks: add the Driver of package bots/exec")
}
