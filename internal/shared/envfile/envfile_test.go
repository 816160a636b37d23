package envfile

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const laravel = `APP_NAME="My Shop"
APP_KEY=base64:c2VjcmV0+/=
DB_CONNECTION=mysql
DB_HOST=db1
DB_PORT=3307
DB_DATABASE=shop
DB_USERNAME=app
DB_PASSWORD=SECRET
CACHE_STORE=redis
REDIS_HOST=cache1
REDIS_PASSWORD=null
REDIS_PORT=6380
MAIL_FROM_NAME="${APP_NAME}"
VITE_KEY="${NOT_SET_ANYWHERE}"
`

func servers(files ...string) (mysql, redis Server, err error) {
	var s Settings
	for _, content := range files {
		if err := s.Add(content, "/srv/shop"); err != nil {
			return mysql, redis, err
		}
	}
	mysql, mysqlErr := s.MySQL()
	redis, redisErr := s.Redis()
	return mysql, redis, cmp.Or(mysqlErr, redisErr)
}

func TestServersAsProjectsWriteThem(t *testing.T) {
	const db, cache = "mysql://app:SECRET@db1:3307/shop", "redis://cache1:6380/?db=1"
	for name, c := range map[string]struct{ file, mysql, redis, warning string }{
		"Laravel":                  {laravel, db, cache, ""},
		"on Windows":               {strings.ReplaceAll(laravel, "\n", "\r\n"), db, cache, ""},
		"its cache's database":     {laravel + "REDIS_DB=2\nREDIS_CACHE_DB=5", db, "redis://cache1:6380/?db=5", ""},
		"its default connection":   {laravel + "REDIS_CACHE_CONNECTION=default", db, "redis://cache1:6380/", ""},
		"its TLS":                  {laravel + "REDIS_HOST=tls://cache1\nDB_SSL_MODE=REQUIRED", db + "?ssl_mode=REQUIRED", "rediss://cache1:6380/?db=1", ""},
		"its sockets":              {laravel + "DB_SOCKET=/run/m.sock\nREDIS_HOST=/run/r.sock", "mysql://app:SECRET@/shop?socket=%2Frun%2Fm.sock", "unix:///run/r.sock?db=1", ""},
		"its URL wins":             {laravel + "REDIS_URL=tls://u:p@cache2:1", db, "rediss://u:p@cache2:1/?db=1", "REDIS_URL and REDIS_HOST"},
		"its cache is elsewhere":   {laravel + "CACHE_STORE=database", db, cache, "CACHE_STORE says"},
		"Symfony":                  {"###> doctrine ###\n# DATABASE_URL=\"sqlite:///x\"\nDATABASE_URL=\"mysql://app:!Change#Me!@db1/shop?serverVersion=10.11.2-MariaDB&charset=utf8mb4\"\nREDIS_URL=redis://SECRET@cache1?dbindex=3&lazy=1", "mysql://app:!Change#Me!@db1/shop?serverVersion=10.11.2-MariaDB&charset=utf8mb4", "redis://:SECRET@cache1/?db=3", ""},
		"with variables":           {"U=app\nH=db1\nDATABASE_URL=pdo-mysql://$U:${PW_NOT_SET:-pw}@${H}/shop\nREDIS_DSN=redis:///run/r.sock/2", "mysql://app:pw@db1/shop", "unix:///run/r.sock?db=2", ""},
		"Rails":                    {"export DATABASE_URL='trilogy://app@db1/shop?pool=5'\nexport DATABASE_PASSWORD=pw\nREDIS_URL=redis://jobs/0\nREDIS_CACHE_URL=rediss://:pw@cache1/1", "trilogy://app:pw@db1/shop?pool=5", "rediss://:pw@cache1/1", ""},
		"Rails' own login":         {"DB_HOST=db1\nMY_SHOP_DATABASE_PASSWORD=pw\nSTATS_DATABASE_HOST=db2\nSTATS_DATABASE_PASSWORD=other", "mysql://my_shop:pw@db1/", "", ""},
		"another user's password":  {"DB_HOST=db1\nDB_USER=app\nSTATS_DATABASE_PASSWORD=other", "mysql://app:@db1/", "", ""},
		"Rails' primary":           {"DATABASE_URL=mysql2://app@db2/shop\nPRIMARY_DATABASE_URL=mysql2://app:pw@db1/shop", "mysql2://app:pw@db1/shop", "", ""},
		"Symfony's sentinels":      {"REDIS_URL=redis:pw@?host[s1:26379]&host[s2:26379]&redis_sentinel=main&dbindex=2", "", "redis+sentinel://:pw@s1:26379,s2:26379/main/?db=2", ""},
		"Symfony's cluster":        {"REDIS_URL=rediss:app:pw@?host[a:7000]&host[b:7001]&redis_cluster=1", "", "rediss://app:pw@a:7000,b:7001/", ""},
		"Symfony's one host":       {"REDIS_URL=redis:?host[cache1]&auth=pw", "", "redis://cache1/?password=pw", ""},
		"Symfony's socket":         {"REDIS_URL=redis:?host[/run/r.sock:]", "", "unix:///run/r.sock", ""},
		"Symfony's default":        {"REDIS_URL=redis://${NOT_SET:=cache1}", "", "redis://cache1/", ""},
		"a host called redis":      {"REDIS_HOST=redis:6380", "", "redis://redis:6380/", ""},
		"Django":                   {"SECRET_KEY=v*q)_$=r${p*&#\nDATABASE_URL=mysql://app:pw@db1/shop\nCACHE_URL=rediscache://cache1:6379/1?client_class=a.B&password=pw", "mysql://app:pw@db1/shop", "redis://cache1:6379/1?password=pw", ""},
		"Heroku's certificate":     {"REDIS_URL=rediss://:pw@cache1?ssl_cert_reqs=CERT_NONE", "", "rediss://:pw@cache1/?skip_verify=true", ""},
		"a container's names":      {"DB_HOST=::1\nDB_PORT=3307\nMYSQL_USER=app\nMYSQL_PASSWORD=pw\nMYSQL_ROOT_PASSWORD=root\nMYSQL_DATABASE=shop\nREDIS_HOST=cache1\nREDIS_SSL=True\nREDIS_DB=4", "mysql://app:pw@[::1]:3307/shop", "rediss://cache1/?db=4", ""},
		"one server, spelt twice":  {"DATABASE_URL=mysql2://app@localhost/shop\nDB_HOST=127.0.0.1\nDB_PORT=3306", "mysql2://app:@localhost/shop", "", ""},
		"a cache that is no Redis": {"CACHE_URL=locmemcache://\nREDIS_URL=redis://jobs", "", "redis://jobs/", "CACHE_URL says"},
	} {
		mysql, redis, err := servers(c.file)
		warnings := strings.Join(append(mysql.Warnings, redis.Warnings...), "\n")
		if err != nil || mysql.Address != c.mysql || redis.Address != c.redis || !strings.HasPrefix(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%s: got %q and %q, with %q (%v)", name, mysql.Address, redis.Address, warnings, err)
		}
	}
}

