package commandlog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// site plays commands to one feed, on a clock of its own. The server's clock is an hour behind.
type site struct {
	t       *testing.T
	log     Log
	feed    *Feed
	reader  *Reader
	now     time.Time
	polled  time.Time
	slice   time.Duration // that is heard of each second
	unheard Unheard
	last    *triage.Commands
}

func newSite(t *testing.T) *site {
	s := &site{t: t, now: time.Unix(1_800_000_000, 0), slice: time.Second}
	s.feed = s.log.Open()
	s.feed.now = func() time.Time { return s.now }
	s.reader = s.feed.NewReader()
	s.feed.SetListening(true)
	s.poll()
	return s
}

func (s *site) send(client string, words ...string) {
	if s.feed.listening {
		stamp := s.now.Add(-time.Hour)
		line := fmt.Sprintf("+%d.%06d [0 %s]", stamp.Unix(), stamp.Nanosecond()/1000, client)
		for _, word := range words {
			line += " " + strconv.Quote(word)
		}
		s.reader.Line(slices.Values([][]byte{[]byte(line)}))
	}
}

func (s *site) poll() *triage.Commands {
	s.send("watcher:1", "INFO")
	s.polled = s.now
	s.last = s.log.Take(s.now, nil, s.unheard)
	return s.last
}

// wait moves the clock by whole milliseconds, past the ends of slices and the polls.
func (s *site) wait(d time.Duration) {
	for range d.Milliseconds() {
		s.now = s.now.Add(time.Millisecond)
		if on := time.Duration(s.now.Nanosecond()) < s.slice; on != s.feed.listening {
			s.send("watcher:2", "PING")
			s.feed.SetListening(on)
			s.send("watcher:2", "PING")
		}
		if s.now.Sub(s.polled) >= time.Second {
			s.poll()
		}
	}
}

// play runs a request so many times, each after the last has ended.
func (s *site) play(times int, request func(i int)) {
	for i := range times {
		request(i)
		s.wait(time.Millisecond)
	}
	s.poll()
}

func (s *site) family(name string) triage.FamilyCommands {
	s.t.Helper()
	at := slices.IndexFunc(s.last.Families, func(f triage.FamilyCommands) bool { return f.Family == name })
	if at < 0 {
		s.t.Fatalf("no family %s in %+v", name, s.last.Families)
	}
	return s.last.Families[at]
}

func key(id int) string { return "thing:" + strconv.Itoa(id) }

// cacheAside misses one read in ten, and then takes so long to rebuild.
func (s *site) cacheAside(rebuild time.Duration) func(int) {
	dice := rand.New(rand.NewPCG(1, 2))
	return func(i int) {
		if dice.IntN(10) > 0 {
			s.send("web:1", "GET", key(dice.IntN(20)))
			return
		}
		s.send("web:1", "GET", key(1000+i))
		s.wait(rebuild)
		s.send("web:1", "SET", key(1000+i), "v", "EX", "60")
	}
}

