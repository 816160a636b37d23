// Package proof judges a cure from the frames around it: worked, no effect, ended by itself, or cannot tell.
package proof

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// MaxWitnesses bounds the witnesses: the written keys that are checked for reads by the application.
	MaxWitnesses = 8
	// minWatch is when a key that nobody reads can be told from one read every second, by a clock of whole seconds.
	minWatch = 4 * time.Second
	// promptFall is how soon the load must fall for a cure that works at once to be the reason.
	promptFall = 4 * time.Second
	// maxWait is how long a load that does not fall is watched.
	maxWait = 8 * time.Second
	// longCure is time enough for a cache to refill by itself.
	longCure = 30 * time.Second
	// steadyPolls frames in a row make a fall.
	steadyPolls = 3
)

// Judge waits until a cure can be judged, and judges it.
type Judge func(context.Context) (triage.Outcome, triage.Msg)

// Settled is the proof of a cure that needs no measuring.
func Settled(outcome triage.Outcome, id triage.Phrase, args ...triage.Arg) Judge {
	return func(context.Context) (triage.Outcome, triage.Msg) { return outcome, triage.M(id, args...) }
}

// Applied is a cure that has made its writes. Its methods return the ways to judge it.
type Applied struct {
	Action      triage.Action
	Finding     triage.Finding // the zero one if none was named
	WasOpen     bool           // the finding held when the plan was made
	Landed      int            // writes that changed something
	Asked       bool           // the writes were the application's, whose pages the cure asked for
	Unaccounted bool           // its own load could not be taken out of the frames
	Before      []Poll         // the frames just before the first of them
	Frames      *Frames
	Fleet       *keyspace.Fleet
	Waiting     func(until time.Time) // told when a verdict must wait for a deadline
}

// readState is what is known of the application's reads of what a cure wrote, in order of strength.
type readState int

const (
	unread     readState = iota
	readBefore           // since the cure, but not in the last seconds
	readUnknown
	readLately
)

// trial is the evidence for judging a cure that should lower the load at once.
type trial struct {
	action        triage.Action
	finding       triage.Finding // the zero one if none was named
	aimed         bool           // it wrote what this fault lacks
	asked         bool
	unaccounted   bool
	landed        int
	began, ended  time.Time // its writes
	before, after []Poll
	witness       string // a key that it wrote
	reading       readState
}

// LoadFalls is the proof of a cure that should lower MySQL's load now. It is called after the cure's last touch of the witnesses.
func (a Applied) LoadFalls(ctx context.Context, witnesses []keyspace.Location, aimed bool) Judge {
	if a.Landed == 0 {
		if a.WasOpen {
			return Settled(triage.EndedByItself, "cure.proof.nothing-to-do")
		}
		return Settled(triage.NoEffect, "cure.proof.nothing-to-do")
	}
	if len(a.Before) == 0 {
		return Settled(triage.CannotTell, "cure.proof.unwatched")
	}
	t := trial{
		action: a.Action, aimed: aimed, asked: a.Asked, unaccounted: a.Unaccounted, landed: a.Landed,
		began: last(a.Before).at, ended: time.Now(), before: a.Before, witness: cmp.Or(witnesses...).Key,
	}
	t.finding, _ = last(a.Before).Finding(a.Finding.ID)
	if t.finding.ID == "" && a.WasOpen {
		return Settled(triage.EndedByItself, "cure.proof.over-first")
	}
	if len(t.signals()) == 0 {
		return Settled(triage.CannotTell, "cure.proof.no-load")
	}
	baseline, _ := a.Fleet.Usages(ctx, witnesses) // Without it, reads stay unknown.
	return func(ctx context.Context) (triage.Outcome, triage.Msg) {
		for at := t.began; ; {
			p, err := a.Frames.next(ctx, at)
			if err != nil {
				return triage.CannotTell, triage.M("cure.proof.interrupted")
			}
			at, t.after = p.at, append(t.after, p)
			if t.decidable() {
				t.reading = a.readings(ctx, witnesses, baseline, time.Since(t.ended))
				return t.judge()
			}
		}
	}
}

func (a Applied) readings(ctx context.Context, witnesses []keyspace.Location, baseline []keyspace.Usage, since time.Duration) readState {
	now, err := a.Fleet.Usages(ctx, witnesses)
	if err != nil || len(baseline) == 0 {
		return readUnknown
	}
	best := unread
	for i, u := range now {
		best = max(best, readingOf(witnesses[i].Node.LFU, baseline[i], u, since))
	}
	return best
}

