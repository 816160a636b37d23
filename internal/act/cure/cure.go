// Package cure is what a cure is written against: its row of the table, the Planner that
// makes its plan and the Run that applies it. It knows no cure in particular.
package cure

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Cure is a row of the table that drives the keys, the help, `fix` and the docs.
type Cure struct {
	Action triage.Action
	Key    string
	Helps  triage.Helps
	// Redis is the commands that it sends beyond RedisForAll, as an ACL spells them. Some servers need RedisToo as well.
	Redis, RedisToo string
	Options         []Option
	// Unfit, if set, says why the cure cannot help, without asking a server. The finding may be the zero one.
	Unfit func(*Env, triage.Finding) triage.Msg
	// Plan reads the servers, writes the plan's sentences, and sets the planner's Apply.
	Plan func(context.Context, *Planner) error
}

// RedisForAll is what any cure that writes to Redis sends.
const RedisForAll = "info time select scan type pttl object eval evalsha"

// MaxExtension caps the staleness that one cure can add by lengthening a TTL.
const MaxExtension = 24 * time.Hour

// Env is what all the cures of one process share.
type Env struct {
	Config  *config.Config
	Targets config.Targets
	Report  func(triage.Event)
	// Patience is how long Redis may hold a write before the write must refuse itself.
	Patience time.Duration

	Frames    proof.Frames
	SQL       sqlpool.Pool
	Footprint footprint.Ledger
	// CachesFailures is set once the application has been seen to cache a killed read.
	CachesFailures atomic.Bool
}

// Offer is the row as the screen and `fix` list it.
func (c *Cure) Offer(unavailable triage.Msg) triage.Offer {
	id := "cure." + triage.Phrase(c.Action)
	return triage.Offer{
		Action: c.Action, Key: c.Key, Helps: c.Helps, Unavailable: unavailable,
		Label: triage.M(id + ".label"), Help: triage.M(id + ".help"),
	}
}

// Unavailable says why the cure's key will refuse, without asking a server.
func (c *Cure) Unavailable(e *Env, f triage.Finding) triage.Msg {
	switch {
	case e.Config.ReadOnly && !c.Action.Prints():
		return triage.M("cure.no.read-only")
	case c.Redis != "" && len(e.Targets.Redis) == 0 && c.Action != triage.Undo:
		return triage.M("cure.no.redis")
	case c.Redis != "" && f.Cause == triage.RedisDown && e.Frames.Latest().NoRedis:
		return triage.M("cure.no.redis-down")
	case c.Unfit != nil:
		return c.Unfit(e, f)
	}
	return triage.Msg{}
}

// explain puts any error into words, with the grant if one is lacking.
func (c *Cure) explain(err error) triage.Msg {
	if r, ok := errors.AsType[triage.Refusal](err); ok {
		return r.Why
	}
	if e, ok := errors.AsType[*conn.Error](err); ok && e.Kind == conn.Forbidden && e.Server == "redis" && c.Redis != "" {
		return triage.M("cure.no.acl-any", triage.ErrorText(err), triage.Name(ACLRules(RedisForAll+" "+c.Redis+" "+c.RedisToo)))
	}
	return triage.M("cure.error", triage.ErrorText(err))
}

// ACLRules spells commands as ACL SETUSER takes them.
func ACLRules(commands string) string { return "+" + strings.Join(strings.Fields(commands), " +") }
