package mitigate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const eventsSetting = "notify-keyspace-events"

// tracedNode is a primary or a replica, as it was when it was read. The setting is each node's own.
type tracedNode struct {
	target *conn.Redis
	addr   string
	runID  string
	flags  eventFlags

	underSentinel bool
	hasFile       bool // it was started with a config file
	hidesFlags    bool // beside A it does not show every flag that is on
}

// readTracedNodes reads every node that answers, and names the rest in the plan.
func readTracedNodes(ctx context.Context, p *cure.Planner) (nodes []tracedNode, err error) {
	var silent []error
	for _, target := range p.Targets.Redis {
		p.OtherServers = append(p.OtherServers, "redis "+target.String())
		discover, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
		layout, err := target.Discover(discover)
		cancel()
		if err != nil {
			silent = append(silent, err)
		}
		for _, found := range layout.Nodes {
			n, err := tracedNode{target: target, addr: found.Addr, underSentinel: layout.Mode == conn.Sentinel}.read(ctx)
			if _, refused := errors.AsType[triage.Refusal](err); refused {
				return nil, err
			} else if err != nil {
				silent = append(silent, err)
			} else {
				nodes = append(nodes, n)
			}
		}
	}
	if len(nodes) == 0 {
		return nil, cmp.Or(silent...)
	}
	for _, err := range silent {
		p.Risk("cure.risk.node-down", triage.ErrorText(err))
	}
	return nodes, nil
}

// use lends a connection for a few commands.
func (n tracedNode) use(ctx context.Context, commands func(context.Context, *redis.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
	defer cancel()
	client := n.target.Client(n.addr)
	defer client.Close()
	return commands(ctx, client)
}

// explain says what to set by hand, where the server or the account does not allow CONFIG.
func (n tracedNode) explain(err error) error {
	if kind := conn.Classify(err); kind == conn.Forbidden || kind == conn.Unsupported || errors.Is(err, errNoSetting) {
		return triage.Refuse("cure.no.config", triage.Name(n.addr), triage.Name(n.target.User()))
	}
	return n.target.Explain(n.addr, err)
}

var errNoSetting = errors.New("the server has no such setting")

func readFlags(ctx context.Context, client *redis.Client) (eventFlags, error) {
	values, err := client.ConfigGet(ctx, eventsSetting).Result()
	value, known := values[eventsSetting]
	if err == nil && !known {
		err = errNoSetting
	}
	return eventFlags(value), err
}

// read returns the node as it is now.
func (n tracedNode) read(ctx context.Context) (tracedNode, error) {
	err := n.use(ctx, func(ctx context.Context, client *redis.Client) (err error) {
		reply, err := client.Info(ctx, "server").Bytes()
		if err != nil {
			return n.target.Explain(n.addr, err)
		}
		info := stats.Info(reply)
		n.runID = info.Field("run_id").String()
		n.hasFile = len(info.Field("config_file")) > 0
		// Redis 7 brought n, and Redis 8 o and c. No command shows them beside A.
		n.hidesFlags = !strings.HasPrefix(info.Field("redis_version").String(), "6.")
		n.flags, err = readFlags(ctx, client)
		return n.explain(err)
	})
	return n, err
}

// set changes the flags, unless the node is no longer as the plan showed it. Redis has no compare-and-set for a setting.
func (n tracedNode) set(ctx context.Context, to, hidden eventFlags) error {
	if now, err := n.read(ctx); err != nil {
		return err
	} else if now != n {
		return triage.Refuse("cure.no.setting-changed", triage.Name(n.addr))
	}
	err := n.use(ctx, func(ctx context.Context, client *redis.Client) error {
		if err := client.ConfigSet(ctx, eventsSetting, string(to+hidden)).Err(); err != nil || hidden == "" || !to.has('A') {
			return err
		}
		// A flag that the server shows now, and did not before, was not hidden but off.
		shown, err := readFlags(ctx, client)
		if err != nil || hidden.minus(shown) == hidden {
			return err
		}
		return client.ConfigSet(ctx, eventsSetting, string(to+hidden.minus(shown))).Err()
	})
	if conn.Classify(err).Silent() {
		return triage.Refuse("cure.no.setting-unknown", triage.Name(n.addr))
	}
	return n.explain(err)
}

// mayHide reports whether setting the flags that the node shows could drop others.
func (n tracedNode) mayHide() bool { return n.hidesFlags && n.flags.has('A') }

// mayHaveRewritten reports whether the node may have saved its settings since it started. Redis 6.2 counts every CONFIG as one command.
func (n tracedNode) mayHaveRewritten(ctx context.Context) bool {
	var info stats.Info
	err := n.use(ctx, func(ctx context.Context, client *redis.Client) (err error) {
		info, err = client.Info(ctx, "commandstats").Bytes()
		return err
	})
	commands := slices.Collect(maps.Keys(info.Calls()))
	countsApart := slices.ContainsFunc(commands, func(name string) bool { return strings.HasPrefix(name, "config|") })
	return err != nil || slices.Contains(commands, "config|rewrite") || n.underSentinel && !countsApart
}

// rewrite saves the node's settings to its config file.
func (n tracedNode) rewrite(ctx context.Context) error {
	return n.use(ctx, func(ctx context.Context, client *redis.Client) error { return client.ConfigRewrite(ctx).Err() })
}
