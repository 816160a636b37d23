package proof

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// grace is how long after the old deadline a fault would have been named.
const grace = 4 * time.Second

// until gathers the polls between two times, waiting for them. It keeps the last maxPolls.
func (a Applied) until(ctx context.Context, from, to time.Time) ([]Poll, error) {
	a.Waiting(to)
	var polls []Poll
	for at := from; at.Before(to); {
		p, err := a.Frames.next(ctx, at)
		if err != nil {
			return nil, err
		}
		at, polls = p.at, append(polls[max(0, len(polls)+1-maxPolls):], p)
	}
	return polls, nil
}

// KeyOutlives is the proof of a hold: the key is still there after it would have expired, and nobody has had to rebuild it.
func (a Applied) KeyOutlives(key keyspace.Location, old, deadline time.Time) Judge {
	held := time.Now()
	// A deadline inside the value runs from the stampede's last write, and the next rebuild then takes its time too.
	wait := min(grace+2*a.Finding.Rebuild, deadline.Sub(old)/2)
	return func(ctx context.Context) (triage.Outcome, triage.Msg) {
		if !a.Frames.Watched() {
			return triage.CannotTell, triage.M("cure.proof.next-time", triage.Clock(old))
		}
		polls, err := a.until(ctx, old, old.Add(wait))
		if err != nil {
			return triage.CannotTell, triage.M("cure.proof.next-time", triage.Clock(old))
		}
		ttls, err := a.Fleet.TTLs(ctx, []keyspace.Location{key})
		if err != nil {
			return triage.CannotTell, triage.M("cure.proof.blind")
		}
		kept := ttls[0].Exists && ttls[0].Expires.Sub(deadline).Abs() <= keyspace.ClockSlack
		switch again := a.stampededAgain(polls, key.Key, old); {
		case again && kept:
			return triage.NoEffect, triage.M("cure.proof.again-kept", triage.Key(key.Key), triage.Sub(peakReads(polls)))
		case again:
			return triage.NoEffect, triage.M("cure.proof.again", triage.Key(key.Key), triage.Sub(peakReads(polls)))
		case !kept:
			return triage.NoEffect, triage.M("cure.proof.replaced", triage.Key(key.Key))
		}
		// A key that nobody reads would have expired unnoticed.
		if uses, err := a.Fleet.Usages(ctx, []keyspace.Location{key}); err == nil && !key.Node.LFU && time.Since(held) >= minWatch && readingOf(false, uses[0], uses[0], time.Since(held)) == unread {
			return triage.NoEffect, triage.M("cure.why.unread", triage.Key(key.Key))
		}
		return triage.Worked, triage.M("cure.proof.outlived", triage.Key(key.Key), triage.Clock(old), triage.Sub(peakReads(polls)))
	}
}

// stampededAgain reports whether the key, or the statement that rebuilds it, had a breakdown after the old deadline.
func (a Applied) stampededAgain(polls []Poll, key string, old time.Time) bool {
	same := func(f triage.Finding) bool {
		if len(f.Queries) > 0 && len(a.Finding.Queries) > 0 {
			was, is := a.Finding.Queries[0], f.Queries[0]
			if is.Example != "" && is.Example == was.Example || len(f.Keys) == 0 && is.Shape == was.Shape {
				return true
			}
		}
		return slices.ContainsFunc(f.Keys, func(k string) bool { return k == key || slices.Contains(a.Finding.Keys, k) })
	}
	return slices.ContainsFunc(polls, func(p Poll) bool {
		return slices.ContainsFunc(p.Verdict.Findings, func(f triage.Finding) bool { return f.Kind == triage.Breakdown && f.Until.After(old) && same(f) })
	})
}

// WavePasses is the proof of a jitter: the cohort's time comes, and no avalanche with it.
func (a Applied) WavePasses(from, to time.Time) Judge {
	return func(ctx context.Context) (triage.Outcome, triage.Msg) {
		if !a.Frames.Watched() {
			return triage.CannotTell, triage.M("cure.proof.next-time", triage.Clock(to))
		}
		polls, err := a.until(ctx, from, to.Add(grace))
		if err != nil {
			return triage.CannotTell, triage.M("cure.proof.next-time", triage.Clock(to))
		}
		end := last(polls).Verdict
		switch {
		case end.State == triage.Blind || end.Idle:
			return triage.CannotTell, triage.M("cure.proof.quiet")
		case slices.ContainsFunc(end.Findings, func(f triage.Finding) bool { return f.Kind == triage.Avalanche && f.Until.After(from) }):
			return triage.NoEffect, triage.M("cure.proof.avalanche", triage.Sub(peakReads(polls)))
		}
		return triage.Worked, triage.M("cure.proof.wave-passed", triage.Clock(to), triage.Sub(peakReads(polls)))
	}
}

func peakReads(polls []Poll) triage.Msg {
	var peak triage.Value
	for _, p := range polls {
		if v := p.totals[triage.DBReads]; v.OK && v.V >= peak.V {
			peak = v
		}
	}
	usual := last(polls).Verdict.Usual[triage.DBReads]
	if !peak.OK || !usual.OK {
		return triage.M("cure.proof.reads-unknown")
	}
	return triage.M("cure.proof.peak", triage.Rate(peak.V), triage.Rate(usual.V))
}
