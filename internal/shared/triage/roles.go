package triage

import "github.com/cachetriage/cachetriage/internal/shared/keyname"

// FamilyRole is what a family was last heard to be used for.
type FamilyRole struct {
	Family string `holds:"family"`
	Role   Role
}

// NotCache returns the role of a pattern, or of a key's family, that is among NotCaches.
func (v Verdict) NotCache(families keyname.Set, keyOrPattern string) (Role, bool) {
	if len(v.NotCaches) == 0 {
		return RoleUnknown, false
	}
	family, _ := families.Of(keyOrPattern)
	for _, f := range v.NotCaches {
		if f.Family == keyOrPattern || f.Family == family {
			return f.Role, true
		}
	}
	return RoleUnknown, false
}

var roleNames = map[Role]Msg{
	RoleCache:   M("role.cache"),
	RoleSession: M("role.session"),
	RoleQueue:   M("role.queue"),
	RoleCounter: M("role.counter"),
	RoleLock:    M("role.lock"),
}

// Name is the role as a word. It is empty for a role that is not known.
func (r Role) Name() Msg { return roleNames[r] }
