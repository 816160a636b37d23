package config

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"
)

func TestAnEnvFileCountsAsTheSourceThatNamesIt(t *testing.T) {
	home := isolate(t)
	t.Chdir(home)
	write(t, home, ".my.cnf", "[client]\npassword=other\n")
	write(t, home, ".env", "\uFEFFDB_HOST=db1\r\nDB_USERNAME=app\r\nREDIS_URL=redis://:SECRET@cache1/2\r\n")
	write(t, home, "pg/.env", "DATABASE_URL=postgres://app:SECRET@pg/shop\n")
	write(t, home, "pg/.env.local", "DATABASE_URL=mysql://app:SECRET@db5/shop\n")
	write(t, home, "rails/.env", "REDIS_HOST=cache4\n")
	write(t, home, "rails/.env.production", "REDIS_HOST=cache5\n")
	write(t, home, "none.env", "A=1\n")
	write(t, home, "servers.toml", `redis = "cache2"`)
	write(t, home, "etc/stacks.toml", "[[stack]]\nname = 'a'\nenv_file = '../.env'\n[[stack]]\nname = 'b'\nredis = 'cache3'\n")
	for args, want := range map[string]string{
		"":                                            "[] [] []",
		"--env-file .env":                             "[cache1:6379/2] [db1:3306] [.env gives Redis cache1:6379/2 (REDIS_URL) and MySQL app@db1:3306 (DB_HOST)]",
		"--env-file .env --mysql mon@db2":             "[cache1:6379/2] [db2:3306] [.env gives Redis cache1:6379/2 (REDIS_URL)]",
		"--env-file .env --config servers.toml":       "[cache1:6379/2] [db1:3306]",
		"--config etc/stacks.toml --stack a":          "[cache1:6379/2] [db1:3306]",
		"--config etc/stacks.toml --stack b":          "[cache3:6379] [] []",
		"--env-file pg/.env":                          "PostgreSQL, and cachetriage watches only MySQL and MariaDB; pg/.env.local is not read",
		"--env-file pg/.env --mysql db2":              "[] [db2:3306]",
		"--env-file pg/.env --env-file pg/.env.local": "[] [db5:3306/shop]",
		"--env-file rails/.env":                       "rails/.env.production is not read",
		"--env-file none.env":                         "none.env gives no Redis",
		"--env-file absent":                           "--env-file: cannot read absent",
	} {
		targets, err := mustLoad(t, strings.Fields(args)...).Targets(noPrompt)
		got := fmt.Sprint(targets.Redis, targets.MySQL, targets.Warnings, err)
		if !strings.Contains(got, want) || strings.Contains(got, "SECRET") {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
		if len(targets.MySQL) > 0 && targets.MySQL[0].User() == "app" && targets.MySQL[0].Database() == "" && targets.MySQL[0].HasPassword() {
			t.Errorf("%s: the application's login took the password in ~/.my.cnf", args)
		}
	}
}

type wrongPass struct{}

func (wrongPass) Error() string { return "WRONGPASS invalid username-password pair" }
func (wrongPass) RedisError()   {}

func TestAdviceNamesOnlyThePlacesThatAreRead(t *testing.T) {
	home := isolate(t)
	t.Chdir(home)
	write(t, home, ".env", "DATABASE_URL=mysql://app:SECRET@db1/shop\nREDIS_HOST=cache1\n")
	write(t, home, "own.cnf", "[client]\nhost=db1\npassword=SECRET\n")
	fromEnv, envErr := mustLoad(t, "--env-file", ".env").Targets(noPrompt)
	fromFile, fileErr := mustLoad(t, "--mysql-defaults-file", "own.cnf").Targets(noPrompt)
	if envErr != nil || fileErr != nil {
		t.Fatal(envErr, fileErr)
	}
	denied := &mysql.MySQLError{Number: 1045}
	for want, err := range map[string]error{
		`user "app" in .env was refused`:         fromEnv.MySQL[0].Explain(denied),
		"needs a password, and .env gives none":  fromEnv.Redis[0].Explain("cache1:6379", wrongPass{}),
		"from .env, and --mysql takes its place": fromEnv.MySQL[0].Explain(syscall.ECONNREFUSED),
		"from .env, and --redis takes its place": fromEnv.Redis[0].Explain("cache1:6379", syscall.ECONNREFUSED),
		"own.cnf":                                fromFile.MySQL[0].Explain(denied),
	} {
		if got := err.Error(); !strings.Contains(got, want) || strings.Contains(got, ".my.cnf") || strings.Contains(got, "SECRET") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
