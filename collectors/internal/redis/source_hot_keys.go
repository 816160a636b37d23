package redis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/source"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// hotWindow sees a few hundred commands at ordinary rates, and holds up the sample as long.
	hotWindow = 200 * time.Millisecond
	// hotReuse is how long one answer serves a wish that is repeated.
	hotReuse = 3 * time.Second
	// hotDuration ends the collection on the server if we cannot.
	hotDuration = 2 * time.Second
	// abandoned is the age at which another client's unread result may be replaced.
	abandoned = 10 * time.Minute
	// newKeyFreq is the frequency that every new key starts with.
	newKeyFreq = 5
	// hotKeysCommands is about the most that asking for hot keys sends.
	hotKeysCommands = 2 * scanCount
)

// HOTKEYS is newer than most servers, so it is not among the least grants.
var _ = register(row{
	Row: source.Row{Name: "OBJECT FREQ", Grants: "+object|freq"},
	start: func(n *node, g *source.Gate) steps {
		n.hot = hotKeys{freq: g}
		return steps{after: n.addHotKeys}
	},
})

type hotKeys struct {
	freq    *source.Gate
	session source.Permit
	at      time.Time
	list    []triage.HotKey
}

// hotSession is the reply to HOTKEYS GET.
type hotSession struct {
	exists, active bool
	began          time.Time
	keys           []triage.HotKey
}

func (n *node) addHotKeys(j job, rep *source.Report) {
	if j.Want.HotKeys && !j.place.twin && n.quota.spare() >= hotKeysCommands {
		rep.Detail.Hot = n.hotKeys(j)
	}
}

func (n *node) hotKeys(j job) []triage.HotKey {
	h := &n.hot
	if j.At.Sub(h.at) < hotReuse {
		return h.list
	}
	list, collected := n.collectHotKeys(j)
	if strings.HasSuffix(n.reading.policy, "-lfu") && h.freq.Allowed(j.At) && !j.place.replica {
		if !collected {
			list = n.hotCandidates(j)
		}
		n.readFrequencies(list)
		if !collected {
			list = triage.Hottest(slices.DeleteFunc(list, func(k triage.HotKey) bool { return k.Freq.V <= newKeyFreq }))
		}
	}
	if !j.place.replica {
		keys := make([]string, len(list))
		for i := range list {
			keys[i] = list[i].Key
		}
		for _, l := range n.lookUp(keys) {
			list[slices.Index(keys, l.Key)].Expires = l.Expires
		}
		n.sizeUp(list, keys)
	}
	h.at, h.list = j.At, list
	return list
}

// collectHotKeys runs a short HOTKEYS session, unless the server has another's.
func (n *node) collectHotKeys(j job) ([]triage.HotKey, bool) {
	l, h := n.link, &n.hot
	window := min(hotWindow, time.Until(j.Deadline)/2-2*n.rtt.Least())
	if !h.session.Allowed(j.At) || window <= 0 {
		return nil, false
	}
	l.Queue("HOTKEYS", "GET")
	l.Send()
	head := l.Result(0)
	err := head.Refusal()
	if theirs := parseHotSession(&l.Reader, head); theirs.active || theirs.exists && time.Since(theirs.began) < abandoned {
		return nil, false
	}
	began := time.Now()
	if err == nil {
		err = l.Call("HOTKEYS", "START", "METRICS", "1", "CPU", "COUNT", "16", "DURATION", "2")
	}
	if err != nil {
		if l.Err == nil && willRepeat(err) && !strings.Contains(err.Error(), "in progress") {
			h.session.Deny(triage.Gap{}, source.RetryForbidden)
		}
		return nil, false
	}
	time.Sleep(window)
	if time.Since(began) >= hotDuration { // ours has ended, and the one there now may not be ours
		return nil, false
	}
	l.Queue("HOTKEYS", "STOP")
	l.Queue("HOTKEYS", "GET")
	l.Queue("HOTKEYS", "RESET")
	l.Send()
	l.Value()
	ours := parseHotSession(&l.Reader, l.Result(0))
	l.Value()
	return ours.keys, ours.exists
}

// parseHotSession reads a list of names and values, which is wrapped in a list of one.
func parseHotSession(r *resp.Reader, head resp.Reply) (s hotSession) {
	fields := head.Items()
	if fields == 1 {
		fields = r.Next().Items()
	}
	s.exists = fields > 0
	var total float64
	for ; fields >= 2 && r.Err == nil; fields -= 2 {
		switch string(r.Scalar().Text) {
		case "tracking-active":
			s.active = r.Scalar().N != 0
		case "collection-start-time-unix-ms":
			s.began = time.UnixMilli(r.Scalar().N)
		case "all-commands-all-slots-us":
			total = float64(r.Scalar().N)
		case "by-cpu-time-us":
			items := r.Next().Items()
			for ; items >= 2 && len(s.keys) < triage.MaxHot && r.Err == nil; items -= 2 {
				key := string(r.Scalar().Text)
				s.keys = append(s.keys, triage.HotKey{Key: key, Share: triage.Of(float64(max(r.Scalar().N, 0)))})
			}
			r.Skip(items)
		default:
			r.Skip(1)
		}
	}
	r.Skip(fields)
	var listed float64
	for _, k := range s.keys {
		listed += k.Share.V
	}
	for i := range s.keys {
		s.keys[i].Share = s.keys[i].Share.Over(triage.Of(max(total, listed)))
	}
	return s
}

// hotCandidates are the keys worth asking OBJECT FREQ about: it cannot list the hot ones.
func (n *node) hotCandidates(j job) []triage.HotKey {
	keys := slices.Concat(n.survey.latestKeys, n.keys.BusyKeys())
	for _, k := range n.hot.list {
		keys = append(keys, k.Key)
	}
	for _, l := range j.lookups {
		keys = append(keys, l.Key)
	}
	slices.SortFunc(keys, cmp.Compare)
	var list []triage.HotKey
	for _, key := range slices.Compact(keys) {
		if j.place.holds(key) {
			list = append(list, triage.HotKey{Key: key})
		}
	}
	return list
}

func (n *node) readFrequencies(list []triage.HotKey) {
	// One is tried alone, so that a refusal is one line in the server's log and not hundreds.
	for _, part := range [][]triage.HotKey{list[:min(1, len(list))], list[min(1, len(list)):]} {
		if !n.hot.freq.Allowed(time.Now()) {
			return
		}
		for _, k := range part {
			n.link.Queue("OBJECT", "FREQ", k.Key)
		}
		n.link.Send()
		for i := range part {
			switch freq := n.link.Value(); {
			case freq.Kind == ':':
				part[i].Freq = triage.Of(float64(freq.N))
				n.countOwnLookup(true)
			case freq.Kind == '$':
				n.countOwnLookup(false)
			case willRepeat(freq.Refusal()):
				n.hot.freq.Deny(triage.Gap{}, source.RetryForbidden)
			}
		}
	}
}

// weighHotKeys turns each node's shares of its own work into shares of all the work.
func weighHotKeys(reports []source.Report) {
	var total float64
	for i := range reports {
		if r := &reports[i]; len(r.Detail.Hot) > 0 {
			total += r.Node.Metrics[triage.RedisOps].V
		}
	}
	if total <= 0 {
		return
	}
	for i := range reports {
		r := &reports[i]
		r.Detail.Hot = slices.Clone(r.Detail.Hot) // the node keeps its own
		for k := range r.Detail.Hot {
			r.Detail.Hot[k].Share.V *= r.Node.Metrics[triage.RedisOps].V / total
		}
	}
}
