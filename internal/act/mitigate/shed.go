package mitigate

import (
	"context"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/journal"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/proof"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var shedOptions = []cure.Option{cure.OptTTL, cure.OptServer}

func shedUnfit(e *cure.Env, _ triage.Finding) triage.Msg {
	if e.Config.Shed.Key == "" {
		return triage.M("cure.no.shed")
	}
	return triage.Msg{}
}

// planShed sets the application's degrade flag for a while.
func planShed(ctx context.Context, p *cure.Planner) error {
	flag := p.Config.Shed
	p.Subjects = []string{flag.Key}
	ttl := p.Duration(cure.OptTTL, 2*time.Minute, time.Second, time.Hour)
	p.Title("cure.shed.title", triage.Name(flag.Key), triage.Duration(ttl))
	if err := p.Pin(ctx, flag.Key); err != nil {
		return err
	}
	set, _, err := p.Fleet.Existing(ctx, flag.Key)
	if err != nil {
		return err
	}
	if err := p.ChooseCache(set); err != nil {
		return err
	}
	at, err := p.Fleet.Caches[0].Locate(flag.Key)
	if err != nil {
		return err
	}
	found, err := p.Fleet.Values(ctx, []keyspace.Location{at})
	switch {
	case err != nil:
		return err
	case found[0].Kind == "string" && found[0].Value.Parts[0] == flag.Value:
		return triage.Needless("cure.no.flag-set", triage.Name(flag.Key))
	case found[0].Kind != "none":
		return triage.Refuse("cure.no.flag-other", triage.Name(flag.Key))
	}
	p.Step("cure.shed.step", triage.Duration(ttl))
	p.Command("cure.cmd.marker", triage.Name(flag.Key), triage.Name(strconv.Quote(flag.Value)), triage.Name(strconv.FormatInt(ttl.Milliseconds(), 10)))
	p.Risk("cure.risk.shed")
	if at.Node.Evicts && (at.Node.Limit > 0 || at.Node.HidesLimit) {
		p.Risk("cure.risk.flag-evicted")
	}
	p.WayBack("cure.shed.back")

	p.Apply = func(ctx context.Context, r *cure.Run) (proof.Judge, error) {
		ends := time.Now().Add(ttl)
		deadline := at.Node.Millis(ends)
		if err := r.Entry.Record([]journal.Change{journal.ChangeOf(at, keyspace.StringValue(flag.Value).Digest(), deadline)}); err != nil {
			return nil, err
		}
		a, err := p.Fleet.WriteOne(ctx, keyspace.Claim(at, flag.Value, deadline))
		if err != nil {
			return nil, err
		}
		if a != keyspace.Done {
			return proof.Settled(triage.NoEffect, "cure.no.flag-other", triage.Name(flag.Key)), nil
		}
		r.CountWrites(1)
		r.Progress(1, 1, triage.M("cure.did.shed", triage.Name(flag.Key), triage.Clock(ends)))
		r.Unshare(ctx, flag.Value, []keyspace.Location{at})
		r.Afterwards = func(ctx context.Context) { countDown(ctx, r, at, ends) }
		return r.Applied().LoadFalls(ctx, []keyspace.Location{at}, true), nil
	}
	return nil
}

// countDown watches the flag, since all the load comes back when it goes.
func countDown(ctx context.Context, r *cure.Run, flag keyspace.Location, ends time.Time) {
	verdict := triage.Sub(r.Snapshot().Text)
	for r.Frames.Watched() && cure.Pause(ctx, time.Second) == nil {
		ttls, err := r.Fleet.TTLs(ctx, []keyspace.Location{flag})
		left := time.Until(ends)
		if left > 0 && (err != nil || ttls[0].Exists) {
			r.ShowStatus("cure.shed.left", triage.Duration(left.Round(time.Second)), verdict)
			continue
		}
		gone := triage.M("cure.shed.expired", triage.Name(flag.Key))
		if left > time.Second {
			gone = triage.M("cure.shed.gone", triage.Name(flag.Key), triage.Duration(left.Round(time.Second)))
		}
		r.Announce(triage.Noted, gone)
		r.ShowStatus("cure.judged", triage.Sub(gone), verdict)
		return
	}
}
