package audit

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// A launch brings more keys and more connections: these shares of the limit leave little room, and too little.
	tightMemory, fullMemory           = 0.8, 0.9
	tightConnections, fullConnections = 0.7, 0.9
	// minVolatile is the share of keys that a volatile-* policy needs, to have anything worth evicting.
	minVolatile = 0.1
	// shownHosts is how many client hosts a line names.
	shownHosts = 5
)

func (a *auditor) faults() []Line {
	if len(a.seen.faults) == 0 && (len(a.seen.up(triage.Redis)) == 0 || len(a.seen.up(triage.MySQL)) == 0) {
		return []Line{unknown("", triage.M("audit.faults.unknown"), triage.M("audit.faults.unknown.fix"))}
	}
	var lines []Line
	for _, f := range a.seen.faults {
		lines = append(lines, fail("", triage.M("audit.faults", triage.Sub(f.Title()), triage.Sub(f.Summary)), triage.M("audit.faults.fix")))
	}
	for _, n := range a.seen.frame.Sample.Nodes {
		if n.Status != triage.Up && n.Source != triage.Probe {
			lines = append(lines, warn(n.Addr, silent(n), triage.M("audit.silent.fix")))
		}
	}
	return orElse(lines, triage.M("audit.faults.none"))
}

// eachPrimary checks every Redis primary. Where all of several pass, one line stands for them.
func (a *auditor) eachPrimary(check func(triage.Node) Line) []Line {
	nodes := a.seen.up(triage.Redis)
	if len(nodes) == 0 {
		return without(triage.Redis)
	}
	var lines []Line
	passed := 0
	for _, n := range nodes {
		if !n.Replica {
			lines = append(lines, check(n))
			if lines[len(lines)-1].Status == Pass {
				passed++
			}
		}
	}
	switch {
	case len(lines) == 0:
		return []Line{unknown("", triage.M("audit.only-replicas"), triage.M("audit.only-replicas.fix"))}
	case passed > 1 && passed == len(lines):
		return []Line{pass("", triage.M("audit.all-primaries", triage.Count(passed), triage.Sub(lines[0].Text)))}
	}
	return lines
}

func evictionPolicy(n triage.Node) Line {
	addr, policy := triage.Name(n.Addr), triage.Name(n.Policy)
	fix := triage.M("audit.policy.fix")
	volatile := n.Metrics[triage.VolatileKeys].Over(n.Metrics[triage.Keys])
	switch {
	case n.Policy == "":
		return unknown(n.Addr, triage.M("audit.policy.unknown", addr), triage.M("audit.console"))
	case n.Policy == "noeviction":
		return warn(n.Addr, triage.M("audit.policy.noeviction", addr), fix)
	case strings.HasPrefix(n.Policy, "volatile-") && volatile.OK && volatile.V < minVolatile:
		return fail(n.Addr, triage.M("audit.policy.volatile", addr, policy, triage.Percent(volatile.V)), fix)
	case !strings.HasSuffix(n.Policy, "-lru") && !strings.HasSuffix(n.Policy, "-lfu"):
		return warn(n.Addr, triage.M("audit.policy.blind", addr, policy), fix)
	}
	return pass(n.Addr, triage.M("audit.policy.fine", addr, policy))
}

func (a *auditor) memory(n triage.Node) Line {
	used, limit := n.Metrics[triage.Memory], n.Metrics[triage.MaxMemory]
	addr, share := triage.Name(n.Addr), used.Over(limit).V
	usage := triage.M("audit.memory", addr, triage.Bytes(used.V), triage.Bytes(limit.V), triage.Percent(share))
	fix := triage.M("audit.memory.fix")
	switch evicted := a.seen.evicted[n.Addr]; {
	case evicted > 0 && limit.V == 0: // A managed service keeps its limit to itself.
		return warn(n.Addr, triage.M("audit.memory.evicting", triage.Sub(triage.M("audit.memory.unknown", addr)), triage.Rate(evicted)), fix)
	case !used.OK || !limit.OK:
		return unknown(n.Addr, triage.M("audit.memory.unknown", addr), triage.M("audit.console"))
	case limit.V == 0:
		return warn(n.Addr, triage.M("audit.memory.unlimited", addr, triage.Bytes(used.V)), triage.M("audit.memory.unlimited.fix"))
	case share >= fullMemory && n.Policy == "noeviction":
		return fail(n.Addr, triage.M("audit.memory.full", triage.Sub(usage)), fix)
	case evicted > 0:
		return warn(n.Addr, triage.M("audit.memory.evicting", triage.Sub(usage), triage.Rate(evicted)), fix)
	case share >= tightMemory:
		return warn(n.Addr, usage, fix)
	}
	return pass(n.Addr, usage)
}

