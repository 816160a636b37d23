package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
)

// Targets are the servers, ready to connect to. The first MySQL is the primary,
// and any others are its read replicas.
type Targets struct {
	Redis []*conn.Redis
	MySQL []*conn.MySQL

	Warnings []string // about settings that were passed over, and the servers that an env file gave
}

// Close closes the connections that the targets keep for themselves.
func (t Targets) Close() {
	for _, r := range t.Redis {
		_ = r.Close()
	}
}

// Prompt asks the user for the password of a login, such as "mysql mon@db1:3306".
type Prompt func(login string) (string, error)

// Targets reads the addresses, passwords and certificates. It connects to
// nothing, and calls ask only under --ask-password.
func (c *Config) Targets(ask Prompt) (t Targets, err error) {
	if !c.Access.AskPassword {
		ask = func(string) (string, error) { return "", nil }
	}
	redis, mysql, err := c.env.servers()
	if err != nil {
		return t, err
	}
	t.Redis, err = c.with(redis).redisTargets(ask)
	if err != nil {
		return t, err
	}
	t.MySQL, t.Warnings, err = c.with(mysql).mysqlTargets(ask)
	if err != nil {
		return t, err
	}
	report := c.env.report(t, redis, mysql)
	if len(t.Redis)+len(t.MySQL) == 0 && len(report) > 0 {
		return t, errors.New(strings.Join(report, "; "))
	}
	t.Warnings = append(report, t.Warnings...)
	return t, nil
}

// passwordPlaces is for a refusal's advice. A [[stack]] among several takes no password from a flag or a variable.
func (c *Config) passwordPlaces(server string) string {
	switch {
	case c.Listed:
		return "the [[stack]]'s " + server + "_password_file"
	case server == "mysql" && c.Access.MySQLDefaultsFile != "": // read in place of ~/.my.cnf
		return c.Access.MySQLDefaultsFile + ", --mysql-password-file or --ask-password"
	}
	return ""
}

func (c *Config) redisTargets(ask Prompt) (targets []*conn.Redis, err error) {
	if len(c.Redis) == 0 {
		return nil, nil
	}
	shared := conn.RedisOptions{TLS: c.Access.RedisTLS, PasswordPlaces: c.passwordPlaces("redis"), EnvFile: c.Access.envFile}
	shared.Password, shared.PasswordSource, err = c.Access.Redis.open("--redis-password-file")
	if err != nil {
		return nil, err
	}
	shared.SentinelPassword, shared.SentinelPasswordSource, err = c.Access.Sentinel.open("--sentinel-password-file")
	if err != nil {
		return nil, err
	}
	if !c.Access.AskPassword {
		shared.Password = cmp.Or(shared.Password, c.Access.clientVariable("REDISCLI_AUTH"))
	}
	for _, address := range c.Redis {
		o := shared
		r, err := conn.NewRedis(address, o)
		if err == nil && r.UsesSentinel() && !r.HasSentinelPassword() {
			o.SentinelPassword, err = ask("sentinel " + r.Addr())
		}
		if err == nil && !r.HasPassword() {
			o.Password, err = ask("redis " + r.User() + "@" + r.String())
		}
		if err == nil && o != shared {
			r, err = conn.NewRedis(address, o)
		}
		if err != nil {
			return nil, err
		}
		// The counters are the whole server's, so they would be summed twice.
		if slices.ContainsFunc(targets, r.SameServer) {
			return nil, fmt.Errorf("--redis names %s twice; give each server once, with the database that holds the cache", r.Addr())
		}
		targets = append(targets, r)
	}
	return targets, nil
}

func (c *Config) mysqlTargets(ask Prompt) (targets []*conn.MySQL, warnings []string, err error) {
	addresses := c.MySQL
	if len(addresses) == 0 {
		if c.Access.MySQLDefaultsFile == "" {
			return nil, nil, nil
		}
		addresses = []string{"mysql://"} // all of it comes from the file
	}
	shared, err := c.mysqlOptions()
	if err != nil {
		return nil, nil, err
	}
	for _, address := range addresses {
		o := shared.MySQLOptions
		m, err := conn.NewMySQL(address, o)
		if err == nil && !m.HasPassword() {
			o.Password, err = ask("mysql " + m.User() + "@" + m.Addr())
			if o.Password != "" {
				m, err = conn.NewMySQL(address, o)
			}
		}
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(targets, func(other *conn.MySQL) bool { return other.Addr() == m.Addr() }) {
			return nil, nil, fmt.Errorf("--mysql names %s twice; give each server once", m.Addr())
		}
		targets = append(targets, m)
	}
	return targets, shared.warnings, nil
}

// mysqlOptions lays our settings over the option file, and that over the mysql client's defaults.
func (c *Config) mysqlOptions() (o optionFiles, err error) {
	a := c.Access
	if name := a.optionFile(); name != "" {
		if err := o.read(name, 0); err != nil {
			return o, err
		}
	}
	password, source, err := a.MySQL.open("--mysql-password-file")
	if err != nil {
		return o, err
	}
	o.PasswordSource, o.PasswordPlaces, o.EnvFile = source, c.passwordPlaces("mysql"), a.envFile
	if a.AskPassword {
		o.Password = password // as with mysql -p, the prompt beats the option file
	} else {
		o.Password = cmp.Or(password, o.Password, a.clientVariable("MYSQL_PWD"))
	}
	if o.User == "" {
		if me, err := user.Current(); err == nil {
			o.User = me.Username
		}
	}
	err = o.overrideTLS(a)
	return o, err
}

// optionFile returns the option file to read, or "".
func (a Access) optionFile() string {
	if usual := resolve("~/.my.cnf", ""); a.MySQLDefaultsFile == "" && !a.OwnLoginOnly && exists(usual) {
		return usual
	}
	return a.MySQLDefaultsFile
}

// clientVariable reads a variable of redis-cli or mysql.
func (a Access) clientVariable(name string) string {
	if a.OwnLoginOnly {
		return ""
	}
	return os.Getenv(name)
}

// overrideTLS lays our TLS settings over the option file's.
func (o *optionFiles) overrideTLS(a Access) error {
	o.ForceTLS, o.ForceSSLMode = a.MySQLTLS != conn.TLSFiles{}, a.MySQLSSLMode != ""
	if o.ForceTLS && a.MySQLSSLMode == "disabled" {
		return errors.New("--mysql-ca, --mysql-cert and --mysql-key need TLS, but --mysql-ssl-mode is disabled; drop one or the other")
	}
	if o.ForceTLS && o.SSLMode == "disabled" {
		o.SSLMode = "" // a certificate given to us beats the file's skip-ssl
	}
	o.TLS, o.SSLMode = o.TLS.Under(a.MySQLTLS), cmp.Or(a.MySQLSSLMode, o.SSLMode)
	for _, u := range o.unobeyed {
		switch {
		case o.SSLMode == "disabled":
		case o.ForceSSLMode:
			o.warnings = append(o.warnings, u.String()+", so --mysql-ssl-mode stands in for it")
		default:
			return fmt.Errorf("%s; remove it, or pass --mysql-ssl-mode (and --mysql-ca) to say what to do in its place", u)
		}
	}
	return nil
}
