package triage

import "slices"

// Prints reports whether the cure only gives text to copy, and so needs no server and changes nothing.
func (a Action) Prints() bool { return a == Code || a == Block }

// NeedsDeploy reports whether one of the finding's cures helps only once the application has changed. Those are Code, and all after it.
func (f Finding) NeedsDeploy(a Action) bool {
	code := slices.Index(f.Actions, Code)
	return code >= 0 && slices.Index(f.Actions, a) >= code
}

// NextStep says what a person can do where no cure eases the fault. It is empty if the finding gives no lead.
func (f Finding) NextStep() Msg {
	fromRequests := f.Kind == Penetration || f.Variant == ColdKeys
	switch {
	case f.Cause == RedisDown || f.Cause == RedisRefusing:
		return M("screen.next.redis")
	case f.Cause == Eviction:
		return M("screen.next.memory")
	case f.Variant == Bypassed:
		return M("screen.next.bypass")
	case f.Variant == Locked:
		return M("screen.next.lock")
	case f.Variant == Deleted:
		return M("next.deleter")
	case fromRequests && f.Traffic == nil:
		return M("next.client")
	case fromRequests:
		return M("next.limit")
	}
	return Msg{}
}