func TestPasswordsAsTheyAreTyped(t *testing.T) {
	t.Setenv("FROM_VAULT", "v$a")
	for typed, want := range map[string]string{
		`pa$SWORD`: `pa$SWORD`, `"pa$$w0rd$"`: `pa$$w0rd$`, `a$HOME`: `a$HOME`, `'${a} #b'`: `${a} #b`, `"a\$b\"c"`: `a$b"c`, `a#b`: `a#b`, `"a #b" # note`: `a #b`,
		"a\t# note": `a`, ` # none`: ``, `NULL`: ``, `p@ss/w:rd?x=%41+`: `p@ss/w:rd?x=%41+`, `${DB_USERNAME}1`: `app1`, `${FROM_VAULT}`: `v$a`, `密码`: `密码`,
		`${NOT_SET:-pa$SWORD}`: `pa$SWORD`, `${NOT_SET:-${DB_USERNAME}}`: `app`,
	} {
		mysql, _, err := servers(laravel + "DB_PASSWORD=" + typed)
		if got := splitURL(mysql.Address).password; err != nil || got != escape(want) {
			t.Errorf("%s gave %q (%v), want %q", typed, got, err, escape(want))
		}
	}
}

func TestALaterFileWinsAndSeesTheEarlier(t *testing.T) {
	mysql, redis, err := servers("H=db1\nDATABASE_URL=postgresql://x\nREDIS_URL=redis://cache1", "DATABASE_URL=mysql://app:pw@${H}/shop")
	if err != nil || mysql.Address != "mysql://app:pw@db1/shop" || redis.Address != "redis://cache1/" {
		t.Errorf("got %q and %q (%v)", mysql.Address, redis.Address, err)
	}
}

