package score

import (
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// judgeWords marks the facts that a finding must give. They are looked for among the arguments of its sentences, so that any wording will do.
func (f Fault) judgeWords(o *Outcome, seen []sighting) {
	var args []triage.Arg
	for _, s := range seen {
		args = appendArgs(args, triage.List(triage.Key, s.Keys), triage.Sub(s.Summary))
		for _, m := range s.Evidence {
			args = appendArgs(args, m.Args...)
		}
	}
	gives := func(holds func(triage.Arg) bool) bool { return slices.ContainsFunc(args, holds) }
	unlisted := func(key Bytes) bool {
		return !gives(func(a triage.Arg) bool { return a.Kind == triage.ArgKey && a.S == string(key) })
	}
	host, _, _ := net.SplitHostPort(f.Client)
	o.Stampedes = mark(len(f.Stampedes) > 0, !slices.ContainsFunc(f.Stampedes, unlisted))
	o.Error = mark(f.Error != "", gives(func(a triage.Arg) bool { return strings.HasPrefix(a.S+" ", f.Error+" ") }))
	o.Client = mark(f.Client != "", gives(func(a triage.Arg) bool { return a.S != "" && (a.S == f.Client || a.S == host) }))
	o.Lifetime = mark(f.Lifetime > 0, gives(func(a triage.Arg) bool {
		return a.Kind == triage.ArgDuration && withinTwofold(a.N, float64(f.Lifetime))
	}))
}

// appendArgs adds the arguments, and those within them.
func appendArgs(all []triage.Arg, args ...triage.Arg) []triage.Arg {
	for _, a := range args {
		all = appendArgs(append(all, a), a.List...)
	}
	return all
}

func withinTwofold(got, want float64) bool { return want/2 <= got && got <= 2*want }

// saidNoCalm reports whether every verdict, from the time allowed until the fault's end, gave a reason for not being healthy.
func (f Fault) saidNoCalm(frames []triage.Frame, launch time.Time) bool {
	from, until := launch.Add(f.Allowed.duration()), triage.Earliest(f.Remedy, f.Recovery)
	due := except(frames, func(frame triage.Frame) bool {
		return frame.Sample.At.Before(from) || !until.IsZero() && frame.Sample.At.After(until)
	})
	return len(due) > 0 && !slices.ContainsFunc(due, func(frame triage.Frame) bool {
		return frame.Verdict.State == triage.Healthy || frame.Verdict.Why.Empty()
	})
}

// levelMark judges the usual reads in the calm before the disturbance.
func (t Truth) levelMark(frames []triage.Frame) Mark {
	return mark(t.CalmReads > 0, !slices.ContainsFunc(frames, func(f triage.Frame) bool {
		usual := f.Verdict.Usual[triage.DBReads]
		return f.Sample.At.Before(t.Played) && f.Verdict.State != triage.Learning && usual.OK && !withinTwofold(usual.V, t.CalmReads)
	}))
}

// replicaMark judges whether a sample shows the replica, and has a gap that says that the database's counters are only a part of the whole.
func (t Truth) replicaMark(frames []triage.Frame) Mark {
	return mark(t.UnwatchedReplica, slices.ContainsFunc(frames, func(f triage.Frame) bool {
		partial := slices.ContainsFunc(f.Sample.Missing, func(g triage.Gap) bool { return g.Evidence == triage.EvidenceMySQL && g.Partial })
		return partial && f.Sample.BinlogReaders().Unwatched() > 0
	}))
}
