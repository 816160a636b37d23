package conn

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestRedisAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"cache1":                                  "[cache1:6379] 0 :",
		" cache1:7000 ":                           "[cache1:7000] 0 :",
		"REDIS://cache1/3":                        "[cache1:6379] 3 :",
		"valkey://u:p@cache1?db=2&pool_size=9":    "[cache1:6379] 2 u:p",
		"redis://:p@ss#1/x@cache1:6379":           "[cache1:6379] 0 :p@ss#1/x",
		"redis://:p%40ss%25@cache1":               "[cache1:6379] 0 :p@ss%",
		"redis://:50%^?&@cache1":                  "[cache1:6379] 0 :50%^?&",
		"redis://cache1?password=a+b":             "[cache1:6379] 0 :a+b",
		"[::1]:6380":                              "[[::1]:6380] 0 :",
		"::1":                                     "[[::1]:6379] 0 :",
		"rediss://[2001:db8::5]/1":                "[[2001:db8::5]:6379] 1 : tls",
		"unix:///srv/r.sock?db=4":                 "[/srv/r.sock] 4 :",
		"unix://:pw@/srv/r.sock":                  "[/srv/r.sock] 0 :pw",
		"/srv/a@b/r.sock":                         "[/srv/a@b/r.sock] 0 :",
		"redis+sentinel://:pw@s1,s2:26380/main/1": "[s1:26379 s2:26380] 1 :pw main",
	} {
		r, err := ParseRedis(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
			continue
		}
		got := strings.TrimSpace(fmt.Sprintf("%v %d %s:%s %s", r.seeds, r.db, r.login.user, r.login.password, r.master))
		if r.tls != nil {
			got += " tls"
		}
		if got != want {
			t.Errorf("%s is %q, want %q", address, got, want)
		}
	}
}

func TestMySQLAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://mon:pw@db1/shop":                         "tcp db1:3306 shop mon:pw",
		"mysql://mon:50%^?&@db1/shop":                     "tcp db1:3306 shop mon:50%^?&",
		"mysql://mon:p%40ss@db1:3307":                     "tcp db1:3307  mon:p@ss",
		"mysql://mon@[2001:db8::5]/shop":                  "tcp [2001:db8::5]:3306 shop mon:",
		"mon:p%40/(s)@@tcp(db1:3307)/shop?parseTime=true": "tcp db1:3307 shop mon:p%40/(s)@",
		"mysql://mon:pw@tcp(db1)/shop":                    "tcp db1:3306 shop mon:pw",
		"mon:pw@db1/shop":                                 "tcp db1:3306 shop mon:pw",
		"mon@unix(/srv/m.sock)/shop":                      "unix /srv/m.sock shop mon:",
		"mysql://mon@localhost/shop?socket=/srv/m.sock":   "unix /srv/m.sock shop mon:",
		"/srv/m.sock":                                     "unix /srv/m.sock  :",
		"jdbc:mysql://db1/shop?user=mon&password=pw":      "tcp db1:3306 shop mon:pw",
	} {
		m, err := ParseMySQL(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
		} else if got := fmt.Sprintf("%s %s %s %s:%s", m.cfg.Net, m.Addr(), m.Database(), m.User(), m.cfg.Passwd); got != want {
			t.Errorf("%s is %q, want %q", address, got, want)
		}
	}
}

// wantError checks for one line that holds each text, and no secret: every secret in these tests has "hunter" in it.
func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want one with %q", texts)
		return
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error lacks %q: %v", text, err)
		}
	}
	if strings.Contains(err.Error(), "hunter") || strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("the error shows a secret, or is not one line of text: %v", err)
	}
}

