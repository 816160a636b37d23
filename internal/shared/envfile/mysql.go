package envfile

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

var (
	mysqlPrefixes = []string{"DB_", "DATABASE_", "MYSQL_", "MARIADB_", "SQL_"}
	// mysqlTLS is such as DB_SSL_MODE, or Laravel's MYSQL_ATTR_SSL_CA. The rest of the name is an option of the address.
	mysqlTLS = regexp.MustCompile(`^(?:DB|DATABASE|MYSQL|MARIADB)_(?:ATTR_)?((?:USE_|REQUIRE_)?(?:SSL|TLS)\w*)$`)
	// otherDatabases go by a URL's scheme, Laravel's driver or Django's engine.
	otherDatabases = []struct {
		name string
		form *regexp.Regexp
	}{
		{"PostgreSQL", regexp.MustCompile(`postg|pgsql|psql`)},
		{"SQLite", regexp.MustCompile(`sqlite|spatialite`)},
		{"SQL Server", regexp.MustCompile(`sqlsrv|mssql|sqlserver`)},
		{"Oracle", regexp.MustCompile(`oracle|oci8`)},
		{"MongoDB", regexp.MustCompile(`mongo`)},
	}
)

// MySQL finds the application's database. It never takes MYSQL_ROOT_PASSWORD, which is the container's.
func (s *Settings) MySQL() (Server, error) {
	r := &reading{Settings: s}
	inURL := r.first("PRIMARY_DATABASE_URL") // Rails prefers it.
	if inURL.value == "" {
		inURL = r.agreed("DATABASE_URL", "DB_URL", "MYSQL_URL", "DJANGO_DATABASE_URL")
	}
	host, prefix := r.mysqlHost()
	// A project may mix its own names with those of MySQL's container.
	part := func(names ...string) string {
		value := r.agreed(prefixed(prefix, names...)...).value
		for _, other := range mysqlPrefixes {
			if value == "" {
				value = r.first(prefixed(other, names...)...).value
			}
		}
		return value
	}

	a := address{scheme: "mysql"}
	if inURL.value != "" {
		scheme, _, _ := strings.Cut(inURL.value, ":")
		r.refuseOtherDatabase(variable{inURL.name, scheme})
		a = splitURL(inURL.value)
		a.scheme = strings.TrimLeft(strings.TrimPrefix(a.scheme, "pdo"), "-_") // Doctrine's pdo-mysql
		r.compare(inURL, a.host, host, part("PORT"), "3306")
	} else {
		r.refuseOtherDatabase(r.first("DB_CONNECTION", "DB_ENGINE", "DATABASE_ENGINE", "SQL_ENGINE", "DB_ADAPTER", "DATABASE_ADAPTER", "DB_DRIVER"))
		if part("PORT") == "5432" {
			r.fail("the port beside %s is PostgreSQL's, and cachetriage watches only MySQL and MariaDB", cmp.Or(host.name, "the host"))
		}
		if host.value == "" {
			return Server{}, r.err
		}
		a.host = withPort(host.value, part("PORT"))
		if socket := r.first(prefix + "SOCKET"); socket.value != "" || filepath.IsAbs(host.value) {
			host = cmp.Or(socket, host)
			a.host, a.options = "", []string{"socket=" + escape(host.value)}
		}
	}
	a.fillLogin(part("USERNAME", "USER"), part("PASSWORD", "PASS", "PASSWD"))
	if a.password == "" {
		a.fillLogin(r.railsLogin())
	}
	a.path = cmp.Or(a.path, escape(part("DATABASE", "NAME", "DB")))
	a.options = append(a.options, r.mysqlTLSOptions()...)
	_, err := conn.ParseMySQL(a.String())
	return r.finish(a, cmp.Or(inURL.name, host.name), err)
}

// railsLogin is that of a generated database.yml: the user shop, whose password is in SHOP_DATABASE_PASSWORD.
// A name that has other settings beside it is another database's.
func (r *reading) railsLogin() (user, password string) {
	var apps []string
	for name := range r.values {
		app, ok := strings.CutSuffix(name, "_DATABASE_PASSWORD")
		if ok && r.first(prefixed(app+"_DATABASE_", "HOST", "URL", "USER", "USERNAME")...).value == "" {
			apps = append(apps, app)
		}
	}
	if len(apps) != 1 {
		return "", ""
	}
	return strings.ToLower(apps[0]), r.first(apps[0] + "_DATABASE_PASSWORD").value
}

// mysqlHost returns the host or else the socket, and the prefix of its name.
func (r *reading) mysqlHost() (host variable, prefix string) {
	var hosts, sockets []string
	for _, p := range mysqlPrefixes {
		hosts, sockets = append(hosts, p+"HOST", p+"HOSTNAME"), append(sockets, p+"SOCKET")
	}
	host = cmp.Or(r.agreed(hosts...), r.agreed(sockets...))
	prefix, _, _ = strings.Cut(cmp.Or(host.name, "DB"), "_")
	return host, prefix + "_"
}

func (r *reading) refuseOtherDatabase(kind variable) {
	for _, other := range otherDatabases {
		if other.form.MatchString(strings.ToLower(kind.value)) {
			r.fail("%s is for %s, and cachetriage watches only MySQL and MariaDB", kind.name, other.name)
		}
	}
}

// mysqlTLSOptions passes on all that speaks of TLS, so that it is obeyed or refused, and never passed over.
func (r *reading) mysqlTLSOptions() (options []string) {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		m := mysqlTLS.FindStringSubmatch(name)
		if m == nil || r.first(name).value == "" {
			continue
		}
		value := r.values[name]
		if isFile := strings.HasSuffix(name, "CA") || strings.HasSuffix(name, "SSL_CERT") || strings.HasSuffix(name, "KEY"); isFile && !filepath.IsAbs(value) {
			value = filepath.Join(r.dir, value)
		}
		options = append(options, strings.ToLower(m[1])+"="+escape(value))
	}
	// With a CA, PDO checks the server's name too, unless it is told not to.
	if r.first("MYSQL_ATTR_SSL_CA").value != "" && r.first("MYSQL_ATTR_SSL_VERIFY_SERVER_CERT").value == "" {
		options = append(options, "ssl_verify_identity=true")
	}
	return options
}
