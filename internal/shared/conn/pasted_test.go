package conn

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

func TestAnAddressWorksAsItIsPastedFromAnApplication(t *testing.T) {
	wrappings := []string{
		"%s", `"%s"`, "'%s'", "`%s`", "“%s”", "<%s>", `"%s",`, "DATABASE_URL=%s", `export CACHE_URL="%s"`, "spring.datasource.url = %s",
		"url: '%s'", `"url": "%s",`, `"DATABASE_URL=%s"`, "- STORE=%s",
	}
	for _, wrapping := range wrappings {
		for _, scheme := range []string{"mysql", "mysql2", "trilogy", "mariadb+pymysql", "r2dbc:mysql", "r2dbc:pool:mariadb", "JDBC:MySQL", "jdbc:p6spy:mysql", "jdbc:mysql:aurora"} {
			address := fmt.Sprintf(wrapping, scheme+"://mon:p=w@db1/shop?a=1&amp;b=2")
			if m, err := ParseMySQL(address); err != nil || m.String() != "db1:3306/shop" || m.cfg.User != "mon" || m.cfg.Passwd != "p=w" {
				t.Errorf("%s gives %v (%v)", address, m, err)
			}
		}
		address := fmt.Sprintf(wrapping, "redis://mon:p=w@cache1/1")
		if r, err := ParseRedis(address); err != nil || r.String() != "cache1:6379/1" || r.User() != "mon" || r.login.password != "p=w" {
			t.Errorf("%s gives %v (%v)", address, r, err)
		}
	}
	if m, err := ParseMySQL(`DB_DSN="mon:pw@tcp(db1)/shop"`); err != nil || m.User() != "mon" {
		t.Errorf("a DSN after its variable gives %v (%v)", m, err)
	}
	for address, want := range map[string]string{
		`"mysql://mon:hunter@db1/shop`:              "quote",
		`mysql://mon:hunter@db1/shop"`:              "quote",
		"--mysql mysql://mon:hunter@db1/shop":       "before",
		"mysql://db1/shop;user=ops;password=hunter": "options begin with ?",
		"mysql://db1/shop&user=ops&password=hunter": "options begin with ?",
		"Server=db1;Uid=ops;Pwd=hunter":             "options begin with ?",
		"mysql:host=db1;dbname=shop":                "options begin with ?",
	} {
		_, err := ParseMySQL(address)
		wantError(t, err, want)
	}
	_, err := ParseRedis("cache1:6380,password=hunter,ssl=True")
	wantError(t, err, "options begin with ?")
}

// Each address is put together with separators drawn at random. Whatever is accepted may be
// printed or dialled, so none of it may be a piece of the password.
func TestNoManglingShowsThePassword(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	between := func() string { return pick("?", "&", ";", ",", " ", "/", "#", "&amp;", "%3F", "%26", "？", ":", "\n") }
	accepted := 0
	for range 20000 {
		password := "hunter" + pick("", "", "@", "/", "?", "&", ";", "=", ":", "#", " ", "%", "%40", ",") + "hunter"
		scheme := pick("mysql://", "jdbc:mysql://", "redis://", "redis+sentinel://", "unix://", "", "mysql:///", "//", "mysql:/", "redis//", `"mysql://`, "URL=redis://")
		place := pick("db1", "db1:3306", "db1/shop", "db1:3306/shop", "db1/0", "/run/a.sock", "tcp(db1:3306)/shop", "unix(/run/a.sock)/shop")
		address := scheme + "ops" + pick(pick(":", ":", "：", "/", " ", ";", ",", "=")+password, "%3A"+url.QueryEscape(password)) + "@" + place
		if random.IntN(2) == 0 {
			address = scheme + pick("", "ops@") + place + pick("", between()+pick("user", "username", "server_name", "socket", "ssl_ca")+"=ops") +
				between() + pick("password", "Password", "pwd", "passwd", "sentinel_password") + pick("="+password, " = "+password, "%3D"+url.QueryEscape(password))
		}
		var shown []any
		if m, err := ParseMySQL(address); err != nil {
			shown = append(shown, err)
		} else if accepted++; m.cfg.TLS != nil {
			shown = append(shown, m, m.Database(), m.User(), m.cfg.TLS.ServerName)
		} else {
			shown = append(shown, m, m.Database(), m.User())
		}
		if r, err := ParseRedis(address); err != nil {
			shown = append(shown, err)
		} else {
			accepted++
			shown = append(shown, r, r.seeds, r.Explain(r.Addr(), Reply("WRONGPASS")))
		}
		if text := fmt.Sprint(shown...); strings.Contains(text, "hunter") {
			t.Fatalf("%q shows %s", address, text)
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d addresses were accepted, which proves little", accepted)
	}
}

func TestAPasswordIsSentUnhashedOnlyWhereTheUserChoseTheProtection(t *testing.T) {
	for address, want := range map[string]bool{
		"mysql://mon:pw@db1/shop?allowCleartextPasswords=true":                   false,
		"mysql://mon:pw@db1/shop?allowCleartextPasswords=true&tls=true":          true,
		"mysql://mon:pw@db1/shop?allowCleartextPasswords=true&ssl-mode=disabled": true,
		"mon:pw@unix(/run/m.sock)/shop?allowCleartextPasswords=true":             true,
	} {
		if m, err := ParseMySQL(address); err != nil || m.cfg.AllowCleartextPasswords != want {
			t.Errorf("%s (%v): want %v", address, err, want)
		}
	}
}
