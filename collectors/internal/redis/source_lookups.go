package redis

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxLookupDatabases bounds the search for a key, whose events do not say which database it is in.
const maxLookupDatabases = 4

// The survey needs the same commands, and tells of their refusal.
var _ = register(row{
	Row:   source.Row{Name: "PTTL", Grants: "+pttl +type +select ~*"},
	start: startLookups,
})

type lookupPermits struct {
	ttl             *source.Gate
	kind, selecting source.Permit
}

func startLookups(n *node, g *source.Gate) steps {
	n.lookup = lookupPermits{ttl: g}
	var plan lookupPlan
	return steps{
		send: func(j job) bool {
			if j.place.replica {
				return false
			}
			elsewhere := func(l triage.Lookup) bool { return !j.place.holds(l.Key) }
			plan = n.queueLookups(slices.DeleteFunc(slices.Clone(j.lookups), elsewhere))
			return true
		},
		read: func(rep *source.Report) {
			rep.Detail.Lookups = n.readLookups(plan)
			rep.Blind = len(rep.Detail.Lookups) < plan.asked
		},
	}
}

// lookupPlan is what queueLookups sent, for readLookups to read.
type lookupPlan struct {
	asked     int
	keys      []triage.Lookup // those that could be asked about
	databases []int           // the first is the connection's own
	types     bool
}

func (p lookupPlan) commandsPerKey() int {
	if p.types {
		return 2
	}
	return 1
}

// databases lists those that have keys, the connection's own and then the largest.
func (n *node) databases(limit int) []database {
	home, mayLeave := n.target.DB(), n.lookup.selecting.Allowed(time.Now())
	list := slices.DeleteFunc(slices.Clone(n.reading.databases), func(db database) bool { return db.index != home && !mayLeave })
	size := func(db database) uint64 {
		if db.index == home {
			return ^uint64(0)
		}
		return db.keys
	}
	slices.SortStableFunc(list, func(a, b database) int { return cmp.Compare(size(b), size(a)) })
	return list[:min(len(list), limit)]
}

func (n *node) queueLookups(keys []triage.Lookup) lookupPlan {
	plan := lookupPlan{asked: len(keys)}
	if len(keys) == 0 || !n.lookup.ttl.Allowed(time.Now()) {
		return plan
	}
	plan.databases, plan.types = []int{n.target.DB()}, n.lookup.kind.Allowed(time.Now())
	for _, db := range n.databases(maxLookupDatabases) {
		if db.index != n.target.DB() {
			plan.databases = append(plan.databases, db.index)
		}
	}
	n.updateQuota()
	plan.keys = keys[:min(len(keys), n.quota.spare()/(2*len(plan.databases)))]
	for _, db := range plan.databases {
		n.queueEnter(db)
		for _, k := range plan.keys {
			n.keys.ExpectOwn(k.Key, plan.commandsPerKey())
			n.link.Queue("PTTL", k.Key)
			if plan.types {
				n.link.Queue("TYPE", k.Key)
			}
		}
		n.queueLeave(db)
	}
	return plan
}

// readLookups leaves out the keys that the server would not tell of.
func (n *node) readLookups(plan lookupPlan) (answers []triage.Lookup) {
	told := make([]bool, len(plan.keys))
	for _, db := range plan.databases {
		entered := n.readSelect(db)
		for i := range plan.keys {
			expires, exists, ok := n.readExpiry(time.Now())
			var kind string
			if plan.types {
				kind = n.readType()
			}
			if exists || !ok {
				n.keys.ExpectOwn(plan.keys[i].Key, -plan.commandsPerKey())
			}
			if k := &plan.keys[i]; entered && ok && !k.Exists {
				told[i] = true
				if exists {
					k.Exists = true
					k.Type = kind
					k.Expires = expires
				}
			}
		}
		n.readSelect(db)
	}
	for i, k := range plan.keys {
		if told[i] {
			answers = append(answers, k)
		}
	}
	return answers
}

