// Package kill ends a pile of identical plain reads, sparing the oldest.
package kill

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var Options = []cure.Option{optMatch, optSpare, optMax, cure.OptKeys, optUnwatched, optProcedures}

var (
	optMatch = cure.Option{Name: "match", Redact: func(string) string { return "?" }}
	optSpare = cure.Option{Name: "spare"}
	optMax   = cure.Option{Name: "max"}

	optUnwatched  = cure.Option{Name: "unwatched", Switch: true}
	optProcedures = cure.Option{Name: "despite-procedures", Switch: true}
)

// settings are the plan's fields, but for the keys.
type settings struct {
	match                        string
	spare, most                  int
	unwatched, despiteProcedures bool
}

const (
	// maxPiles is how many sets of identical reads one round takes on.
	maxPiles = 5
	// maxText is where the process list cuts a statement short, less a character.
	maxText = 65535 - 4
)

func Unfit(e *cure.Env, f triage.Finding) triage.Msg {
	switch {
	case len(e.Targets.MySQL) == 0:
		return triage.M("cure.no.mysql")
	case e.CachesFailures.Load():
		return triage.M("cure.no.cached-a-failure")
	case f.Kind == triage.Avalanche:
		return triage.M("cure.no.kill-avalanche")
	case len(f.Queries) > 0 && sqltext.Inspect(f.Queries[0].Example).Placeholders > 0:
		return triage.M("cure.no.literals", triage.Count(f.Queries[0].Running))
	}
	return triage.Msg{}
}

func Plan(ctx context.Context, p *cure.Planner) error {
	o := settings{
		match: p.Text(optMatch, ""), spare: p.Number(optSpare, 3, 1, 1000), most: p.Number(optMax, 200, 1, 1000),
		unwatched: p.Switch(optUnwatched), despiteProcedures: p.Switch(optProcedures),
	}
	piles, err := largestPiles(ctx, p, o)
	if err != nil {
		return err
	}
	var keys watched
	if !o.unwatched {
		keys, piles, err = planWatch(ctx, p, piles)
		if err != nil {
			return err
		}
	}
	total := 0
	for _, a := range piles {
		total += len(a.victims(o.spare))
	}
	o.most = min(total, o.most)
	describe(p, piles, keys, o)
	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		k, err := beginRound(ctx, r, piles, o)
		if err != nil {
			return nil, err
		}
		if o.unwatched || len(k.piles) == 0 {
			if err := k.killAll(ctx); err != nil {
				return nil, err
			}
			return judgeUnwatched(r.Applied().LoadFalls(ctx, nil, true)), nil
		}
		w := newWatch(keys, k)
		if err := w.try(ctx); err != nil {
			return nil, err
		}
		killErr := k.killAll(ctx)
		load := r.Applied().LoadFalls(ctx, nil, true)
		return w.judge(load), cmp.Or(w.settle(context.WithoutCancel(ctx), w.sift), killErr)
	}
	return nil
}

// largestPiles returns the largest pile on any server, and the next few of its shape.
func largestPiles(ctx context.Context, p *cure.Planner, o settings) ([]pile, error) {
	var piles []pile
	var failure error
	for _, server := range p.Targets.MySQL {
		p.OtherServers = append(p.OtherServers, "mysql "+server.String())
		found, err := pilesOn(ctx, p, server, o)
		// A reason why a pile cannot be killed is more useful than "nothing to kill".
		if why, _ := errors.AsType[triage.Refusal](failure); err != nil && (failure == nil || why.Needless) {
			failure = err
		}
		piles = append(piles, found...)
	}
	if len(piles) == 0 {
		return nil, failure
	}
	slices.SortStableFunc(piles, func(a, b pile) int { return len(b.reads) - len(a.reads) })
	shape := sqltext.Parse(piles[0].text).Shape
	piles = slices.DeleteFunc(piles, func(a pile) bool { return sqltext.Parse(a.text).Shape != shape })
	return piles[:min(len(piles), maxPiles)], nil
}