func TestARoleComesFromTheCommandsAlone(t *testing.T) {
	for name, test := range map[string]struct {
		want     triage.Role
		commands string // with K for one of a few keys, and N for a new one
	}{
		"cache":                      {triage.RoleCache, "GET K; GET K; MGET K K; GET N; SET N v EX 9"},
		"cache filled if absent":     {triage.RoleCache, "GET K; GET K; MGET K K; GET N; SET N v NX"},
		"cache in hashes":            {triage.RoleCache, "HGETALL K; HGETALL K; HGETALL K; HGETALL N; HSET N a v; EXPIRE N 9"},
		"session that is rewritten":  {triage.RoleSession, "GET K; SETEX K 900 v"},
		"session that is renewed":    {triage.RoleSession, "GET K; GET K; EXPIRE K 900"},
		"session in a hash":          {triage.RoleSession, "HGETALL K; HMSET K seen v; PEXPIRE K 900000"},
		"list of jobs":               {triage.RoleQueue, "LPUSH K v; BRPOP K 2"},
		"stream of jobs":             {triage.RoleQueue, "XADD K * a v; XREADGROUP GROUP g c STREAMS K >; XACK K g 1"},
		"rate limit":                 {triage.RoleCounter, "GET K; INCR K; EXPIRE K 60"},
		"lock":                       {triage.RoleLock, "SET K v NX PX 900; GET K; DEL K"},
		"lock that runs out":         {triage.RoleLock, "SET N v NX PX 900"},
		"cold cache":                 {triage.RoleUnknown, "GET N; SET N v NX"},
		"only read":                  {triage.RoleUnknown, "GET K"},
		"written by a job":           {triage.RoleUnknown, "SET N v; GET K; GET K; GET K; GET K"},
		"session written if changed": {triage.RoleSession, "GET K; GET K; GET K; GET K; GET K; SET K v"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.wait(triage.FillWait)
			request := func(i int) {
				for command := range strings.SplitSeq(test.commands, "; ") {
					words := strings.Fields(command)
					for j, word := range words {
						if named, ok := map[string]string{"K": key(i % 7), "N": key(100 + i)}[word]; ok {
							words[j] = named
						}
					}
					s.send("web:1", words...)
					s.wait(time.Millisecond)
				}
			}
			s.play(2, request)
			if got := s.last.RoleOf("thing:*"); got != triage.RoleUnknown {
				t.Errorf("two requests made it a %s", got)
			}
			for range 10 {
				s.play(10, func(i int) { request(int(s.now.UnixMilli()%1e6)*7 + i) })
			}
			if got := s.family("thing:*").Role; got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestRatesAreScaledUpFromSlices(t *testing.T) {
	for _, slice := range []time.Duration{time.Second, 100 * time.Millisecond} {
		s := newSite(t)
		s.slice = slice
		s.play(20_000, s.cacheAside(2*time.Millisecond))
		s.wait(time.Second - s.now.Sub(s.polled))
		s.play(2000, s.cacheAside(2*time.Millisecond))
		const reads = 1000 / 1.2
		f := s.family("thing:*")
		if math.Abs(f.Reads/reads-1) > 0.1 || math.Abs(f.HitRate.V-0.9) > 0.03 || f.Role != triage.RoleCache {
			t.Errorf("hearing %s: %+v", slice, f)
		}
		if whole := slice == time.Second; f.Unasked.OK != whole || f.Unfilled.OK != whole {
			t.Errorf("hearing %s: %+v", slice, f)
		}
		s.wait(time.Second)
		if share := s.last.Share().V; math.Abs(share-slice.Seconds()) > 0.01 {
			t.Errorf("hearing %s: a share of %v", slice, share)
		}
	}
}

func TestFillsWhoseReadsFallInGapsAreUnknown(t *testing.T) {
	s := newSite(t)
	s.slice = 20 * time.Millisecond
	s.play(20_000, s.cacheAside(25*time.Millisecond))
	if f := s.family("thing:*"); f.Fills.OK || f.HitRate.OK || f.Unasked.OK || f.Role != triage.RoleUnknown {
		t.Errorf("%+v", f)
	}
}

func TestReadsWithoutFillsAndWritesWithoutReads(t *testing.T) {
	for _, replica := range []bool{false, true} {
		s := newSite(t)
		s.unheard.Replica = replica
		s.wait(2 * triage.FillWait)
		s.play(30, func(i int) {
			s.send("bot:1", "GET", key(i))
			s.send("cron:1", "SET", key(100+i), "v")
			s.send("web:1", "GET", key(200+i))
			s.send("web:1", "SET", key(200+i), "v")
		})
		if f := s.family("thing:*"); f.Unfilled != triage.Of(0) || f.Unasked.OK == replica || !replica && f.Unasked.V != 30 {
			t.Errorf("at once, with reads on a replica %t: %+v", replica, f)
		}
		s.wait(triage.FillWait)
		if f := s.family("thing:*"); f.Unfilled != triage.Of(30) {
			t.Errorf("later: %+v", f)
		}
	}
}

// stampede has twelve connections miss, and store 300 ms later.
func (s *site) stampede(read, store []string) (began time.Time) {
	began = s.now
	for i := range 12 {
		s.send(fmt.Sprint("web:", 10+i), read...)
		s.wait(10 * time.Millisecond)
	}
	s.wait(180 * time.Millisecond)
	for i := range 12 {
		s.send(fmt.Sprint("web:", 10+i), store...)
		s.wait(10 * time.Millisecond)
	}
	s.poll()
	return began
}

func TestAHotKeyThatExpiresAndIsRebuiltByMany(t *testing.T) {
	s := newSite(t)
	s.send("web:1", "SET", "home", "v", "EX", "4")
	s.play(4000, func(i int) {
		if i%10 == 0 {
			s.send("web:1", "GET", "home")
		}
	})
	if k := s.last.Hot[0]; math.Abs(k.Reads-100) > 2 || k.Expires.Sub(s.now).Abs() > time.Millisecond || k.Rebuild != 0 || len(s.last.Stampedes) > 0 {
		t.Errorf("%+v", s.last)
	}
	s.wait(time.Millisecond)
	began := s.stampede([]string{"GET", "home"}, []string{"SETEX", "home", "60", "v"})
	if got := s.last.Stampedes; len(got) != 1 || got[0].Reads != 12 || got[0].Writes != 12 || got[0].Writers != 12 || !got[0].Began.Equal(began) {
		t.Errorf("%+v", got)
	}
	if k := s.last.Hot[0]; k.Rebuild != 300*time.Millisecond || k.Expires.Sub(s.now).Round(time.Second) != time.Minute {
		t.Errorf("%+v", k)
	}
	s.wait(11 * time.Second)
	if len(s.last.Stampedes) > 0 {
		t.Errorf("it is still listed: %+v", s.last.Stampedes)
	}
}

func TestAHitBetweenTheLateWritesOfARebuildDoesNotShortenIt(t *testing.T) {
	for _, rebuilders := range []int{2, 12} {
		s := newSite(t)
		s.send("web:1", "SET", "home", "v", "EX", "1")
		s.play(1100, func(i int) {
			if i < 900 && i%10 == 0 {
				s.send("web:1", "GET", "home")
			}
		})
		for range rebuilders {
			s.send("web:1", "GET", "home")
		}
		s.wait(time.Second)
		s.play(rebuilders, func(int) {
			s.send("web:2", "SET", "home", "v", "EX", "60")
			s.wait(time.Millisecond)
			s.send("web:2", "GET", "home")
		})
		if got := s.last.Hot[0].Rebuild; got != time.Second {
			t.Errorf("%d requests rebuilt it in %s", rebuilders, got)
		}
	}
}

func TestASessionThatIsWrittenNowAndThenIsNoStampedeAndHasNoRebuild(t *testing.T) {
	s := newSite(t)
	s.wait(triage.FillWait)
	visit := func(id, reads int) {
		for range reads {
			s.send("web:1", "GET", key(id))
			s.wait(time.Millisecond)
		}
		s.send("web:1", "SET", key(id), "v", "EX", "900")
	}
	s.play(50, func(i int) { visit(i%5, 4) })
	s.wait(4 * time.Second)
	visit(0, 8)
	for range 5 {
		s.wait(time.Second)
		visit(0, 1)
	}
	got := s.poll()
	rebuilt := slices.ContainsFunc(got.Hot, func(k triage.ReadKey) bool { return k.Rebuild != 0 })
	if len(got.Stampedes) > 0 || len(got.Hot) == 0 || rebuilt {
		t.Errorf("%+v", got)
	}
}

func TestOneFieldOfABusyHashIsRebuiltByMany(t *testing.T) {
	s := newSite(t)
	s.play(400, func(i int) {
		s.send("web:1", "HGET", "rows", strconv.Itoa(i))
		s.wait(9 * time.Millisecond)
		s.send("web:1", "HSET", "rows", strconv.Itoa(i), "v")
	})
	if len(s.last.Stampedes) > 0 {
		t.Errorf("fills of different fields: %+v", s.last.Stampedes)
	}
	s.stampede([]string{"HGET", "rows", "top"}, []string{"HSET", "rows", "top", "v"})
	if got := s.last.Stampedes; len(got) != 1 || got[0].Key != "rows" || got[0].Writes != 12 || s.last.Hot[0].Rebuild != 300*time.Millisecond {
		t.Errorf("%+v", s.last)
	}
}

func TestAKeyThatIsWrittenAllTheTimeIsNoStampedeAndHasNoRebuild(t *testing.T) {
	for _, slice := range []time.Duration{time.Second, 20 * time.Millisecond} {
		s := newSite(t)
		s.slice = slice
		dice := rand.New(rand.NewPCG(3, 4))
		s.play(30_000, func(i int) {
			s.send("web:1", "GET", "stats")
			if dice.IntN(50) == 0 {
				s.send(fmt.Sprint("job:", i), "SET", "stats", "v")
			}
			if s.last != nil && len(s.last.Stampedes) > 0 {
				t.Fatalf("hearing %s: %+v", slice, s.last.Stampedes)
			}
		})
	}
}

func TestALookupSaysThatAHotKeyIsGone(t *testing.T) {
	s := newSite(t)
	s.play(50, func(int) { s.send("web:1", "GET", "home") })
	if keys := s.feed.Unchecked(s.now); !slices.Equal(keys, []string{"home"}) || !s.last.Hot[0].Checked.IsZero() {
		t.Fatalf("%q, %+v", keys, s.last.Hot)
	}
	asked := s.now
	s.feed.Check([]triage.Lookup{{Key: "home"}}, asked)
	if k := s.poll().Hot[0]; !k.Absent || s.feed.Unchecked(asked) != nil {
		t.Errorf("%+v", k)
	}
	s.wait(time.Millisecond)
	s.send("web:1", "SET", "home", "v")
	s.feed.Check([]triage.Lookup{{Key: "home"}}, asked)
	if k := s.poll().Hot[0]; k.Absent || k.Checked.IsZero() {
		t.Errorf("an older answer won: %+v", k)
	}
	s.wait(time.Millisecond)
	s.send("web:1", "FLUSHDB")
	if k := s.poll().Hot[0]; !k.Checked.IsZero() {
		t.Errorf("after a flush: %+v", k)
	}
}

func TestWhoFlushedAndWhoDeletedInBulk(t *testing.T) {
	s := newSite(t)
	s.play(300, func(i int) {
		s.send("web:1", "SET", "guard:"+strconv.Itoa(i), "v", "NX")
		s.send("web:1", "DEL", "guard:"+strconv.Itoa(i))
		s.send(fmt.Sprint("web:", 100+i%10), "DEL", key(i))
	})
	s.send("deploy:7", "EVALSHA", "abc", "0")
	s.play(150, func(i int) { s.send("lua", "unlink", key(i)) })
	s.send("admin:9", "flushall")
	got := s.poll().Removals
	for i := range got {
		got[i].At = time.Time{}
	}
	want := []triage.Removal{{Client: "admin:9", Command: "FLUSHALL"}, {Client: "deploy:7", Command: "UNLINK", Keys: 150, Family: "thing:*"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCachetriageSendsIsLeftOut(t *testing.T) {
	for _, cure := range []string{"cure:1", "unix:/r.sock"} {
		s := newSite(t)
		s.send("watcher:1", "PTTL", key(1))
		s.send("watcher:1", "GET", "cachetriage:absent:0")
		s.send(cure, "EVAL", footprint.ScriptMark+"return 1", "0")
		s.send("lua", "SET", key(1), "v")
		s.send("unix:/r.sock", "GET", "page:1")
		s.send(cure, "EVALSHA", "abc", "0")
		s.send("lua", "DEL", key(1))
		s.wait(time.Millisecond)
		s.send("web:1", "EVALSHA", "def", "0")
		s.send("lua", "GET", "page:1")
		if got := s.poll(); got.Count != 2 || len(got.Families) != 1 {
			t.Errorf("%+v", got)
		}
	}
}

func TestAFloodOfKeysIsBoundedAndHidesNoHotKey(t *testing.T) {
	s := newSite(t)
	s.wait(2 * triage.FillWait)
	s.play(1500, func(i int) {
		words := []string{"MGET"}
		for j := range 30 {
			words = append(words, key(i*30+j))
		}
		s.send("web:1", words...)
		if i > 1000 {
			s.send("web:1", "GET", "home")
		}
		if len(s.feed.keys.records) > maxRecords {
			t.Fatalf("%d records", len(s.feed.keys.records))
		}
	})
	if f := s.family("thing:*"); len(s.last.Hot) != 1 || s.last.Hot[0].Key != "home" || f.Unfilled.OK {
		t.Errorf("%+v", s.last)
	}
}
