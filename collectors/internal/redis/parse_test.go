package redis

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/collectors/internal/stream"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func parsed(text string) *reading {
	var r reading
	r.parse([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	return &r
}

// Each server was sent SET a 1, SET b 1 EX 1000, GET a three times, GET none twice, INCR n and DEL n.
func TestInfoAsCaptured(t *testing.T) {
	for file, product := range map[string]string{"redis-7.0.15": "Redis 7.0.15", "redis-8.8.0": "Redis 8.8.0", "kvrocks-2.14.0": "Kvrocks 2.14.0"} {
		var r reading
		r.parse(must(os.ReadFile(filepath.Join("testdata", file+".info"))))
		if r.product() != product || r.identity() == "" || r.replica || !r.hasStats() {
			t.Errorf("%s: read as %q, identity %q, replica %t", file, r.product(), r.identity(), r.replica)
		}
		if r.numbers[infoFills].N != 2 || r.numbers[infoDeletes].N != 1 || r.numbers[infoIncrements].N != 1 {
			t.Errorf("%s: commands counted as %v", file, r.numbers)
		}
		m := r.gauges()
		if r.onDisk() {
			if m[triage.Keys].OK || r.numbers[infoExpired].OK {
				t.Errorf("%s: keys %v and expired %v are not measured there", file, m[triage.Keys], r.numbers[infoExpired])
			}
		} else if m[triage.Keys].V != 2 || m[triage.VolatileKeys].V != 1 || r.numbers[infoHits].N != 3 || r.numbers[infoMisses].N != 2 {
			t.Errorf("%s: keys %v, with a TTL %v, numbers %v", file, m[triage.Keys], m[triage.VolatileKeys], r.numbers)
		}
	}
}

func TestInfoOfOtherProducts(t *testing.T) {
	for _, c := range []struct {
		info, product  string
		keys, volatile float64
	}{
		{"redis_version:7.4.0\ndragonfly_version:df-v1.2\n# Keyspace\ndb0:keys=9,expires=2,hits=5,misses=1,hit_ratio=83.33,avg_ttl=-1\n", "Dragonfly df-v1.2", 9, 2},
		{"redis_version:7.2.4\nvalkey_version:8.1.1\n# Keyspace\ndb0:keys_with_volatile_items=7,expires=1,keys=4\n", "Valkey 8.1.1", 4, 1},
		{"redis_version:5.0.7.12.1\n# Keyspace\n# a remark\ndb0:keys=1,expires=0,subexpiry=0\ndb3:keys=2,expires=2\n", "Redis 5.0.7.12.1", 3, 2},
		{"availability_zone:\nexecutable:-\nos:Some Cloud\ncmdstat_host::calls=1,usec=45\ndbfilename:x\ndb:keys=3\n# Keyspace\n", "Redis", 0, 0},
	} {
		r := parsed("keyspace_hits:1\n" + c.info)
		keys, volatile := r.keys()
		if r.product() != c.product || keys != triage.Of(c.keys) || volatile != triage.Of(c.volatile) || r.numbers[infoHits].N != 1 {
			t.Errorf("%q: read as %q with %v keys, %v volatile", c.info, r.product(), keys, volatile)
		}
	}
}

func TestGarnetsHitsAndUpstashsEmptySection(t *testing.T) {
	before := parsed("garnet_version:1.0.65\ntotal_found:10\ntotal_notfound:5\n# Commandstats\n")
	after := parsed("garnet_version:1.0.65\ntotal_found:40\ntotal_notfound:15\n# Commandstats\n")
	after.at = before.at.Add(time.Second)
	var node triage.Node
	after.rates(before, &node)
	if m := node.Metrics; !after.hasStats() || m[triage.HitRate] != triage.Of(0.75) || m[triage.Fills].OK || m[triage.Flushes].OK {
		t.Errorf("hit rate %v, fills %v, flushes %v", m[triage.HitRate], m[triage.Fills], m[triage.Flushes])
	}
}

func TestExpiredHashFieldsUnderEitherName(t *testing.T) {
	for _, field := range []string{"expired_subkeys", "expired_fields"} {
		before, after := parsed(field+":10\n"), parsed(field+":40\n")
		after.at = before.at.Add(time.Second)
		var node triage.Node
		after.rates(before, &node)
		if node.Metrics[triage.ExpiredFields] != triage.Of(30) || node.Metrics[triage.RefusedWrites].OK {
			t.Errorf("%s: %v", field, node.Metrics)
		}
	}
}

func TestRatesFromRealTimeLessOurOwn(t *testing.T) {
	before := parsed("keyspace_hits:100\nkeyspace_misses:10\nexpired_keys:0\nevicted_keys:0\nrdb_changes_since_last_save:50\n" +
		"cmdstat_set:calls=5\n# Keyspace\ndb0:keys=10\n")
	after := parsed("keyspace_hits:410\nkeyspace_misses:112\nexpired_keys:10\nevicted_keys:2\nrdb_changes_since_last_save:3\n" +
		"cmdstat_set:calls=25\ncmdstat_hset:calls=10\ncmdstat_del:calls=4\n# Keyspace\ndb0:keys=8\ndb3:keys=6\n")
	after.at, after.own = before.at.Add(2*time.Second), ownUse{hits: 10, misses: 2, expired: 4}
	node := triage.Node{Metrics: after.gauges()}
	after.rates(before, &node)
	m := node.Metrics
	for metric, want := range map[triage.Metric]triage.Value{
		triage.Hits: triage.Of(150), triage.Misses: triage.Of(50), triage.HitRate: triage.Of(0.75), triage.Fills: triage.Of(15),
		triage.Expired: triage.Of(3), triage.Born: triage.Of(10), triage.Flushes: triage.Of(0),
		triage.Changes: {}, triage.RedisOps: {},
	} {
		if m[metric] != want {
			t.Errorf("%s = %v, want %v", metric.Name(), m[metric], want)
		}
	}
	if after.wasReset(before) || !before.wasReset(after) {
		t.Error("a save is no reset, and fallen hits are one")
	}
}

func readerOf(data []byte) *resp.Reader {
	return new(resp.NewReader(bytes.NewReader(data)))
}

func FuzzInfo(f *testing.F) {
	for _, file := range must(filepath.Glob("testdata/*.info")) {
		f.Add(must(os.ReadFile(file)))
	}
	f.Add([]byte("db0:keys=18446744073709551615\r\nuptime_in_seconds:18446744073709551615\r\nkeyspace_hits:-1"))
	f.Fuzz(func(t *testing.T, info []byte) {
		now := reading{at: time.Unix(1, 0)}
		now.parse(info)
		node := triage.Node{Metrics: now.gauges()}
		now.rates(&now, &node)
		for metric, v := range node.Metrics {
			if v.V < 0 || v != triage.Of(v.V) && v.OK {
				t.Errorf("%s = %v", triage.Metric(metric).Name(), v)
			}
		}
		if now.uptime() < 0 || len(now.product()) > 100 || len(now.databases) > maxDatabases {
			t.Errorf("uptime %v, product %q, %d databases", now.uptime(), now.product(), len(now.databases))
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("*2\r\n$1\r\n0\r\n*2\r\n$1\r\na\r\n$0\r\n\r\n"))
	f.Add([]byte("*1\r\n*6\r\n:1\r\n:1700000000\r\n:20000\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n$3\r\na:1\r\n$0\r\n\r\n"))
	f.Add([]byte("*1\r\n*4\r\n$15\r\ntracking-active\r\n:0\r\n$14\r\nby-cpu-time-us\r\n*2\r\n$1\r\nk\r\n:9\r\n"))
	f.Add([]byte("*999999999999\r\n$999999999999\r\n"))
	f.Add(bytes.Repeat([]byte("*1\r\n"), 100))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := readerOf(data)
		if _, keys := parseScan(r, r.Next()); len(keys) > 2*scanCount {
			t.Errorf("%d keys", len(keys))
		}
		r = readerOf(data)
		if entries := parseSlowLog(r, r.Next().Items()); len(entries) > maxSlowRead {
			t.Errorf("%d slow entries", len(entries))
		}
		r = readerOf(data)
		for _, k := range parseHotSession(r, r.Next()).keys {
			if k.Share.V < 0 || k.Share.V > 1 {
				t.Errorf("a share of %v", k.Share)
			}
		}
	})
}

func TestHeadroom(t *testing.T) {
	const full = "used_memory:900000100\nmaxmemory:900000000\nmaxmemory_policy:"
	const freed = 500
	for info, want := range map[string]struct {
		room    stream.Room
		refused bool
	}{
		"used_memory:5":                                                           {0, true}, // a limit that is not shown is not no limit
		"used_memory:5\nmaxmemory:0":                                              {stream.AnyRoom, false},
		"role:slave\n" + full + "noeviction":                                      {stream.AnyRoom, false},
		full + "noeviction\ndb0:keys=1000000":                                     {0, true},
		full + "allkeys-lru\ndb0:keys=1000000":                                    {5_000_000, false},
		full + "allkeys-lru\ndb0:keys=1000":                                       {5_000, true}, // a few huge keys
		full + "volatile-lru\ndb0:keys=1000000,expires=900000":                    {5_000_000, false},
		full + "volatile-lru\ndb0:keys=1000000,expires=9":                         {0, true},
		"used_memory:890000000\nmaxmemory:900000000\nmaxmemory_policy:noeviction": {5_000_000, true}, // one script could change every key
		"used_memory:2000000\nmaxmemory:12000000\nmaxmemory_policy:noeviction":    {5_000_000, false},
		"used_memory:700000000\nmaxmemory:900000000\nmaxmemory_policy:noeviction": {100_000_000, false},
	} {
		got := headroomOf(&parsed(info).info, freed, 1)
		if _, refused := got.refusal(stream.LeastRoom); got.room != want.room || refused != want.refused {
			t.Errorf("%q: %+v, want %+v", info, got, want)
		}
	}
}

func TestAFewHugeKeysDoNotRaiseWhatAnEvictionFrees(t *testing.T) {
	space := &keySpace{}
	space.sampled.SetLimit(100)
	for i := range 100 {
		*space.sampled.Push() = sampledKey{key: "k1", bytes: triage.Of([]float64{150, 1e6}[i%2])}
	}
	if got := (&survey{spaces: []*keySpace{space}}).freedByEviction(); got != triage.Of(100) {
		t.Errorf("%+v", got)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
