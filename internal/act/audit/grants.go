package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// cureCommands are what cures and drills send beyond watching, with arguments that an ACL check accepts. "" is a key.
var cureCommands = [][]string{
	{"eval", "return 0", "0"}, {"evalsha", "0", "0"}, {"time"}, {"scan", "0"}, {"type", ""}, {"pttl", ""}, {"object", "idletime", ""},
	{"get", ""}, {"hgetall", ""}, {"set", "", "v"}, {"hset", "", "f", "v"}, {"pexpireat", "", "1"}, {"unlink", ""},
	{"getrange", "", "0", "0"}, {"setrange", "", "0", "v"}, {"getbit", "", "0"}, {"setbit", "", "0", "1"}, {"bitcount", ""},
	{"persist", ""}, {"rename", "", ""},
}

// mayLua asks whether the user may run ARGV, and runs nothing. Redis 6.2 cannot tell.
const mayLua = `if not redis.acl_check_cmd then return -1 end
return redis.acl_check_cmd(unpack(ARGV)) and 1 or 0`

func (a *auditor) cureGrants(ctx context.Context) []Line {
	if a.cfg.ReadOnly {
		return []Line{pass("", triage.M("audit.grants.read-only"))}
	}
	ctx, cancel := context.WithTimeout(ctx, 4*callTimeout)
	defer cancel()
	onRedis, onMySQL := without(triage.Redis), without(triage.MySQL)
	if len(a.seen.up(triage.Redis)) > 0 {
		onRedis = []Line{a.redisGrants(ctx)}
	}
	if len(a.seen.up(triage.MySQL)) > 0 {
		onMySQL = a.mysqlGrants(ctx)
	}
	return append(onRedis, onMySQL...)
}

// redisGrants asks each primary, since each keeps its own users.
func (a *auditor) redisGrants(ctx context.Context) Line {
	primaries, err := a.servers.redis(ctx)
	if err != nil {
		return a.unread("redis", err, "+info")
	}
	keys := []string{"cachetriage:any"}
	if len(a.cfg.Caches) > 0 {
		keys = nil
		for _, family := range a.cfg.Caches {
			keys = append(keys, family.KeyFor("1"))
		}
	}
	for _, p := range primaries {
		user := p.target.User()
		lacking, known := lackedCommands(ctx, p, keys)
		grant := triage.M("remedy.run", triage.Name("ACL SETUSER "+user+" ~* +"+strings.Join(lacking, " +")))
		switch {
		case len(lacking) == 0:
		case known:
			return warn(p.addr, triage.M("audit.grants.redis", triage.Name(user), triage.Name(p.addr)), grant)
		default:
			return unknown(p.addr, triage.M("audit.grants.redis.unknown", triage.Name(user), triage.Name(p.addr)), grant)
		}
	}
	return pass("redis", triage.M("audit.grants.redis.fine", triage.Name(primaries[0].target.User())))
}

// lackedCommands returns all the commands if it cannot ask about each.
func lackedCommands(ctx context.Context, p primary, keys []string) (lacking []string, known bool) {
	var all []string
	for _, command := range cureCommands {
		all = append(all, command[0])
	}
	may := func(command []any) (bool, error) {
		answer, err := p.Do(ctx, append([]any{"ACL", "DRYRUN", p.target.User()}, command...)...).Text()
		return answer == "OK", err
	}
	if _, err := may([]any{"time"}); err != nil { // Only an administrator may ask that way.
		may = func(command []any) (bool, error) {
			answer, err := p.Eval(ctx, mayLua, nil, command...).Int()
			if answer < 0 {
				return false, redis.Nil
			}
			return answer == 1, err
		}
	}
	for _, command := range cureCommands {
		for _, key := range keys {
			var args []any
			for _, arg := range command {
				args = append(args, cmp.Or(arg, key))
			}
			switch allowed, err := may(args); {
			case err != nil:
				return all, conn.Classify(err) == conn.Forbidden
			case !allowed:
				lacking = append(lacking, command[0])
			}
		}
	}
	return slices.Compact(lacking), true
}

func (a *auditor) mysqlGrants(ctx context.Context) []Line {
	target := a.servers.targets.MySQL[0]
	db, err := a.servers.mysql(ctx)
	var kill conn.KillRight
	if err == nil {
		kill, err = conn.RightToKill(ctx, db)
	}
	if err != nil {
		return []Line{a.unread(target.Addr(), target.Explain(err), "")}
	}
	account := triage.Name(db.Account)
	var lines []Line
	if kill.Grant != "" {
		lines = append(lines, warn(target.Addr(), triage.M("audit.grants.kill", account), triage.M("remedy.run", triage.Name(kill.Grant))))
	}
	for _, family := range a.cfg.Caches {
		for _, query := range []string{family.Query, family.IDs} {
			if query == "" {
				continue
			}
			// Preparing checks the names and the rights, and runs nothing.
			statement, err := db.PrepareContext(ctx, query)
			if err == nil {
				_ = statement.Close()
				continue
			}
			fix := triage.M("audit.grants.query.fix")
			if schema := target.Database(); schema != "" && (db.NoDatabase || conn.Classify(err) == conn.Forbidden) {
				fix = triage.M("remedy.run", triage.Name(conn.SelectGrant(db.Account, "`"+strings.ReplaceAll(schema, "`", "``")+"`.*")))
			}
			lines = append(lines, warn(family.Glob(), triage.M("audit.grants.query", triage.Pattern(family.Glob()), triage.ErrorText(target.Explain(err))), fix))
			break
		}
	}
	if len(lines) == 0 {
		return []Line{pass(target.Addr(), triage.M("audit.grants.mysql.fine", account))}
	}
	return lines
}
