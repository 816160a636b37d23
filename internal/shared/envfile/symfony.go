package envfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// slashless begins such as redis:password@?host[a] or redis:/run/redis.sock. In redis:6379, redis is the host.
	slashless     = regexp.MustCompile(`^((?:redis|valkey)s?:)(\?|/[^/]|[^/].*@)`)
	isNodesOption = regexp.MustCompile(`^(?:host\[.*\]|redis_sentinel|redis_cluster)$`).MatchString
)

// withSlashes gives a Symfony DSN the // that it may leave out.
func withSlashes(dsn string) string { return slashless.ReplaceAllString(dsn, "$1//$2") }

// symfonyNodes are what a Symfony DSN says in its options: ?host[a:26379]&host[b:26379]&redis_sentinel=NAME.
type symfonyNodes struct {
	hosts     []string
	primary   string // the name that the sentinels know
	isCluster bool
}

func (n *symfonyNodes) take(option string) {
	switch name, value, _ := strings.Cut(option, "="); strings.ToLower(name) {
	case "redis_sentinel":
		n.primary = value
	case "redis_cluster":
		n.isCluster = !slices.Contains([]string{"", "0", "false"}, value)
	default:
		n.hosts = append(n.hosts, name[len("host["):len(name)-1])
	}
}

// addTo reports false for several servers among which the application shards its keys by itself.
func (n *symfonyNodes) addTo(a *address) bool {
	if a.host != "" {
		n.hosts = slices.Insert(n.hosts, 0, a.host)
	}
	a.host = strings.Join(n.hosts, ",")
	switch {
	case n.primary != "":
		a.scheme, a.path = a.scheme+"+sentinel", n.primary+"/"+a.path
	case strings.HasPrefix(a.host, "/"): // a socket, which ends with a colon
		a.host, a.path = "", strings.TrimSuffix(a.host[1:], ":")
	}
	return len(n.hosts) <= 1 || n.primary != "" || n.isCluster
}