func replica(n triage.Node) Line {
	addr, count := triage.Name(n.Addr), triage.Count(n.Replicas)
	switch {
	case n.Replicas == 0:
		return fail(n.Addr, triage.M("audit.replica.none", addr), triage.M("audit.replica.fix"))
	case n.Shard == "":
		return pass(n.Addr, triage.M("audit.replica.unmanaged", addr, count))
	}
	return pass(n.Addr, triage.M("audit.replica", addr, count))
}

func (a *auditor) connections() []Line {
	nodes := a.seen.up(triage.MySQL)
	if len(nodes) == 0 {
		return without(triage.MySQL)
	}
	var lines []Line
	for _, n := range nodes {
		lines = append(lines, connectionsOf(n))
	}
	if a.seen.processes == nil || a.seen.frame.Sample.Lacks(triage.EvidenceProcesslist) {
		return append(lines, a.seen.lacking(triage.EvidenceProcesslist))
	}
	if hosts := a.seen.processes.Hosts; len(hosts) > 0 {
		lines = append(lines, pools(hosts, a.seen.frame.Sample.Totals()))
	}
	return lines
}

func connectionsOf(n triage.Node) Line {
	connected, limit := n.Metrics[triage.Connected], n.Metrics[triage.MaxConnected]
	share, addr := connected.Over(limit), triage.Name(n.Addr)
	text := triage.M("audit.connections", addr, triage.Count(connected.V), triage.Count(limit.V), triage.Percent(share.V))
	switch {
	case !share.OK:
		return unknown(n.Addr, triage.M("audit.connections.unknown", addr), triage.M("audit.console"))
	case share.V >= tightConnections:
		return failIf(share.V >= fullConnections, n.Addr, text, triage.M("audit.connections.fix"))
	}
	return pass(n.Addr, text)
}

// pools asks whether a rolling deploy fits: it starts one more instance, with a pool like the largest, before it stops one.
func pools(hosts []triage.Host, totals triage.Metrics) Line {
	shown := triage.Arg{Kind: triage.ArgList}
	for _, h := range hosts[:min(len(hosts), shownHosts)] {
		shown.List = append(shown.List, triage.Sub(triage.M("audit.host", triage.Name(h.Name), triage.Count(h.Count))))
	}
	need, limit := totals[triage.Connected].V+float64(hosts[0].Count), totals[triage.MaxConnected]
	if limit.OK && need > limit.V {
		return warn("", triage.M("audit.hosts.tight", shown, triage.Count(need), triage.Count(limit.V)), triage.M("audit.connections.fix"))
	}
	return pass("", triage.M("audit.hosts", shown))
}

// evidence lists what the accounts cannot see. The probe needs a flag and no grant.
func (a *auditor) evidence() []Line {
	var lines []Line
	for _, g := range a.seen.frame.Sample.Missing {
		if g.Evidence == triage.EvidenceProbe || g.Partial && g.Remedy.Empty() {
			continue
		}
		fix := g.Remedy
		if fix.Empty() {
			fix = triage.M("audit.evidence.no-remedy")
		}
		lines = append(lines, warn(string(g.Evidence), triage.M("audit.evidence", triage.Sub(triage.Term(g.Evidence)), triage.Sub(g.Why)), fix))
	}
	if len(lines) == 0 && (len(a.seen.up(triage.Redis)) == 0 || len(a.seen.up(triage.MySQL)) == 0) {
		return []Line{unknown("", triage.M("audit.faults.unknown"), triage.M("audit.faults.unknown.fix"))}
	}
	return orElse(lines, triage.M("audit.evidence.none"))
}
