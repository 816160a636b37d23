package collectors

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/collectors/internal/mysql"
	"github.com/cachetriage/cachetriage/collectors/internal/redis"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var update = flag.Bool("update", false, "rewrite the least grants in the manual")

func TestTheManualGivesTheSourcesGrants(t *testing.T) {
	const path = "../docs/deployments.md"
	manual := string(must(os.ReadFile(path)))
	want := withBlock(t, withBlock(t, manual, "text acl-watch", redisAccount()), "sql grant-watch", mysqlAccount())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if manual != want {
		t.Errorf("the sources need these grants; run `go test ./collectors -run Grants -update`\n%s%s", redisAccount(), mysqlAccount())
	}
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

func withBlock(t *testing.T, page, label, content string) string {
	opening := "```" + label + "\n"
	before, rest, found := strings.Cut(page, opening)
	if !found {
		t.Fatalf("the manual has no block %q", label)
	}
	return before + opening + content + rest[strings.Index(rest, "```"):]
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
