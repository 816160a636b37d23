package cure

import (
	"context"
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The switches by which an operator who knows better lengthens a TTL that would be refused.
var (
	OptAllowGuarded = Option{Name: "allow-guarded", Switch: true}
	OptNoMarkers    = Option{Name: "no-markers", Switch: true}
)

// KnownFamily reports whether a pattern is that of a cache: configured, or among the verdict's.
// No cure lengthens any other TTL unless the operator spells out the name.
func (e *Env) KnownFamily(pattern string) bool {
	named, err := e.FamilyNamed(pattern)
	configured := err == nil && slices.ContainsFunc(e.Configured(), func(f Family) bool { return f.Key == named.Key })
	return configured || slices.Contains(e.Frames.Latest().Verdict.Caches, pattern)
}

// KnownKey is KnownFamily for a key.
func (e *Env) KnownKey(key string) bool {
	own := e.FamilyOf(key)
	pattern, _ := e.Frames.Patterns().Of(key)
	return slices.ContainsFunc(e.Configured(), func(f Family) bool { return f.Key == own.Key }) || e.KnownFamily(pattern)
}

// notCache returns the role of a key or a pattern that was heard to be no cache's, unless a [[cache]] entry says that it is.
func (e *Env) notCache(name string) (triage.Role, bool) {
	role, heard := e.Frames.Latest().Verdict.NotCache(e.Frames.Patterns(), name)
	return role, heard && !e.Config.Describes(name)
}

// CheckRole refuses a key or a pattern that is used as a session, a queue, a counter or a lock, even one that the operator spelt out.
func (p *Planner) CheckRole(name string, shown triage.Arg) error {
	role, notCache := p.notCache(name)
	if !notCache || p.Switch(OptAllowGuarded) {
		return nil
	}
	return triage.Refuse("cure.no.role", shown, triage.Sub(role.Name()))
}

// CheckRoles is CheckRole for the keys that a pattern has matched, since it may be spelt otherwise than their family.
func (p *Planner) CheckRoles(locations []keyspace.Location) error {
	i := slices.IndexFunc(locations, func(s keyspace.Location) bool {
		_, notCache := p.notCache(s.Key)
		return notCache
	})
	if i < 0 {
		return nil
	}
	family, _ := p.Frames.Patterns().Of(locations[i].Key)
	return p.CheckRole(locations[i].Key, triage.Pattern(family))
}

// CheckGuarded is CheckRole, and also refuses a name that reads like a lock, a login or a rate limit.
func (p *Planner) CheckGuarded(name string, shown triage.Arg) error {
	if err := p.CheckRole(name, shown); err != nil {
		return err
	}
	if !p.GuardedName(name) || p.Switch(OptAllowGuarded) {
		return nil
	}
	return triage.Refuse("cure.no.guarded", shown)
}

// RequireMarkers is FindMarkers, but refuses if values cannot be read, since markers would then be lengthened too.
func (p *Planner) RequireMarkers(ctx context.Context, key string) (keyspace.Markers, error) {
	m, err := p.FindMarkers(ctx, key)
	if err != nil || m.Reader != "" || p.Switch(OptNoMarkers) {
		return m, err
	}
	return m, triage.Refuse("cure.no.markers-unseen", triage.Name(p.Fleet.Caches[0].Target.User()))
}
