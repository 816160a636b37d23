package monitor

import (
	"fmt"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func hearing(byFamily map[string]triage.Role) *triage.Detail {
	d := &triage.Detail{Commands: &triage.Commands{}}
	for family, role := range byFamily {
		d.Commands.Families = append(d.Commands.Families, triage.FamilyCommands{Family: family, Role: role})
	}
	return d
}

func TestTheLastRoleHeardCanRuleACacheOutButNotIn(t *testing.T) {
	var r roles
	for _, step := range []struct {
		heard *triage.Detail
		want  string
	}{
		{nil, "[cart:* page:*] []"},
		{hearing(map[string]triage.Role{
			"cart:*": triage.RoleSession, "page:*": triage.RoleCache, "item:*": triage.RoleCache, "token:*": triage.RoleCache, "rare:*": triage.RoleUnknown,
		}), "[page:*] [{cart:* session}]"},
		{&triage.Detail{}, "[page:*] [{cart:* session}]"},
		{hearing(map[string]triage.Role{"cart:*": triage.RoleUnknown, "item:*": triage.RoleCounter}), "[page:*] [{cart:* session} {item:* counter}]"},
	} {
		r.hear(step.heard)
		if got := fmt.Sprint(r.sortOut([]string{"cart:*", "page:*"})); got != step.want {
			t.Errorf("got %s, want %s", got, step.want)
		}
	}
	for i := range 2 * maxRoles {
		r.hear(hearing(map[string]triage.Role{fmt.Sprint("f", i): triage.RoleQueue}))
	}
	if len(r) != maxRoles {
		t.Errorf("%d roles are remembered", len(r))
	}
}
