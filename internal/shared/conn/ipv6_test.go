package conn

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestIPv6(t *testing.T) {
	t.Parallel()
	// Some containers have no ::1. There the IPv4 loopback stands in, written as IPv6.
	host, binds := "::ffff:127.0.0.1", []string{"127.0.0.1"}
	if l, err := net.Listen("tcp6", "[::1]:0"); err == nil {
		must(t, l.Close())
		host, binds = "::1", append(binds, "::1")
	}
	cache := bedtest.Redis(t, append([]string{"--bind"}, binds...)...)
	must(t, reachRedis(t, fmt.Sprintf("[%s]:%d", host, cache.Port), RedisOptions{}))

	server := bedtest.MariaDB(t, "--bind-address="+strings.Join(binds, ","))
	login := MySQLOptions{User: server.Root.Name, Password: server.Root.Password}
	must(t, refusal(t, fmt.Sprintf("mysql://[%s]:%d", host, server.Port), login))
	login.Host, login.Port = host, fmt.Sprint(server.Port)
	must(t, refusal(t, "mysql://", login))
}
