package cure

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// planLimit bounds all the reads of one plan.
const planLimit = time.Minute

// Planner makes one plan, and holds what applying it needs.
type Planner struct {
	*Env
	cure    *Cure
	Request triage.Request
	Finding triage.Finding // the zero one if there is none
	wasOpen bool           // the finding held when the plan was made
	Made    time.Time

	Sheet        triage.Plan
	Fleet        *keyspace.Fleet  // the Redis primaries as they were
	DB           *sqlpool.Session // after UseDB
	usesDB       bool
	OtherServers []string // those that it uses beside the fleet, as the plan names them
	Subjects     []string // for the journal: what it acts on
	// badField is the first field that made no sense. It blocks the plan once all are listed.
	badField error
	Renews   bool // for the journal: it goes on writing until it is undone
	// Apply carries the plan out, and returns how to judge it. A plan with nothing to apply leaves it nil.
	Apply func(context.Context, *Run) (proof.Judge, error)
}

// NewPlan makes the cure's plan. Whatever stands in the way is in the sheet's Blocked.
func (c *Cure) NewPlan(ctx context.Context, e *Env, r triage.Request) *Planner {
	p := &Planner{Env: e, cure: c, Request: r, Made: time.Now()}
	p.Sheet = triage.Plan{ID: strings.ToLower(rand.Text()[:8]), Action: c.Action, Helps: c.Helps, Title: c.Offer(triage.Msg{}).Help}
	if r.Finding != nil {
		p.Finding = *r.Finding
		var latest triage.Finding
		// In its first seconds a finding may not have its statement yet.
		latest, p.wasOpen = e.Frames.Latest().Finding(p.Finding.ID)
		if len(p.Finding.Queries) == 0 {
			p.Finding.Queries = latest.Queries
		}
	}
	p.Sheet.Blocked = c.Unavailable(e, p.Finding)
	if !p.Sheet.Blocked.Empty() {
		return p
	}
	ctx, cancel := context.WithTimeout(ctx, planLimit)
	defer cancel()
	err := c.Plan(ctx, p)
	if err := cmp.Or(p.badField, err); err != nil {
		why, _ := errors.AsType[triage.Refusal](err)
		p.Sheet.Blocked, p.Sheet.Needless, p.Apply = c.explain(err), why.Needless, nil
	}
	p.Fleet.Close()
	p.DB.Release()
	p.nameServers()
	return p
}

// Explain puts any error into words.
func (p *Planner) Explain(err error) triage.Msg { return p.cure.explain(err) }

// Query is the statement that the finding saw most, or the zero one.
func (p *Planner) Query() triage.Query { return firstQuery(p.Finding) }

func firstQuery(f triage.Finding) triage.Query {
	if len(f.Queries) == 0 {
		return triage.Query{}
	}
	return f.Queries[0]
}

func (p *Planner) servers() []string {
	var servers []string
	if p.Fleet != nil {
		for _, c := range p.Fleet.Caches {
			servers = append(servers, c.Label())
		}
	}
	return append(servers, p.OtherServers...)
}

func (p *Planner) nameServers() {
	servers := p.servers()
	switch {
	case len(servers) == 0:
	case p.Config.Name == "":
		p.Sheet.Server = triage.M("cure.plain", triage.List(triage.Name, servers))
	default:
		p.Sheet.Server = triage.M("cure.named", triage.Name(p.Config.Name), triage.List(triage.Name, servers))
	}
}

// These write the parts of the plan, each from a message id and its arguments.

func (p *Planner) Title(id triage.Phrase, args ...triage.Arg) { p.Sheet.Title = triage.M(id, args...) }
func (p *Planner) WayBack(id triage.Phrase, args ...triage.Arg) {
	p.Sheet.WayBack = triage.M(id, args...)
}

func (p *Planner) Step(id triage.Phrase, args ...triage.Arg) {
	p.Sheet.Steps = append(p.Sheet.Steps, triage.M(id, args...))
}

func (p *Planner) Command(id triage.Phrase, args ...triage.Arg) {
	p.Sheet.Commands = append(p.Sheet.Commands, triage.M(id, args...))
}

func (p *Planner) Risk(id triage.Phrase, args ...triage.Arg) {
	p.Sheet.Risks = append(p.Sheet.Risks, triage.M(id, args...))
}

// Distinct drops repeats and keeps the order.
func Distinct(items []string) []string {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}

// SomeKeys names the first few keys, and counts the rest.
func SomeKeys(keys []string) triage.Arg {
	const few = 3
	if len(keys) <= few {
		return triage.List(triage.Key, keys)
	}
	return triage.Sub(triage.M("cure.more", triage.List(triage.Key, keys[:few]), triage.Count(len(keys)-few)))
}

// DraftQuery turns the statement that the application was seen to run into a recipe.
func (p *Planner) DraftQuery() string {
	q := p.Query()
	return sqltext.Recipe(q.Shape, q.Example, q.Column)
}