func (n *node) queueEnter(db int) {
	if db != n.target.DB() {
		n.link.Queue("SELECT", strconv.Itoa(db))
	}
}

func (n *node) queueLeave(db int) {
	if db != n.target.DB() {
		n.link.Queue("SELECT", strconv.Itoa(n.target.DB()))
	}
}

// readSelect reads the reply to queueEnter or queueLeave.
func (n *node) readSelect(db int) bool {
	if db == n.target.DB() {
		return true
	}
	err := n.link.Value().Refusal()
	if willRepeat(err) {
		n.lookup.selecting.Deny(n.refused(triage.EvidenceSurvey, "SELECT", "+select", err), source.RetryForbidden)
	}
	return err == nil
}

// readExpiry reads the reply to PTTL.
func (n *node) readExpiry(now time.Time) (expires time.Time, exists, ok bool) {
	ttl := n.link.Value()
	if ttl.Kind != ':' {
		n.noteRefusal(&n.lookup.ttl.Permit, ttl, "PTTL")
		return expires, false, false
	}
	n.lookup.ttl.Grant()
	n.own.ttls++
	exists = ttl.N != -2
	n.countOwnLookup(exists)
	if ttl.N >= 0 {
		const century = 100 * 365 * 24 * 3600 * 1000 // a longer time would overflow
		expires = now.Round(0).Add(time.Duration(min(ttl.N, century))*time.Millisecond - n.rtt.Least()/2)
	}
	return expires, exists, true
}

// readType reads the reply to TYPE, which is empty for an absent key.
func (n *node) readType() string {
	kind := n.link.Value()
	if kind.Kind != '+' {
		n.noteRefusal(&n.lookup.kind, kind, "TYPE")
		return ""
	}
	exists := string(kind.Text) != "none"
	n.countOwnLookup(exists)
	if !exists {
		return ""
	}
	return string(kind.Text[:min(len(kind.Text), 32)])
}

// noteRefusal rests a command that was refused. A key outside the user's
// patterns counts too, since each one is an entry in the server's ACL LOG.
func (n *node) noteRefusal(p *source.Permit, r resp.Reply, command string) {
	if err := r.Refusal(); conn.Classify(err) == conn.Forbidden || conn.Classify(err) == conn.Unsupported {
		p.Deny(n.refused(triage.EvidenceSurvey, command, surveyRules, err), source.RetryForbidden)
	}
}

// countOwnLookup counts our own hit or miss.
func (n *node) countOwnLookup(found bool) {
	switch {
	case !found:
		n.own.misses++
	case !n.reading.onDisk():
		n.own.hits++
	}
}

// lookUp is a round trip of its own.
func (n *node) lookUp(keys []string) []triage.Lookup {
	if n.link == nil || len(keys) == 0 {
		return nil
	}
	asked := make([]triage.Lookup, len(keys))
	for i, key := range keys {
		asked[i].Key = key
	}
	plan := n.queueLookups(asked)
	n.link.Send()
	return n.readLookups(plan)
}

// takeLookups replaces the nodes' answers with one for each key. A key is absent only if every node that might hold it says so.
func takeLookups(asked []triage.Lookup, reports []source.Report) (answers []triage.Lookup) {
	for _, ask := range asked {
		var best *triage.Lookup
		doubt := false
		for i := range reports {
			r := &reports[i]
			doubt = doubt || r.Blind
			at := slices.IndexFunc(r.Detail.Lookups, func(l triage.Lookup) bool { return l.Key == ask.Key })
			if at >= 0 && (best == nil || !best.Exists) {
				best = &r.Detail.Lookups[at]
			}
		}
		if best != nil && (best.Exists || !doubt) {
			answers = append(answers, *best)
		}
	}
	for i := range reports {
		reports[i].Detail.Lookups = nil
	}
	return answers
}
