package commandlog

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxRecords is shared among the nodes, each of which has leastRecords whatever their number.
	maxRecords   = 20_000
	leastRecords = 1000
	// meanName bounds the bytes of the names that are kept.
	meanName = 100

	fillWait = int64(triage.FillWait)
)

// record is what is remembered of one key, or of one field of a hash.
type record struct {
	// Each interval reads these of every record, so they lie together.
	seenAt    int64
	lateReads float64 // which fade
	readCount int
	written   bool
	demand

	recordName
	family string // empty until it is asked for
	state
	rebuild time.Duration
}

// state is whether a key exists.
type state struct {
	// checked is when the rest was last known to be so. While it is 0, the rest is only likely.
	checked int64
	absent  bool
	// goneAt is when the key expires or was deleted; 0 if that is not known, or if it has no TTL.
	goneAt int64
}

func (s state) gone(at int64) bool { return s.absent || s.goneAt != 0 && s.goneAt <= at }

type recordName struct {
	key   string
	field uint64
}

// keyTable is a bounded memory of keys.
type keyTable struct {
	records   map[recordName]*record
	all       []*record // the same, to walk: that is several times as quick as through the map
	bytes     int
	limit     int
	flushedAt int64
}

func newKeyTable() keyTable { return keyTable{records: map[recordName]*record{}, limit: leastRecords} }

func (t *keyTable) find(key []byte, field uint64) *record {
	return t.records[recordName{string(key), field}]
}

// add reports whether there was room.
func (t *keyTable) add(k *record) bool {
	if len(t.records) >= t.limit || t.bytes >= t.limit*meanName {
		return false
	}
	t.records[k.recordName] = k
	t.all = append(t.all, k)
	t.bytes += len(k.key)
	return true
}

// settle lets a record learn of a flush. That may have been of another database.
func (t *keyTable) settle(k *record) {
	if max(k.seenAt, k.checked) < t.flushedAt {
		k.state = state{goneAt: t.flushedAt}
	}
}

// age fades the reads and makes room for another interval. It reports whether it had to drop a record that may yet be paired.
func (t *keyTable) age(now int64, fade float64) (lost bool) {
	idle := func(k *record) bool { return now-k.seenAt > 2*fillWait }
	crowded := func() bool { return len(t.records) > t.limit*3/4 || t.bytes > t.limit*meanName*3/4 }
	t.drop(func(k *record) bool {
		k.lateReads *= fade
		return now-k.seenAt > int64(window) || idle(k) && k.lateReads < 1 && crowded()
	})
	if !crowded() {
		return false
	}
	slices.SortFunc(t.all, func(a, b *record) int { return cmp.Compare(a.lateReads, b.lateReads) })
	t.drop(func(k *record) bool {
		lost = lost || crowded() && !idle(k)
		return crowded()
	})
	return lost
}

// drop asks once about each record, in order.
func (t *keyTable) drop(needless func(*record) bool) {
	t.all = slices.DeleteFunc(t.all, func(k *record) bool {
		if !needless(k) {
			return false
		}
		delete(t.records, k.recordName)
		t.bytes -= len(k.key)
		return true
	})
}

// recordOf returns the key's record. One that finds no room serves for this command alone, as does that of a stranger that is deleted.
func (f *Feed) recordOf(c *command) *record {
	k := f.keys.find(c.key, 0)
	if k == nil {
		k = &record{recordName: recordName{key: string(c.key)}, seenAt: f.at}
		if c.action != deletes && !f.keys.add(k) {
			f.since = f.at
		}
	}
	f.keys.settle(k)
	k.seenAt = f.at
	return k
}

var clientSeed = maphash.MakeSeed()

func (f *Feed) clientID(c *command) uint64 {
	if string(c.client) == inScript {
		return maphash.String(clientSeed, f.caller)
	}
	return maphash.Bytes(clientSeed, c.client)
}