func TestBadAddressesAreExplainedWithoutThePassword(t *testing.T) {
	for address, want := range map[string]string{
		"http://:hunter@cache1":            "must start with redis://",
		"mysql://u:hunter@db1":             "must start with redis://",
		"redis://:hunter@":                 "the host is missing",
		"redis://:hunter@cache1:99999":     "the port must be",
		"redis://user:hunter":              "the port must be",
		"redis://:hunter@cache 1":          "the host name is not valid",
		"redis://:hunter@cache1/x":         "the database must be a number",
		"redis://:hunter?a=b@cache1":       "percent-encode",
		"redis://cache1?password=a@hunter": "percent-encode",
		"redis://cache1?pasword=hunter":    "an option after ? is unknown",
		"redis+sentinel://:hunter@s1":      "the primary's name is missing",
		"unix://":                          "the socket's path is missing",
		strings.Repeat("hunter", 3000):     "longer than 16 KB",
	} {
		_, err := ParseRedis(address)
		wantError(t, err, "--redis", want)
	}
	for address, want := range map[string]string{
		"postgres://u:hunter@db1":           "must start with mysql://",
		"mysql://u:hunter@/shop":            "the host is missing",
		"mysql://u:hunter@db1:port/shop":    "the port must be",
		"mysql://u:hunter/shop":             "the port must be",
		"u:hunter@tcp(db1:3306/shop":        "(example: mysql://",
		"mysql://u:hunter@db1?ssl-mode=yes": "option 1 after ? speaks of TLS",
	} {
		_, err := ParseMySQL(address)
		wantError(t, err, "--mysql", want)
	}
}

// Whatever the password, the host that is dialled is the one after it.
func FuzzPasswordInAddress(f *testing.F) {
	for _, seed := range []string{"p@ss#1/x", "50%^?&", "a?b=c", "@tcp(evil:1)/", "x@unix(/evil)?", "://", "a,b:1", " \n", "\xff%zz", "密码"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		if len(password) > maxAddress/4 {
			return
		}
		encoded := url.UserPassword("u", password).String()
		if r, err := ParseRedis("redis://" + encoded + "@cache1/1"); err != nil || r.login.password != password {
			t.Errorf("encoded for Redis: %v", err)
		}
		for _, address := range []string{"mysql://" + encoded + "@db1/shop", "u:" + password + "@tcp(db1)/shop"} {
			if m, err := ParseMySQL(address); err != nil || m.cfg.Passwd != password || m.String() != "db1:3306/shop" {
				t.Errorf("%q gives %v (%v)", address, m, err)
			}
		}
		if r, err := ParseRedis("redis://u:" + password + "@cache1/1"); err == nil && r.String() != "cache1:6379/1" {
			t.Errorf("raw, Redis would be dialled at %s", r)
		}
		if m, err := ParseMySQL("mysql://u:" + password + "@db1/shop"); err == nil && m.String() != "db1:3306/shop" {
			t.Errorf("raw, MySQL would be dialled at %s", m)
		}
	})
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"", "@", "redis://,", "unix:///", "tcp()", "unix()", "[::1", "mysql://?socket=", "redis+sentinel://a//"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if r, err := ParseRedis(address); err == nil && r.Addr() == "" {
			t.Error("Redis has no address")
		}
		if m, err := ParseMySQL(address); err == nil && m.Addr() == "" {
			t.Error("MySQL has no address")
		}
	})
}

const clusterNodes = `b 10.0.0.2:7000@17000,b.example master - 0 1 2 connected 5461-10922 [5461->-c]
a 10.0.0.1:7000@17000 myself,master - 0 1 1 connected 0-5460 16383
d 2001:db8::4:7000@17000 slave a 0 1 1 connected
c 10.0.0.3:7000@17000 master,fail - 0 1 3 disconnected 10923-16382
e :0@0 master,fail,noaddr - 0 1 0 disconnected
f /run/x.sock:1@2 master - 0 1 0 connected
g 10.0.0.9:7000@17000 handshake - 0 1 0 connected
short line
`

func TestClusterNodes(t *testing.T) {
	nodes, self := parseClusterNodes(clusterNodes, "seed:1", true)
	topology := arrange(Cluster, nodes)
	var got string
	for _, n := range topology.Nodes {
		got += fmt.Sprintln(n.Addr, n.Role, n.Shard, n.Failed)
	}
	const want = `10.0.0.1:7000 primary 0-5460 false
[2001:db8::4]:7000 replica 0-5460 false
b.example:7000 primary 5461-10922 false
10.0.0.3:7000 primary 10923-16382 true
`
	if got != want || self != "a" {
		t.Errorf("self %s, nodes\n%s", self, got)
	}
}

func FuzzClusterNodes(f *testing.F) {
	f.Add(clusterNodes)
	f.Fuzz(func(t *testing.T, reply string) {
		nodes, _ := parseClusterNodes(reply, "seed:1", true)
		for _, n := range arrange(Cluster, nodes).Nodes {
			if network(n.Addr) != "tcp" || printable(n.Addr) != n.Addr && len(n.Addr) < 300 {
				t.Errorf("a server could send us to %q", n.Addr)
			}
		}
	})
}
