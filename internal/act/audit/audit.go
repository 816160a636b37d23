// Package audit runs the launch checklist against live servers, as far as they can show it. It never writes.
package audit

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// DefaultWatch is how long the detector may need to find a coming wave.
	DefaultWatch = 10 * time.Second
	// callTimeout bounds one call to a server.
	callTimeout = 5 * time.Second
)

// Status is the outcome of a line.
type Status string

// The outcomes.
const (
	Pass         Status = "pass"
	Warn         Status = "warn"
	Fail         Status = "fail"
	NotCheckable Status = "not-checkable"
	Waived       Status = "waived" // a failure or a warning that the user accepts
)

// Word is the outcome as a report prints it.
func (s Status) Word() triage.Msg { return triage.M("audit." + triage.Phrase(s)) }

// Check names an item of the checklist, as the JSON spells it.
type Check string

// The checks, in the order of a report.
const (
	Faults       Check = "faults"
	TTLSpread    Check = "ttl-spread"
	Waves        Check = "expiry-waves"
	HotKeys      Check = "hot-keys"
	BigKeys      Check = "big-keys"
	NoTTL        Check = "no-ttl"
	Locks        Check = "locks"
	NullMarkers  Check = "null-markers"
	Filter       Check = "filter"
	Eviction     Check = "eviction-policy"
	Memory       Check = "memory"
	Replica      Check = "replica"
	WithoutCache Check = "without-cache"
	Connections  Check = "connections"
	Evidence     Check = "evidence"
	CureGrants   Check = "cure-grants"
	Clients      Check = "clients"
)

var checks = []Check{
	Faults, TTLSpread, Waves, HotKeys, BigKeys, NoTTL, Locks, NullMarkers, Filter, Eviction, Memory, Replica,
	WithoutCache, Connections, Evidence, CureGrants, Clients,
}

// Title is the check's heading.
func (c Check) Title() triage.Msg { return triage.M("audit.title." + triage.Phrase(c)) }

// Line is one check of one thing.
type Line struct {
	Check   Check
	Subject string // a family or a server's address; empty if the line is about them all
	Status  Status
	Text    triage.Msg
	Fix     triage.Msg // empty only on a pass
}

// Report is the whole checklist.
type Report struct {
	Lines []Line
	// Unseen is why a server that was named gave nothing to judge; empty if each did.
	Unseen triage.Msg
	// Families are those learned while watching, by which the lines' keys are redacted.
	Families keyname.Set
	// Uncached has the figures of the WithoutCache line; nil if it has none.
	Uncached *Uncached
	// Advice is what is worth fixing. It changes no status.
	Advice *triage.Advice
}

// Count returns how many lines have this outcome.
func (r Report) Count(s Status) (n int) {
	for _, l := range r.Lines {
		if l.Status == s {
			n++
		}
	}
	return n
}

// checksOf names the checks that a topic of advice overlaps. They judge at once and more strictly, as befits a launch.
var checksOf = map[triage.Topic][]Check{
	triage.BigKeys:   {BigKeys},
	triage.AlikeTTLs: {TTLSpread, Waves},
}

// Says reports whether a line already fails, warns of or waives what an item of advice is about.
func (r Report) Says(item triage.Item) bool {
	families := slices.Clone(item.Families)
	for _, key := range item.Keys {
		family, _ := r.Families.Of(key)
		families = append(families, family)
	}
	return slices.ContainsFunc(r.Lines, func(l Line) bool {
		found := l.Status != Pass && l.Status != NotCheckable
		return found && slices.Contains(checksOf[item.Topic], l.Check) && slices.Contains(families, l.Subject)
	})
}

// Status sums the report up. What cannot be checked lowers it only if a whole server is out of sight.
func (r Report) Status() Status {
	switch {
	case !r.Unseen.Empty():
		return NotCheckable
	case r.Count(Fail) > 0:
		return Fail
	case r.Count(Warn) > 0:
		return Warn
	}
	return Pass
}

// Env is what an audit runs in.
type Env struct {
	Config  *config.Config
	Targets config.Targets
	Frames  <-chan *triage.Frame // of the running monitor, which should be asked for hot keys
	Watch   time.Duration
	Waivers []Waiver
	Earlier Earlier
}

// Run watches the servers for a while, then checks them. It fails only if ctx ends.
func Run(ctx context.Context, env Env) (Report, error) {
	servers := newServers(env.Targets)
	defer servers.close()
	seen, err := watch(ctx, env, servers)
	if err != nil {
		return Report{}, err
	}
	seen.advice = env.Earlier.better(seen.advice)
	a := &auditor{cfg: env.Config, seen: seen, servers: servers}
	uncached := seen.uncached(env.Earlier.Peak)
	lines := slices.Concat(
		of(Faults, a.faults()),
		of(TTLSpread, a.ttlSpread()),
		of(Waves, a.waves()),
		of(HotKeys, a.hotKeys()),
		of(BigKeys, a.bigKeys()),
		of(NoTTL, a.noTTL(ctx)),
		of(Locks, a.locks(ctx)),
		of(NullMarkers, a.nullMarkers(ctx)),
		of(Filter, a.filters(ctx)),
		of(Eviction, a.eachPrimary(evictionPolicy)),
		of(Memory, a.eachPrimary(a.memory)),
		of(Replica, a.eachPrimary(replica)),
		of(WithoutCache, a.withoutCache(uncached)),
		of(Connections, a.connections()),
		of(Evidence, a.evidence()),
		of(CureGrants, a.cureGrants(ctx)),
		of(Clients, []Line{unknown("", triage.M("audit.clients"), triage.M("audit.clients.fix"))}),
	)
	return Report{Families: seen.families, Uncached: uncached, Advice: seen.advice, Unseen: seen.unseen(env.Targets), Lines: waive(lines, env.Waivers)}, ctx.Err()
}

type auditor struct {
	cfg     *config.Config
	seen    *seen
	servers *servers
}

func of(check Check, lines []Line) []Line {
	for i := range lines {
		lines[i].Check = check
	}
	return lines
}

func pass(subject string, text triage.Msg) Line {
	return Line{Subject: subject, Status: Pass, Text: text}
}

func warn(subject string, text, fix triage.Msg) Line {
	return Line{Subject: subject, Status: Warn, Text: text, Fix: fix}
}

func fail(subject string, text, fix triage.Msg) Line {
	return Line{Subject: subject, Status: Fail, Text: text, Fix: fix}
}

func unknown(subject string, text, fix triage.Msg) Line {
	return Line{Subject: subject, Status: NotCheckable, Text: text, Fix: fix}
}

// failIf is for what is certainly wrong with cached rows, but may be as it should for a lock, a login or a counter.
func failIf(certain bool, subject string, text, fix triage.Msg) Line {
	if certain {
		return fail(subject, text, fix)
	}
	return warn(subject, text, fix)
}

// orElse returns the lines, or one that says all is well.
func orElse(lines []Line, text triage.Msg) []Line {
	if len(lines) == 0 {
		return []Line{pass("", text)}
	}
	return lines
}
