package cure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Pin finds the primaries, and checks that the account may run the cure's commands on keys like this one.
func (p *Planner) Pin(ctx context.Context, key string) error {
	p.Fleet = keyspace.Pin(ctx, p.Targets.Redis, keyspace.FleetOptions{Patience: p.Patience, Footprint: &p.Footprint})
	live := p.Fleet.Reachable()
	for _, c := range p.Fleet.Caches {
		if err := c.Problem(); err != nil && len(live) == 0 {
			return err
		} else if err != nil {
			p.Risk("cure.risk.node-down", triage.Sub(p.cure.explain(err)))
		}
	}
	if len(live) == 0 {
		return triage.Refuse("cure.no.redis-down")
	}
	return p.CheckGrants(ctx, key, RedisForAll+" "+p.cure.Redis)
}

// ChooseCache narrows independent servers to the one that new keys go to. Only the
// application knows how it shards, so without a clear sign the operator must say.
func (p *Planner) ChooseCache(seen []keyspace.Location) error {
	caches := p.Fleet.Caches
	if len(caches) == 1 {
		return nil
	}
	var names, likely []string
	for _, c := range caches {
		names = append(names, c.Target.String())
		if c.Down != nil || slices.ContainsFunc(seen, func(s keyspace.Location) bool { return s.Node.Cache == c }) {
			likely = append(likely, c.Target.String())
		}
	}
	if len(likely) != 1 {
		likely = nil
	}
	i := slices.Index(names, p.Text(OptServer, cmp.Or(likely...), names...))
	if i < 0 {
		return triage.Refuse("cure.no.server", triage.List(triage.Name, names))
	}
	p.Fleet.Close()
	p.Fleet.Caches = caches[i : i+1]
	return caches[i].Down
}

// OptMayEvict lets a cure write in bulk to a Redis that hides its maxmemory.
var OptMayEvict = Option{Name: "may-evict", Switch: true}

// RequireMemoryLimit belongs in the plan of each cure that writes in bulk.
func (p *Planner) RequireMemoryLimit() {
	nodes := p.Fleet.Reachable()
	i := slices.IndexFunc(nodes, func(n *keyspace.Primary) bool { return n.HidesLimit })
	if i >= 0 && !p.Switch(OptMayEvict) {
		p.Reject("cure.no.limit-hidden", triage.Name(nodes[i].Addr))
	}
}

// CheckGrants names the commands that the account lacks. Before Redis 7 a script cannot ask, and the first write tells.
func (p *Planner) CheckGrants(ctx context.Context, key, commands string) error {
	n := p.Fleet.Reachable()[0]
	ctx, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
	defer cancel()
	args := []any{key}
	for command := range strings.FieldsSeq(commands) {
		// Only a proof asks OBJECT, and does without it; SELECT has been sent if it is needed.
		if command != "object" && command != "select" {
			args = append(args, command)
		}
	}
	lacking, err := n.Client().Eval(ctx, lackingLua, nil, args...).StringSlice()
	_, refused := errors.AsType[redis.Error](err)
	switch {
	case errors.Is(err, redis.Nil):
	case refused && conn.Classify(err) != conn.Forbidden: // Some proxies pass on no script that has no key.
		p.Risk("cure.risk.grants-unchecked", triage.ErrorText(n.Explain(err)))
	case err != nil:
		return n.Explain(err)
	case len(lacking) > 0:
		return triage.Refuse("cure.no.acl", triage.Name(n.Cache.Target.User()), triage.Name(ACLRules(strings.Join(lacking, " "))))
	}
	return nil
}

// FindMarkers learns how values can be read, by trying on a key, and says in the plan if they cannot.
func (p *Planner) FindMarkers(ctx context.Context, key string) (keyspace.Markers, error) {
	m := keyspace.Markers{Values: p.markerValues()}
	// A key with this suffix does not exist, so the try makes no key look read.
	locations, err := p.Fleet.Locate(key + "\x00")
	if err != nil {
		return m, err
	}
	for _, m.Reader = range []string{"getrange", "get"} {
		if _, err := m.Among(ctx, p.Fleet, locations[:1]); conn.Classify(err) != conn.Forbidden {
			return m, err
		}
	}
	p.Risk("cure.risk.markers-unseen")
	return keyspace.Markers{}, nil
}

func (e *Env) markerValues() []string {
	values := slices.Clone(keyspace.UsualMarkers)
	for _, f := range e.Config.Caches {
		if f.Null != nil {
			values = append(values, *f.Null)
		}
	}
	return values
}

// lackingLua lists the commands after ARGV[1] that the user may not run on that key. The check wants the right number of arguments.
const lackingLua = `local lacking, key = {}, ARGV[1]
for i = 2, redis.acl_check_cmd and #ARGV or 0 do
  for n = 0, 3 do
    local known, allowed = pcall(redis.acl_check_cmd, ARGV[i], unpack(ARGV[i]:sub(1, 4) == 'eval' and {'', '0'} or {key, key, key}, 1, n))
    if known and type(allowed) ~= 'table' then
      if not allowed then lacking[#lacking + 1] = ARGV[i] end
      break
    end
  end
end
return lacking`

// UseDB sets DB to a session on the SQL primary, in the schema that the address or the finding names.
// The run of such a plan gets one too.
func (p *Planner) UseDB(ctx context.Context) (err error) {
	if len(p.Targets.MySQL) == 0 {
		return triage.Refuse("cure.no.mysql")
	}
	target := p.Targets.MySQL[0]
	p.OtherServers = []string{"mysql " + target.String()}
	p.DB, err = p.SQL.Primary(ctx, target, cmp.Or(target.Database(), p.Query().Schema))
	p.usesDB = err == nil
	return err
}
