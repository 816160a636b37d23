package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// Every password in this file has "hunter" in it. None of these lines gets as far as connecting.
func TestBadUsageGetsOneLineWithoutThePassword(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("typo.toml", "\ufeffname = \"PROD\"\r\nreids = \"redis://:hunter@cache1\"\r\n")
	for line, want := range map[string]string{
		"":                                           "--redis HOST:6379 --mysql mysql://USER@HOST:3306/DB, or --env-file .env, or try: cachetriage demo",
		"watch":                                      "no server given",
		"wacth":                                      "did you mean watch?",
		"watch --reids=redis://:hunter@a":            "unknown flag --reids; did you mean --redis?",
		"watch -redis=redis://:hunter@a":             "write --redis, with two dashes",
		"watch -phunter":                             "unknown flag -p;",
		"watch --password=hunter":                    "--ask-password",
		"--json":                                     "it belongs to cachetriage",
		"watch --redis":                              "--redis needs a value",
		"redis://:hunter@a":                          "an address needs its flag",
		"watch --mysql u:my hunter":                  "a value with a space needs quotes",
		"watch --redis http://:hunter@a":             "must start with redis://",
		"watch --redis redis://:hunter@a:b":          "the port must be a number",
		"watch --redis redis://:hunter?a=b@a":        "percent-encode",
		"--mysql postgres://u:hunter@a":              "must start with mysql://",
		"watch --interval 5":                         "--interval must be a time with its unit",
		"watch --fail-on sometimes":                  "--fail-on must be warning or incident",
		"watch --config typo.toml":                   `typo.toml line 2: unknown key "reids"; did you mean redis?`,
		"watch --config redis://:hunter@a":           "--config: cannot read",
		"watch --redis ./no.sock --theme pink":       "there is no theme",
		"watch --redis ./no.sock --ask-password":     "--ask-password needs a terminal",
		"watch --redis ./no.sock --record typo.toml": "typo.toml",
		"--redis ./no.sock":                          "`cachetriage watch` needs none",
	} {
		if r := u.run(strings.Fields(line)...).refused(want).hides("hunter"); r.stdout != "" {
			t.Errorf("%q printed %q", line, r.stdout)
		}
	}
}

func TestARefusedLoginGetsOneLineWithoutThePassword(t *testing.T) {
	t.Parallel()
	u, db := newUser(t), sharedDB(t)
	cache := bedtest.RedisWith(t, testbed.RedisOptions{Password: "hunter-right"})
	wrongRedis := "redis://:hunter-wrong@" + cache.Addr
	wrongMySQL := db.URLAs(testbed.User{Name: db.Watcher(t).Name, Password: "hunter-wrong"})

	u.run("watch", "--json", "--redis", wrongRedis, "--mysql", db.URL()).refused("redis "+cache.Addr, "was refused").hides("hunter")
	u.run("watch", "--redis", cache.Addr).refused("a password is required", "--ask-password")
	u.run("watch", "--redis", cache.URL(), "--mysql", wrongMySQL, "--record", "run.rec").refused("mysql "+db.Server.Addr, "1045").hides("hunter")
	if _, err := os.Stat(u.path("run.rec")); err == nil {
		t.Error("the refused run left a recording, which the next one would not overwrite")
	}
	u.run("watch", "--mysql", db.URL()+"x").refused("there is no database")
	u.run("watch", "--redis", db.Server.Addr).refused("does not speak Redis")

	screen := u.terminal(200, 24, "--redis", wrongRedis)
	screen.waitText("cachetriage: redis "+cache.Addr, "was refused")
	screen.wait().expect(2).hides("hunter")
	screen.waitScreen("the terminal to be restored", screen.restored)
}
