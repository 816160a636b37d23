package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/envfile"
)

// envFiles are the application's own settings. They are read only when the servers are needed, as a password file is.
type envFiles struct {
	names []string // a later one wins
	// The files give only the servers that nothing as strong has named.
	givesRedis, givesMySQL bool
}

// rank places the files among the sources: they count as the source that named them does.
func (e *envFiles) rank(weakestFirst []source) {
	for i, src := range weakestFirst {
		g := src(setting{name: "env-file", form: list})
		if len(g.values) == 0 {
			continue
		}
		e.names = nil
		for _, name := range g.values {
			e.names = append(e.names, resolve(name, g.dir))
		}
		e.givesRedis = !overridden(setting{name: "redis", form: list}, weakestFirst[i:])
		e.givesMySQL = !overridden(setting{name: "mysql", form: list}, weakestFirst[i:]) && !overridden(setting{name: "mysql-defaults-file"}, weakestFirst[i:])
	}
}

// servers returns what the files say of those that they are to give.
func (e *envFiles) servers() (redis, mysql envfile.Server, err error) {
	if !e.givesRedis && !e.givesMySQL {
		return redis, mysql, nil
	}
	var settings envfile.Settings
	for _, name := range e.names {
		content, err := readText(name, maxFile)
		if err != nil {
			return redis, mysql, fmt.Errorf("--env-file: %w", err)
		}
		if err := settings.Add(content, filepath.Dir(name)); err != nil {
			return redis, mysql, fmt.Errorf("%s: %w", name, err)
		}
	}
	if e.givesMySQL {
		mysql, err = settings.MySQL()
		if err != nil {
			return redis, mysql, e.explain(err, "--mysql")
		}
	}
	if e.givesRedis {
		redis, err = settings.Redis()
		if err != nil {
			return redis, mysql, e.explain(err, "--redis")
		}
	}
	return redis, mysql, nil
}

func (e *envFiles) String() string { return strings.Join(e.names, ", ") }

func (e *envFiles) explain(err error, flag string) error {
	if unread := e.unreadLocal(); unread != "" {
		return fmt.Errorf("%s: %w; %s", e, err, unread)
	}
	return fmt.Errorf("%s: %w; %s takes the place of the file's server", e, err, flag)
}

// unreadLocal tells of a file in which Symfony and Rails keep the real settings.
func (e *envFiles) unreadLocal() string {
	for _, name := range e.names {
		for _, suffix := range []string{".local", ".prod.local", ".production.local", ".prod", ".production"} {
			if other := name + suffix; exists(other) && !slices.Contains(e.names, other) {
				return fmt.Sprintf("%s is not read; if the application reads it, add --env-file %[1]s", other)
			}
		}
	}
	return ""
}

// with returns the settings for one kind of server. The application logs in without ~/.my.cnf, MYSQL_PWD and REDISCLI_AUTH.
func (c *Config) with(server envfile.Server) *Config {
	if server.Address == "" {
		return c
	}
	own := *c
	own.Redis, own.MySQL = []string{server.Address}, []string{server.Address}
	own.Access.OwnLoginOnly, own.Access.envFile = true, c.env.String()
	return &own
}

// report says which servers were taken, and from which variable.
func (e *envFiles) report(t Targets, redis, mysql envfile.Server) (lines []string) {
	if !e.givesRedis && !e.givesMySQL {
		return nil
	}
	var taken []string
	if redis.Address != "" {
		taken = append(taken, fmt.Sprintf("Redis %s (%s)", t.Redis[0], redis.From))
	} else if e.givesRedis {
		taken = append(taken, "no Redis (no REDIS_URL or REDIS_HOST)")
	}
	if mysql.Address != "" {
		taken = append(taken, fmt.Sprintf("MySQL %s@%s (%s)", t.MySQL[0].User(), t.MySQL[0], mysql.From))
	} else if e.givesMySQL {
		taken = append(taken, "no MySQL (no DATABASE_URL or DB_HOST)")
	}
	lines = append(lines, fmt.Sprintf("%s gives %s", e, strings.Join(taken, " and ")))
	if unread := e.unreadLocal(); unread != "" {
		lines = append(lines, unread)
	}
	return slices.Concat(lines, redis.Warnings, mysql.Warnings)
}
