package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

func readOptions(t *testing.T, content string) (optionFiles, error) {
	var o optionFiles
	err := o.read(write(t, t.TempDir(), "my.cnf", content), 0)
	return o, err
}

func TestOptionValuesAsTheMySQLClientReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		`password = "a#b;c"`:      "a#b;c",
		`password='x y'`:          "x y",
		`password=a;b`:            "a;b",
		`password=a#b`:            "a",
		`password="a" # note`:     "a",
		`password=a=b`:            "a=b",
		`password="it's"`:         "it's",
		`password="a\"#b"`:        `a"#b`,
		`password=a\sb\\c\d`:      `a b\c\d`,
		`password="a'`:            `"a'`,
		`password=""`:             "",
		"  PASSWORD\t=\t密码  ":     "密码",
		`loose_password=a`:        "a",
		"password=a\npassword=b":  "b",
		"password=a\n;password=b": "a",
		"password=a\n[mysqld]\npassword=b\n[mysqldump]\npassword=c": "a",
		"password=a\n[ mysql ] # note\npassword=b":                  "b",
	} {
		if o, err := readOptions(t, "[client]\n"+line+"\n"); err != nil || o.Password != want {
			t.Errorf("%q gives %q (%v), want %q", line, o.Password, err, want)
		}
	}
}

func TestOptionFileWithIncludes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "conf.d/a.cnf", "[client]\nuser=first\nssl_ca=/old\nhost=::1\n")
	write(t, dir, "conf.d/b.cnf", "[client]\nuser=second\n[mysqld]\nport=1\n")
	write(t, dir, "conf.d/c.cnf.bak", "[client]\nuser=backup\n")
	write(t, dir, "more.cnf", "[mysql]\ndatabase=shop\n[mysqldump]\n")
	main := fmt.Sprintf("!includedir %[1]s/conf.d/\n!include %[1]s/absent.cnf\n[client]\n!include %[1]s/more.cnf\n", dir) +
		"port=3307 # replica\nskip-ssl\nssl-ca=/new\ndefault-character-set=utf8mb4\nno-beep\n"
	want := conn.MySQLOptions{User: "second", Host: "::1", Port: "3307", Database: "shop", SSLMode: "disabled", TLS: conn.TLSFiles{CA: "/new"}}
	for form, content := range savedForms(main) {
		if o, err := readOptions(t, content); err != nil || o.MySQLOptions != want {
			t.Errorf("%s: got %+v (%v)", form, o.MySQLOptions, err)
		}
	}
}

func TestBadOptionFiles(t *testing.T) {
	for content, want := range map[string]string{
		"password=hunter\n":          "line 1: this option is in no group",
		"\n[client\npassword=hunter": "line 2: a group is written [client]",
		"[client]\nssl-mode=always":  "line 2: ssl-mode must be disabled,",
		"!include my.cnf":            "check that no file includes itself",
		"!includedir .":              "check that no file includes itself",
	} {
		_, err := readOptions(t, content)
		wantError(t, err, want)
	}
}

