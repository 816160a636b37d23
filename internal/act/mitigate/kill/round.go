package kill

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// round is one pass over the reads that were running when it began.
type round struct {
	run         *cure.Run
	piles       []pile // a read leaves its pile when it ends or is killed
	spare, most int

	running     map[connection]statement // every run of the piles' statements, at the last look
	dying       map[connection]bool      // killed, and not yet seen to end
	sinceFinish int                      // looks since a read ended that was not killed
}

type connection struct {
	server *conn.MySQL
	id     uint64
}

// beginRound lists the planned piles as they are now.
func beginRound(ctx context.Context, r *cure.Run, planned []pile, o settings) (*round, error) {
	k := &round{run: r, spare: o.spare, most: o.most, dying: map[connection]bool{}, sinceFinish: maxLooks}
	for _, a := range planned {
		db, err := r.SQL.Take(ctx, a.server)
		if err != nil {
			return nil, err
		}
		now, _, err := findPiles(ctx, db, o.despiteProcedures)
		db.Release()
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(now, a.same); i >= 0 {
			a.reads, a.listed = now[i].reads, time.Now()
			k.piles = append(k.piles, a)
		}
	}
	return k, nil
}

// follow notes which reads have ended since the last look.
func (k *round) follow(ctx context.Context) error {
	now := map[connection]statement{}
	for _, a := range k.piles {
		db, err := k.run.SQL.Take(ctx, a.server)
		if err != nil {
			return err
		}
		all, err := runningStatements(ctx, db, " AND USER = ?", a.user)
		db.Release()
		if err != nil {
			return err
		}
		for _, s := range all {
			if s.schema == a.schema && sqltext.Inspect(s.text).Text == a.text {
				now[connection{a.server, s.id}] = s
			}
		}
	}
	k.sinceFinish++
	for c, was := range k.running {
		if is, ok := now[c]; ok && is.queryID == was.queryID && is.age >= was.age {
			continue
		}
		if !k.dying[c] {
			k.sinceFinish = 0
		}
		delete(k.dying, c)
		k.forget(c)
	}
	k.running = now
	return nil
}

func (k *round) forget(c connection) {
	for i, a := range k.piles {
		k.piles[i].reads = slices.DeleteFunc(a.reads, func(s statement) bool { return connection{a.server, s.id} == c })
	}
}

// killYoungest kills one read of each pile: the one whose request is likeliest to be still waiting for it.
func (k *round) killYoungest(ctx context.Context) error { return k.kill(ctx, 1) }

func (k *round) killAll(ctx context.Context) error { return k.kill(ctx, k.most) }

func (k *round) kill(ctx context.Context, ofEach int) error {
	for _, a := range k.piles {
		if err := k.killOf(ctx, a, min(k.most, k.run.Landed+ofEach)); err != nil {
			return err
		}
	}
	return nil
}

// killOf kills a pile's victims, youngest first, until the round has killed so many.
func (k *round) killOf(ctx context.Context, a pile, until int) error {
	r := k.run
	db, err := r.SQL.Take(ctx, a.server)
	if err != nil {
		return err
	}
	defer db.Release()
	for _, s := range slices.Backward(a.victims(k.spare)) {
		if r.Landed == until {
			break
		}
		killed, err := killIfStill(ctx, db, a.method, s, a.listed)
		if err != nil {
			return err
		}
		if !killed {
			continue
		}
		c := connection{a.server, s.id}
		if _, followed := k.running[c]; followed {
			k.dying[c] = true
		}
		k.forget(c)
		r.CountWrites(1)
		r.Progress(r.Landed, k.most, triage.M("cure.did.kill", triage.Count(r.Landed)))
	}
	return nil
}