func (f *Feed) read(k *record, c *command, family *counts) {
	family[read]++
	k.lateReads++
	k.readCount++
	missed := k.checked != 0 && k.goneAt != 0 && f.since <= k.goneAt && k.goneAt <= f.at
	k.ask(f.at, f.clientID(c), missed)
	if c.expires != 0 {
		f.renew(k, c, family)
	}
	if c.field == 0 {
		return
	}
	field := f.keys.find(c.key, c.field)
	if field == nil {
		field = &record{recordName: recordName{k.key, c.field}}
		f.keys.add(field)
	}
	field.seenAt = f.at
	field.ask(f.at, f.clientID(c), missed)
}

func (f *Feed) store(k *record, c *command, family *counts) {
	d := &k.demand
	if field := f.keys.find(c.key, c.field); field != nil {
		d = &field.demand
	}
	family[stored]++
	if c.ifNew {
		family[claimed]++
	}
	gone := k.gone(f.at)
	first := gone || d.storedAt == 0 || d.readAt > d.storedAt
	rebuilt := f.joinBurst(d, k.key, c, gone)
	switch asked := f.at-d.readAt <= fillWait; {
	case asked && d.unanswered > 0:
		d.unanswered--
		family[filled]++
		if first && !gone && !rebuilt && d.storedAt != 0 {
			family[rewritten]++
		}
		// Once the key is back, the read before a write was a hit, and times nothing.
		missing := gone || d.storedAt == 0
		if began := d.missedBy(f.clientID(c), f.at, f.since); missing && began != 0 {
			k.rebuild = time.Duration(f.at - began)
		}
	case asked: // another part of the same fill
	case f.at-f.since >= fillWait:
		family[unasked]++
	default:
		family[unexplained]++
	}
	d.answer(f.at, f.heard)
	k.storedAt = f.at
	switch {
	case c.expires != 0:
		k.state = f.stateAfter(c)
	case gone:
		k.state = state{}
	}
}

// stateAfter is that of a key that exists, and is given a TTL or loses it.
func (f *Feed) stateAfter(c *command) (s state) {
	if !c.unsure {
		s.checked = f.at
	}
	if c.expires != never {
		s.goneAt = c.expires + f.offset
	}
	return s
}

func (f *Feed) renew(k *record, c *command, family *counts) {
	if k.readAt > k.storedAt && f.at-k.readAt <= fillWait {
		family[renewed]++
	}
	exists := k.checked != 0 && !k.gone(f.at)
	k.state = f.stateAfter(c)
	if !exists {
		k.checked = 0
	}
}

func (f *Feed) remove(k *record, c *command, family *counts) {
	if k.storedAt != 0 && f.at-k.storedAt <= fillWait && !k.gone(f.at) {
		family[released]++
	} else if c.step > 0 {
		f.removals.delete(f.at, f.clientOf(c), c.name, k.family)
	}
	k.state = state{checked: f.at, absent: true, goneAt: f.at}
	k.demand = demand{storedAt: k.storedAt, burst: k.burst}
}

// Unchecked lists the most read keys whose state has not been known since then.
func (f *Feed) Unchecked(since time.Time) (keys []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, k := range f.hot {
		expired := !k.absent && k.gone(f.now().UnixNano())
		if (expired || k.checked < since.UnixNano()) && len(k.key) < keyname.MaxKey {
			keys = append(keys, k.key)
		}
	}
	return keys
}

// Check takes the answers to lookups that were sent at that time.
func (f *Feed) Check(lookups []triage.Lookup, sent time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at := sent.UnixNano()
	for _, l := range lookups {
		switch k := f.keys.records[recordName{key: l.Key}]; {
		case k == nil, max(k.checked, k.storedAt) > at: // what was heard since is newer
		case !l.Exists && k.checked != 0 && k.gone(at):
			k.state = state{checked: at, absent: true, goneAt: k.goneAt}
		case l.Expires.IsZero():
			k.state = state{checked: at, absent: !l.Exists}
		default:
			k.state = state{checked: at, goneAt: l.Expires.UnixNano()}
		}
	}
}
