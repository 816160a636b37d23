package envfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

var (
	// redisSchemes are the frameworks' own spellings.
	redisSchemes = map[string]string{"": "redis", "tcp": "redis", "rediscache": "redis", "tls": "rediss", "ssl": "rediss"}
	// redisOptions maps those that say where and who to connect. The others are the application's tuning.
	redisOptions = map[string]string{
		"db": "db", "dbindex": "db", "database": "db", "username": "username", "password": "password", "auth": "password",
		"sentinel_username": "sentinel_username", "sentinel_password": "sentinel_password",
		"server_name": "server_name", "skip_verify": "skip_verify",
	}
	isRedisURL = regexp.MustCompile(`(?i)^(?:redis|valkey|unix:|tcp:|tls:)`).MatchString
	// socketWithDB is how Symfony and Django end a socket's path with the database.
	socketWithDB = regexp.MustCompile(`^(.*)[/:](\d+)$`)
	otherStores  = []string{"file", "database", "array", "memcached", "apc", "dynamodb", "octane"}
)

// Redis finds the application's cache. A URL that is named for the cache beats REDIS_URL, which then serves the queues.
func (s *Settings) Redis() (Server, error) {
	r := &reading{Settings: s}
	forCache := r.cacheURL()
	from := forCache
	if from.value == "" {
		from = r.agreed("REDIS_URL", "REDIS_DSN", "VALKEY_URL")
	}
	host, port := r.first("REDIS_SOCKET", "REDIS_HOST"), r.first("REDIS_PORT").value
	isURL := from.value != ""
	from = cmp.Or(from, host)
	if from.value == "" {
		return Server{}, r.err
	}
	a := r.redisURL(from)
	if forCache.value == "" {
		if isURL {
			r.compare(from, a.host, variable{host.name, splitURL(host.value).host}, port, "6379")
		} else if a.host != "" {
			a.host = withPort(a.host, port)
		}
		a.fillLogin(r.agreed("REDIS_USERNAME", "REDIS_USER").value, r.agreed("REDIS_PASSWORD", "REDIS_PASS", "REDIS_PASSWD", "REDIS_AUTH").value)
		r.fillRedis(&a)
	}
	if store := r.first("CACHE_STORE", "CACHE_DRIVER"); slices.Contains(otherStores, store.value) {
		r.warnings = append(r.warnings, store.name+" says that the application's cache is not in Redis")
	}
	_, err := conn.ParseRedis(a.String())
	return r.finish(a, from.name, err)
}

func (r *reading) cacheURL() variable {
	found := r.agreed("REDIS_CACHE_URL", "CACHE_REDIS_URL", "CACHE_URL", "CACHE_DSN", "DJANGO_CACHE_URL")
	if found.value != "" && !isRedisURL(found.value) {
		r.warnings = append(r.warnings, found.name+" says that the application's cache is not in Redis")
		return variable{}
	}
	return found
}

// redisURL reads a URL, or a host with or without a scheme, or a socket's path.
func (r *reading) redisURL(from variable) address {
	from.value = withSlashes(from.value)
	a := splitURL(from.value)
	a.scheme = cmp.Or(redisSchemes[a.scheme], a.scheme)
	// Symfony and Django read a lone word before the @ as the password.
	if a.password == "" && strings.Contains(from.value, "//"+a.user+"@") {
		a.user, a.password = "", a.user
	}
	given := a.options
	a.options = nil
	var nodes symfonyNodes
	for _, option := range given {
		name, value, _ := strings.Cut(option, "=")
		name = strings.ToLower(name)
		switch {
		case redisOptions[name] != "":
			a.options = append(a.options, redisOptions[name]+"="+value)
		case name == "ssl_cert_reqs" && strings.HasSuffix(strings.ToLower(value), "none"):
			a.options = append(a.options, "skip_verify=true")
		case name == "ssl_cert_reqs": // Verifying is the default.
		case isNodesOption(name):
			nodes.take(option)
		case conn.SpeaksOfTLS(name):
			a.options = append(a.options, option) // to be refused, not passed over
		}
	}
	if !nodes.addTo(&a) {
		r.fail("%s names several servers that are neither a cluster nor sentinels; give each with a --redis of its own", from.name)
	}
	if a.host == "" && a.path != "" {
		a.scheme = "unix"
		if m := socketWithDB.FindStringSubmatch(a.path); m != nil {
			a.path, a.options = m[1], append(a.options, "db="+m[2])
		}
	}
	return a
}

// fillRedis adds TLS and the database from the separate settings.
func (r *reading) fillRedis(a *address) {
	tls := strings.ToLower(r.first("REDIS_SCHEME", "REDIS_TLS", "REDIS_SSL", "REDIS_USE_TLS", "REDIS_USE_SSL").value)
	if a.scheme == "redis" && slices.Contains([]string{"tls", "ssl", "rediss", "true", "1", "yes", "on"}, tls) {
		a.scheme = "rediss"
	}
	if a.hasOption("db") || a.scheme != "unix" && a.path != "" && !strings.HasSuffix(a.path, "/") {
		return
	}
	db := r.first("REDIS_CACHE_DB", "REDIS_DB", "REDIS_DATABASE").value
	switch connection := r.first("REDIS_CACHE_CONNECTION").value; {
	case connection == "default":
		db = r.first("REDIS_DB").value
	case r.isLaravel(): // Its cache has a connection of its own.
		db = cmp.Or(r.first("REDIS_CACHE_DB").value, "1")
	}
	if db != "" {
		a.options = append(a.options, "db="+escape(db))
	}
}
