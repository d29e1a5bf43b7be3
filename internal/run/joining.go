package run

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run/setup"
)

// measureJoining adds the metrics of setup and retries to a run that has them.
func measureJoining(spec *record.Spec, p *profiles.Profile) {
	for _, step := range p.Setup {
		spec.Steps, spec.Metrics.Standard = append(spec.Steps, step.Name), append(spec.Metrics.Standard, metric.SetupTime)
	}
	if slices.ContainsFunc(p.Groups, func(g profiles.Group) bool { return g.Join.Retries > 0 }) {
		spec.Metrics.Standard = append(spec.Metrics.Standard, metric.JoinRetries)
	}
}

// Rows is the most bots that the profile has data for, or 0 if it has none.
func (t *Test) Rows() int { return t.setup.Rows() }

// CheckMachine finds the variables, certificates and source addresses that this machine
// lacks. Prepare does not, since a profile may be meant for another.
func (t *Test) CheckMachine() error {
	return errors.Join(t.setup.ReadMachine(), checkSources(t.profile.Sources))
}

func checkSources(sources []netip.Addr) error {
	for _, source := range sources {
		conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(source, 0)))
		if err != nil {
			return fmt.Errorf("source: this machine cannot send from %s (%w): add the address to an interface, or leave it out", source, errors.Unwrap(err))
		}
		conn.Close()
	}
	return nil
}

func (s *session) checkMachine(context.Context) (func(), error) { return nil, s.test.CheckMachine() }

// configureSessions gives the engine what bots need to log in.
func (s *session) configureSessions(config *engine.Config) {
	t := s.test
	config.Sources, config.Data = t.profile.Sources, func(bot int) map[string]string { return s.setup().Row(bot) }
	if t.needsMask() {
		config.Mask = causeMask(s.layout, t.secrets)
	}
	if len(t.profile.Setup) > 0 {
		config.Setup = s.runSetup
	}
}

// TrySetup takes the first bot through the setup, and shows each request and
// reply. Its error is why the bot would fail.
func (t *Test) TrySetup(ctx context.Context, show func(line string)) (err error) {
	defer func() { err = t.secrets.RedactError(err) }()
	targets, source := path.Targets{Allows: t.profile.Allows}, netip.Addr{}
	if len(t.profile.Sources) > 0 {
		source = t.profile.Sources[0]
	}
	session := setup.Runner{Plan: t.setup, Now: clock.Start().Elapsed, Find: targets.Find, Show: show}.Run(ctx, 0, source, func(engine.StepTime) {})
	switch f := session.Failure; {
	case ctx.Err() != nil:
		return ctx.Err()
	case session.Err != nil:
		return session.Err
	case f.State == driver.Failed && f.Hint != "":
		return fmt.Errorf("%s: %s", f.Reason, f.Hint)
	case f.State == driver.Failed:
		return errors.New(f.Reason)
	case session.Target != nil:
		show("bot 0 would play on " + session.Target.String())
	}
	return nil
}
