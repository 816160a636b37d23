package collectors

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/collectors/internal/mysql"
	"github.com/cachetriage/cachetriage/collectors/internal/redis"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnTheGrantsToWatch(t *testing.T) {
	manual.Generate(t, "accounts to watch", manual.Fenced("text acl-watch", redisAccount())+manual.Fenced("sql grant-watch", mysqlAccount()))
}

func TestEverySourceHasItsNameAndEvidence(t *testing.T) {
	for from, rows := range map[triage.Source][]source.Row{triage.Redis: redis.Sources(), triage.MySQL: mysql.Sources()} {
		for _, row := range rows {
			if row.Name == "" || from == triage.Redis && row.Grants == "" {
				t.Errorf("%+v needs its name and its grants", row)
			}
			if row.Evidence != "" && row.Evidence.Row().From != from {
				t.Errorf("%s: triage has no row for %s from %s", row.Name, row.Evidence, from)
			}
		}
	}
}

func redisAccount() string {
	var rules []string
	for _, row := range redis.Sources() {
		if !row.OnRequest {
			rules = append(rules, strings.Fields(row.Grants+" "+row.Helpful)...)
		}
	}
	slices.Sort(rules)
	rules = slices.Compact(rules)
	with := func(sign string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !strings.HasPrefix(rule, sign) }), " ")
	}
	return fmt.Sprintf("ACL SETUSER cachetriage on >PASSWORD %s resetchannels %s -@all %s\n", with("~"), with("&"), with("+"))
}

func mysqlAccount() string {
	var lines []string
	for _, row := range mysql.Sources() {
		for _, grant := range []string{row.Grants, row.Helpful} {
			if grant != "" {
				lines = append(lines, "GRANT "+grant+" TO 'cachetriage'@'%';\n")
			}
		}
	}
	slices.Sort(lines)
	return "CREATE USER 'cachetriage'@'%' IDENTIFIED BY 'PASSWORD';\n" + strings.Join(slices.Compact(lines), "")
}