func TestARefusalNamesTheCauseAndQuotesNothing(t *testing.T) {
	for file, want := range map[string]string{
		"DATABASE_URL=postgresql://app:SECRET@db1/shop":               "DATABASE_URL is for PostgreSQL",
		"DATABASE_URL=sqlite3:db/SECRET.sqlite3":                      "DATABASE_URL is for SQLite",
		laravel + "DB_CONNECTION=sqlite":                              "DB_CONNECTION is for SQLite",
		"DB_ENGINE=django.db.backends.postgresql\nDB_HOST=db1":        "DB_ENGINE is for PostgreSQL",
		"DB_HOST=db1\nDB_PORT=5432":                                   "PostgreSQL's",
		"DATABASE_URL=mysql://app:SECRET@db1/shop\nDB_HOST=db2":       "DATABASE_URL and DB_HOST name different servers",
		"REDIS_URL=redis://cache1\nREDIS_HOST=cache1\nREDIS_PORT=7":   "REDIS_URL and REDIS_HOST name different servers",
		"DB_HOST=db1\nMYSQL_HOST=db2":                                 "DB_HOST and MYSQL_HOST disagree",
		laravel + "DB_PASS=SECRET2":                                   "DB_PASSWORD and DB_PASS disagree",
		laravel + "DB_PASSWORD=${SECRET_NOT_SET}":                     "DB_PASSWORD uses a ${…}",
		laravel + "DB_PORT=SECRET":                                    "DB_HOST, or a setting that goes with it: the port",
		laravel + "DB_SSL_CIPHER=SECRET":                              "speaks of TLS",
		laravel + "MYSQL_ATTR_SSL_CA=ca.pem":                          "/srv/shop/ca.pem",
		"REDIS_URL=redis://cache1?ssl[cafile]=SECRET":                 "speaks of TLS",
		"REDIS_URL=redis://cache1?password=SECRET@SECRET":             "cannot tell where the password ends",
		"REDIS_URL=redis:SECRET@?host[a]&host[b]":                     "neither a cluster nor sentinels",
		laravel + "DB_PASSWORD=${NOT_SET:-${SECRET_NOT_SET}}":         "DB_PASSWORD uses a ${…}",
		"A=1\nDB_PASSWORD=\"SECRET\nB=2":                              "a quote is never closed",
		"A=1\n\n<?php $password = 'SECRET';":                          "line 3 is not NAME=value",
		"DATABASE_URL=mysql://app:SECRET/shop":                        "DATABASE_URL, or a setting",
		"DATABASE_URL=\"mysql:host=db1;dbname=shop;password=SECRET\"": "DATABASE_URL, or a setting",
	} {
		_, _, err := servers(file)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave %v, want %q", strings.TrimPrefix(file, laravel), err, want)
		}
	}
}

// The library holds on to the first stderr, so only another process can see what it prints.
func TestReadingPrintsNothing(t *testing.T) {
	if file := os.Getenv("FILE_TO_READ"); file != "" {
		_, _, _ = servers(file)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "FILE_TO_READ=KEY=\"a\nb$SECRET\"\nOTHER: c$SECRET")
	if out, err := child.CombinedOutput(); err != nil || strings.Contains(string(out), "SECRET") {
		t.Errorf("it printed %s (%v)", out, err)
	}
}