func readingOf(lfu bool, before, now keyspace.Usage, since time.Duration) readState {
	const fresh = 5 // an LFU counter that the next read is sure to raise
	switch {
	case !before.Exists || !now.Exists:
		return readUnknown
	case lfu && now.Count > before.Count:
		return readLately
	case lfu && before.Count > fresh:
		return readUnknown
	case lfu || float64(now.Count) >= since.Seconds()-1.2:
		return unread
	case now.Count <= 2:
		return readLately
	}
	return readBefore
}

// signal is a metric that the fault has raised, and the level below which half of that is gone.
type signal struct {
	metric         triage.Metric
	before, relief float64
}

func (t trial) signals() []signal {
	var signals []signal
	usual := last(t.before).Verdict.Usual
	if reads := mean(t.before, triage.DBReads); reads.OK && t.action != triage.Kill {
		excess := reads.V - usual[triage.DBReads].Or(0.4*reads.V)
		// Of two faults at once, a cure answers for one.
		if t.finding.ExtraReads > 0 && len(last(t.before).Verdict.Findings) > 1 {
			excess = min(excess, t.finding.ExtraReads)
		}
		if excess >= max(10, reads.V/5) { // less is lost in the noise
			signals = append(signals, signal{triage.DBReads, reads.V, reads.V - excess/2})
		}
	}
	if running := mean(t.before, triage.Running); running.OK && t.action != triage.Bloom && t.action != triage.Null {
		if excess := running.V - usual[triage.Running].Or(0); excess >= 3 {
			signals = append(signals, signal{triage.Running, running.V, running.V - excess/2})
		}
	}
	return signals
}

// fall returns the signal that has been down longest, and the polls since it fell.
func (t trial) fall() (signal, []Poll) {
	var down []Poll
	signals := t.signals()
	fallen := signals[0]
	for _, s := range signals {
		i := len(t.after)
		for i > 0 && t.after[i-1].totals[s.metric].OK && t.after[i-1].totals[s.metric].V <= s.relief {
			i--
		}
		if len(t.after)-i > len(down) {
			fallen, down = s, t.after[i:]
		}
	}
	return fallen, down
}

// decidable reports whether the load has stayed down, or has had its time to fall.
func (t trial) decidable() bool {
	_, down := t.fall()
	since := last(t.after).at.Sub(t.ended)
	if len(down) >= steadyPolls {
		return since >= minWatch
	}
	return since >= maxWait && len(t.after) >= steadyPolls && (len(down) == 0 || since >= 3*maxWait)
}

// judge gives credit only for a fall that the cure explains better than the fault's own end.
func (t trial) judge() (triage.Outcome, triage.Msg) {
	s, down := t.fall()
	recent := t.after[max(0, len(t.after)-steadyPolls):]
	now := mean(recent, s.metric)
	if !now.OK {
		return triage.CannotTell, triage.M("cure.proof.blind")
	}
	change := triage.Sub(changed(s.metric, s.before, now.V))
	if len(down) < steadyPolls {
		if t.reading == unread {
			return triage.NoEffect, triage.M("cure.proof.unread", triage.Key(t.witness), change)
		}
		return triage.NoEffect, triage.M("cure.proof.no-fall", change)
	}
	for _, m := range []triage.Metric{triage.ProbeErrors, triage.ProbeNotFound} {
		if was, is := mean(t.before, m), last(t.after).totals[m]; is.Minus(was).Or(0) > 0.03 && t.stillRises(m) {
			return triage.CannotTell, triage.M("cure.proof.probe", change, triage.Percent(was.V), triage.Percent(is.V))
		}
	}
	if outcome, why := t.otherCause(down, recent); outcome != "" {
		return outcome, triage.M("cure.proof.but", change, triage.Sub(why))
	}
	return triage.Worked, triage.M("cure.proof.worked", change, triage.Duration(max(down[0].at.Sub(t.began).Round(time.Second), time.Second)))
}

// stillRises tells requests that fail now from those that the fault had already doomed: the probe's shares cover a minute.
func (t trial) stillRises(m triage.Metric) bool {
	polls := slices.Concat(t.before, t.after)
	polls = polls[max(0, len(polls)-steadyPolls-1):]
	for i, p := range polls[1:] {
		if share := p.totals[m].V; share <= polls[i].totals[m].V && share < 0.9 {
			return false
		}
	}
	return true
}

func changed(m triage.Metric, from, to float64) triage.Msg {
	if m == triage.Running {
		return triage.M("cure.proof.running", triage.Count(int(from+0.5)), triage.Count(int(to+0.5)))
	}
	return triage.M("cure.proof.reads", triage.Count(int(from+0.5)), triage.Rate(to))
}
