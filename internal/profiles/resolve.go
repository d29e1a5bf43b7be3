package profiles

import (
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// A resolver reads a tree into a Profile. It carries on past a fault, leaving
// the default in place, so that every fault is found.
type resolver struct {
	config.Decoder
	profile *Profile
	// root is the whole tree.
	root     *config.Value
	networks networkResolver
}

// resolve makes the profile that s describes. If it has faults, the profile
// has defaults in their places.
func (s source) resolve(found config.Faults) (*Profile, config.Faults) {
	p := &Profile{Name: s.name, source: s}
	s.tree = restoreSecrets(s.tree, &p.unsetSecrets)
	r := &resolver{Decoder: config.Decoder{Faults: found, Dir: s.dir, Forms: forms, Remedy: remedyForKey}, profile: p, root: s.tree}

	// Any path depends on the folder, and any time on the tick, so those two are read ahead.
	if v := s.tree.At("dir"); v != nil {
		r.Dir = config.InDir(r.DirOf(v), v.Text)
	}
	ahead := config.Decoder{Forms: forms}
	ahead.Struct(&p.Server, s.tree.At("server"), "")
	r.Tick = p.Server.Tick

	inherited := withGroupDefaults(s.tree)
	r.Struct(p, inherited, "")
	p.Dir, p.DriverPos = r.Dir, r.posOf("driver")

	r.completeTargets()
	r.completeAllowedTargets()
	r.completeSources()
	r.completeSetup()
	r.completeNetworks()
	r.completeGroups(inherited.At("groups").All())
	r.completePhases()
	r.completeWatch()
	r.chooseTransport()
	r.checkTogether()
	p.hosts = p.setupHosts()
	return p, r.Faults
}

// posOf tells where a dotted key was set, or else names the profile.
func (r *resolver) posOf(key string) config.Pos {
	if v := r.root.At(key); v != nil {
		return v.Pos
	}
	return config.Pos{Source: r.profile.Name}
}

// faultWithin reports whether a dotted key, or one under it, has a fault.
func (r *resolver) faultWithin(key string) bool {
	return slices.ContainsFunc(r.Faults, func(f config.Fault) bool { return strings.HasPrefix(f.Key+".", key+".") })
}

// readOnce reads a file once for all derived profiles, so that it may be a pipe.
func (r *resolver) readOnce(file string, limit int64) ([]byte, error) {
	read, _ := r.profile.source.memo.LoadOrStore(file, sync.OnceValues(func() ([]byte, error) { return textfile.Read(file, limit) }))
	return read.(func() ([]byte, error))()
}

// completePhases only warns of a phase outside the run, so that a long profile can
// be tried with a short --duration.
func (r *resolver) completePhases() {
	p := r.profile
	for i := range p.Phases {
		phase := &p.Phases[i]
		path, hasEnd := config.Join("phases", phase.Name), phase.Until != 0
		if !hasEnd {
			phase.Until = p.Duration
		}
		switch {
		case r.faultWithin(path):
		case phase.Until <= phase.From && hasEnd:
			r.Add(phase.Pos, path, "the phase would end at %s and begin at %s: make until later than from",
				units.FormatDuration(phase.Until), units.FormatDuration(phase.From))
		case phase.From >= p.Duration:
			r.warn(phase.Pos, "the phase %s begins at %s, but the run ends at %s, so it will have no samples",
				units.Quote(phase.Name), units.FormatDuration(phase.From), units.FormatDuration(p.Duration))
		}
	}
}
