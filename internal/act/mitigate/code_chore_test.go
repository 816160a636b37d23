package mitigate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAdviceOnAStatementGetsTheCodeThatItSpeaksOf(t *testing.T) {
	env, _ := watching("string", "posts:7")
	item := triage.Item{Topic: triage.UncachedSQL, Queries: []triage.Query{{Shape: "SELECT COUNT(*) FROM posts WHERE author = ?", Table: "posts"}}}
	codePlan(t, env, item.Finding()).holds(t, "fix: lock", `"query:posts:"`, "= 10 * time.Second", "WHERE author = ?")
	item.Topic = triage.EmptyReads
	codePlan(t, env, item.Finding()).holds(t, "fix: null")
}

func TestTheCommandsOfAdviceRunAndChangeNothing(t *testing.T) {
	const prefix = "it's $(here):menu:"
	server := bedtest.Redis(t)
	program, err := testbed.FindRedis() // redis-cli comes with it
	if err != nil {
		t.Fatal(err)
	}
	client := server.NewClient()
	defer client.Close()
	client.Set(t.Context(), prefix+"v2", "new", 0)
	if err := client.Do(t.Context(), "RESTORE", prefix+"v1", 0, client.Dump(t.Context(), prefix+"v2").Val(), "IDLETIME", 7200).Err(); err != nil {
		t.Fatal(err)
	}
	env := newEnv()
	for topic, want := range map[triage.Topic]string{
		triage.OldVersions: "-e menu\n" + prefix + "v1\n.", triage.NeverRead: "left -1 s", triage.ShortTTL: "-e menu", triage.Evictions: "maxmemory_human",
		triage.Evictable: "evicted_keys:0", triage.BigKeys: "Biggest", triage.SlowCommands: ".",
	} {
		plan := codePlan(t, env, triage.Item{Topic: topic, Families: []string{prefix + "*"}}.Finding())
		shell := exec.CommandContext(t.Context(), "bash", "-ec", `git() { echo "$@"; }; touch old-keys.txt`+"\n"+plan.Source+"cat old-keys.txt; echo .")
		shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "REDIS_URL="+server.URL(), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
		if out, err := shell.CombinedOutput(); err != nil || plan.Source == "" || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, and no %q in:\n%s%s", topic, err, want, plan.said, out)
		}
	}
	if keys := client.Info(t.Context(), "keyspace").Val(); !strings.Contains(keys, "keys=2,expires=0") {
		t.Errorf("they left %s", keys)
	}
	if plan := codePlan(t, env, triage.Item{Topic: triage.OldVersions, Families: []string{"a\nb:*"}}.Finding()); plan.Blocked.Empty() {
		t.Errorf("a name with a line break gave:\n%s", plan.Source)
	}
}