func describe(p *cure.Planner, piles []pile, keys watched, o settings) {
	p.Subjects, p.OtherServers = nil, nil
	for _, a := range piles {
		p.Subjects, p.OtherServers = append(p.Subjects, sqltext.Parse(a.text).Shape), cure.Distinct(append(p.OtherServers, "mysql "+a.server.String()))
		p.Step("cure.kill.pile", triage.Count(len(a.reads)), triage.Name(a.user), triage.Duration(a.reads[0].age), triage.SQLText(a.text[:min(len(a.text), sqltext.MaxText)]))
	}
	p.Title("cure.kill.title", triage.Count(o.most))
	p.Step("cure.kill.step", triage.Count(o.most), triage.Count(o.spare))
	p.Risk("cure.risk.kill")
	if o.unwatched {
		p.Risk("cure.risk.kill-unwatched")
	} else {
		p.Step("cure.kill.watch", cure.SomeKeys(keys.keys))
	}
	if o.despiteProcedures {
		p.Risk("cure.risk.kill-unproven")
	}
	if slices.ContainsFunc(piles, func(a pile) bool { return a.method != byQueryID }) {
		p.Risk("cure.risk.kill-race")
	}
	for i, a := range piles {
		if !slices.ContainsFunc(piles[:i], func(b pile) bool { return b.method == a.method }) {
			p.Sheet.Commands = append(p.Sheet.Commands, a.method.shown())
		}
	}
	p.WayBack("cure.kill.back")
}

// pilesOn returns the piles that are worth a round, or why there are none.
func pilesOn(ctx context.Context, p *cure.Planner, server *conn.MySQL, o settings) ([]pile, error) {
	match, spare := o.match, o.spare
	db, err := p.SQL.Take(ctx, server)
	if err != nil {
		return nil, err
	}
	defer db.Release()
	piles, left, err := findPiles(ctx, db, o.despiteProcedures)
	if err != nil {
		return nil, err
	}
	piles = slices.DeleteFunc(piles, func(a pile) bool {
		if match != "" || len(p.Finding.Queries) == 0 {
			return len(a.victims(spare)) == 0 || !strings.Contains(a.text, match)
		}
		shape := sqltext.Parse(a.text).Shape
		return len(a.victims(spare)) == 0 || !slices.ContainsFunc(p.Finding.Queries, func(q triage.Query) bool { return q.Shape == shape })
	})
	switch {
	case len(piles) == 0 && left.unproven > spare:
		return nil, triage.Refuse("cure.no.unproven", triage.Count(left.unproven))
	case len(piles) == 0 && left.partOfMore > spare:
		return nil, triage.Refuse("cure.no.part-of-more", triage.Count(left.partOfMore))
	case len(piles) == 0 && left.hidden > spare:
		return nil, triage.Refuse("cure.no.literals", triage.Count(left.hidden))
	case len(piles) == 0:
		return nil, triage.Needless("cure.no.pile", triage.Count(spare))
	}
	for i, a := range piles {
		if slices.ContainsFunc(a.reads, statement.waitsForLock) {
			return nil, nameBlocker(ctx, db, a)
		}
		piles[i].method, err = findKillMethod(ctx, db, a.user)
		if err != nil {
			return nil, err
		}
	}
	return piles, nil
}

// nameBlocker refuses a pile that waits for a lock, since its retries would only queue again.
func nameBlocker(ctx context.Context, db *sqlpool.Session, a pile) error {
	const who = "SELECT p.ID, p.USER, p.HOST FROM information_schema.PROCESSLIST p "
	table := sqltext.Parse(a.text).Table
	// The holder of the table's lock, where the server shows it; else the oldest open transaction; else the oldest statement that is no read.
	holders, _ := db.Query(ctx, who+"JOIN performance_schema.threads t ON t.PROCESSLIST_ID = p.ID"+
		" JOIN performance_schema.metadata_locks l ON l.OWNER_THREAD_ID = t.THREAD_ID"+
		" WHERE l.LOCK_STATUS = 'GRANTED' AND l.OBJECT_SCHEMA = ? AND l.OBJECT_NAME = ? ORDER BY p.STATE LIKE '%lock%', p.TIME DESC LIMIT 1", a.schema, table)
	if len(holders.Rows) == 0 {
		holders, _ = db.Query(ctx, who+"LEFT JOIN information_schema.INNODB_TRX x ON x.trx_mysql_thread_id = p.ID"+
			" WHERE p.DB = ? AND p.ID <> CONNECTION_ID() AND (x.trx_id IS NOT NULL AND p.COMMAND = 'Sleep' OR p.INFO NOT LIKE 'SELECT%')"+
			" ORDER BY x.trx_started IS NULL, x.trx_started, p.TIME DESC LIMIT 1", a.schema)
	}
	if len(holders.Rows) == 0 {
		return triage.Refuse("cure.no.locked", triage.Count(len(a.reads)), triage.Name(table))
	}
	row := holders.Rows[0]
	return triage.Refuse("cure.no.locked-by", triage.Count(len(a.reads)), triage.Name(table), triage.Name(row[0].String), triage.Name(row[1].String+"@"+row[2].String))
}