func FuzzOption(f *testing.F) {
	for _, seed := range []string{"a#b;c", `"`, `\`, "x y ", "'\n'", "\xff#"} {
		f.Add(seed)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, password string) {
		cutOption(password)
		var o optionFiles
		if err := o.parse("my.cnf", "[client]\npassword = \""+quote.Replace(password)+"\" # note\n", 0); err != nil || o.Password != password {
			t.Errorf("%q came back as %q (%v)", password, o.Password, err)
		}
	})
}

func TestPasswordFiles(t *testing.T) {
	dir := t.TempDir()
	for form, content := range savedForms(" p#ss wörd \n \t\n") {
		if got, err := (Password{File: write(t, dir, "pw", content)}).read("--flag"); got != " p#ss wörd " {
			t.Errorf("%s: got %q (%v)", form, got, err)
		}
	}
	for content, want := range map[string]string{"\n": "is empty", "user\nhunter\n": "several lines", strings.Repeat("hunter", 3000): "larger than 16 KB"} {
		_, err := Password{File: write(t, dir, "pw", content)}.read("--flag")
		wantError(t, err, "--flag: ", want)
	}
}

func noPrompt(login string) (string, error) {
	return "", fmt.Errorf("asked for the password of %s", login)
}

func TestWhereTheMySQLTargetComesFrom(t *testing.T) {
	home := isolate(t)
	write(t, home, ".my.cnf", "[client]\nuser=mon\nport=3307\nsocket=/srv/m.sock\npassword=file\n")
	other := write(t, home, "other.cnf", "[client]\nuser=other\nhost=::1\n")
	for args, want := range map[string]string{
		"":                               "[]",
		"--mysql db1":                    "[mon@db1:3307]",
		"--mysql mysql://me@db1:1/shop":  "[me@db1:1/shop]",
		"--mysql localhost":              "[mon@/srv/m.sock]",
		"--mysql mysql://":               "[mon@/srv/m.sock]",
		"--mysql db1 --mysql db2":        "[mon@db1:3307 mon@db2:3307]",
		"--mysql-defaults-file " + other: "[other@[::1]:3306]",
	} {
		targets, err := mustLoad(t, strings.Fields(args)...).Targets(noPrompt)
		var got []string
		for _, m := range targets.MySQL {
			got = append(got, m.User()+"@"+m.String())
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q gives %v (%v), want %s", args, got, err, want)
		}
	}
}

func TestOurSettingsBeatTheOptionFile(t *testing.T) {
	home := isolate(t)
	t.Setenv("MYSQL_PWD", "variable")
	options := func(args ...string) optionFiles {
		o, err := mustLoad(t, args...).mysqlOptions()
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
	if got := options().Password; got != "variable" {
		t.Errorf("without a file the password is %q", got)
	}
	name := write(t, home, ".my.cnf", "[client]\npassword=file\nskip-ssl\n")
	if o := options(); o.Password != "file" || o.SSLMode != "disabled" {
		t.Errorf("the file gives %+v", o)
	}
	if o := options("--mysql-password-file", write(t, home, "pw", "flag\n"), "--mysql-ca", "/ca"); o.Password != "flag" || o.SSLMode != "" || o.TLS.CA != "/ca" {
		t.Errorf("flags give %+v", o)
	}
	if err := os.Chmod(name, 0o666); err != nil {
		t.Fatal(err)
	}
	if o := options(); o.Password != "variable" || len(o.warnings) != 1 {
		t.Errorf("a file that anyone may write gives %+v", o)
	}
}

func TestThePromptAsksOnlyForWhatIsMissing(t *testing.T) {
	isolate(t)
	var asked []string
	targets, err := mustLoad(t, "--ask-password", "--redis", "redis://:given@a", "--redis", "redis+sentinel://s/m",
		"--mysql", "u:given@b", "--mysql", "mon@c").Targets(func(login string) (string, error) {
		asked = append(asked, login)
		return "typed", nil
	})
	if want := []string{"sentinel s:26379", "redis default@m via s:26379", "mysql mon@c:3306"}; err != nil || !slices.Equal(asked, want) {
		t.Fatalf("asked for %q (%v)", asked, err)
	}
	if !targets.Redis[1].HasPassword() || !targets.Redis[1].HasSentinelPassword() || !targets.MySQL[1].HasPassword() {
		t.Error("an answer was lost")
	}
}

func TestAServerGivenTwiceIsRefused(t *testing.T) {
	isolate(t)
	_, err := mustLoad(t, "--redis", "a", "--redis", "redis://:hunter@a:6379/1").Targets(noPrompt)
	wantError(t, err, "--redis names a:6379 twice")
	_, err = mustLoad(t, "--mysql", "a/x", "--mysql", "u:hunter@a:3306/y").Targets(noPrompt)
	wantError(t, err, "--mysql names a:3306 twice")
}

func TestTheHistoryBelongsToTheServersAndTheName(t *testing.T) {
	home := isolate(t)
	dir := func(args string) string {
		c := mustLoad(t, strings.Fields(args)...)
		targets, _ := c.Targets(noPrompt)
		dir, err := c.HistoryDir(targets)
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	first := dir("--redis a --redis b --mysql u@c/x")
	if filepath.Dir(first) != filepath.Join(home, ".local/state/cachetriage/history") {
		t.Errorf("the history is in %s", first)
	}
	if same := dir("--redis redis://:pw@b:6379 --redis a --mysql mysql://v:pw@c:3306"); same != first {
		t.Error("order, spelling or a password changed the folder")
	}
	if dir("--redis a --redis b --mysql u@c/x --name PROD") == first || dir("--redis a --mysql u@c/x") == first {
		t.Error("two sites share a folder")
	}
}
