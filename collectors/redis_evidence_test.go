package collectors

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestWritesNameOddKeysByteForByte(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	r.untilListening()
	huge := "blob:" + strings.Repeat("k", 1<<20)
	keys := []string{"\xac\xed\x00\x05t\x00\x06user:7", "page\x1eGET\x1e/", "a\x1b[2Jb", "商品:7", "", huge}
	r.want.Keys = keys
	heard := map[string]triage.KeyWrites{}
	r.until("every key", func(s triage.Sample) bool {
		for _, key := range slices.Concat(keys, keys) {
			c.Set(t.Context(), key, "v", time.Hour)
		}
		if s.Detail.Writes != nil {
			for _, k := range s.Detail.Writes.Top {
				heard[k.Key] = k
			}
		}
		return len(heard) == len(keys) && len(s.Detail.Lookups) > 0
	})
	for _, key := range keys {
		if k := heard[key[:min(len(key), keyname.MaxKey)]]; k.Events < 2 || len(k.Times) < 2 || k.Last.Before(k.Times[1]) {
			t.Errorf("%.20q heard as %+v", key, k)
		}
	}
	// The name that was cut is not looked up, since it would be found absent.
	if len(r.last.Detail.Lookups) != len(keys)-1 {
		t.Errorf("%d lookups", len(r.last.Detail.Lookups))
	}
	for i, l := range r.last.Detail.Lookups {
		if l.Key != keys[i] || !l.Exists || l.Type != "string" || l.LastEvent.IsZero() || !near(float64(time.Until(l.Expires)), float64(time.Hour), 0.05) {
			t.Errorf("looked up as %+v", l)
		}
	}
}

func TestVanishedKeyIsFound(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	r.untilListening()
	r.until("the deleted key", func(s triage.Sample) bool {
		c.Set(t.Context(), "product:10086", "v", 0)
		c.Del(t.Context(), "product:10086")
		r.want.VanishedAt = time.Now()
		l := s.Detail.Lookups
		return len(l) == 1 && l[0].Key == "product:10086" && !l[0].Exists && !l[0].LastEvent.IsZero()
	})
}

func TestSurveyAcrossDatabases(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	options := server.Options()
	options.DB = 3
	third := redis.NewClient(options)
	defer third.Close()
	due := time.Now().Add(20*time.Minute + 30*time.Second)
	fill(t, c, "product:", 5000, lasts(time.Until(due)))
	fill(t, c, "token:", 4000, func(i int) time.Duration { return 10*time.Minute + time.Duration(i)*500*time.Millisecond })
	fill(t, third, "setting:", 1000, lasts(0))
	r := watch(t, server.URL())
	r.want.Keys = []string{"setting:1"}
	survey := r.until("a survey", func(s triage.Sample) bool { return s.Detail.Survey != nil && s.Detail.Survey.Sampled > 900 }).Detail.Survey
	if survey.Keys != 10000 || len(survey.Families) != 3 {
		t.Fatalf("%+v", survey)
	}
	for _, f := range survey.Families {
		want := map[string]float64{"product:*": 5000, "token:*": 4000, "setting:*": 1000}[f.Pattern]
		if !near(f.Keys, want, 0.25) || f.Type != "string" || (f.NoTTL > 0.99) != (f.Pattern == "setting:*") || f.MinTTL > f.MedianTTL || f.MedianTTL > f.MaxTTL {
			t.Errorf("%+v", f)
		}
	}
	wave := survey.Cohorts[0]
	if wave.Family != "product:*" || !near(wave.Keys, 5000, 0.25) || wave.Around != 0 || wave.From.Sub(due).Abs() > time.Minute {
		t.Errorf("the cohort is %+v", wave)
	}
	if slices.Max(survey.Minutes[:]) < wave.Keys/2 || survey.Minutes[0] != 0 || survey.Cohorts[1].Keys > 300 {
		t.Errorf("minutes %v, cohorts %+v", survey.Minutes, survey.Cohorts)
	}
	if l := r.until("a lookup", func(s triage.Sample) bool { return len(s.Detail.Lookups) > 0 }).Detail.Lookups[0]; !l.Exists || !l.Expires.IsZero() {
		t.Errorf("a key of another database: %+v", l)
	}

	c.FlushDB(t.Context())
	r.until("the flushed keys to leave the survey", func(s triage.Sample) bool {
		v := s.Detail.Survey
		return v != nil && v.Keys == 1000 && len(v.Cohorts) == 0 && len(v.Families) == 1
	})
}

func TestSlowLogKeepsNoValues(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	r := watch(t, server.URL())
	r.untilListening()
	var seen []string
	r.until("the slow commands", func(s triage.Sample) bool {
		if len(seen) == 0 {
			_, _ = c.TxPipelined(t.Context(), func(p redis.Pipeliner) error {
				p.ConfigSet(t.Context(), "slowlog-log-slower-than", "0")
				p.Set(t.Context(), "product:1", "secret", 0)
				p.Eval(t.Context(), "return 1", []string{"product:2"}, "secret")
				p.Eval(t.Context(), "return 1", nil, "secret")
				p.Echo(t.Context(), "secret")
				p.ConfigSet(t.Context(), "slowlog-log-slower-than", "-1")
				return nil
			})
		}
		for _, e := range s.Detail.SlowRedis {
			seen = append(seen, e.Command+" "+e.Key)
		}
		return slices.Contains(seen, "ECHO ")
	})
	contains(t, strings.Join(seen, "|"), "SET product:1|EVAL product:2|EVAL |ECHO ")
	r.poll()
	if again := r.poll().Detail.SlowRedis; len(again) > 0 || strings.Contains(fmt.Sprint(seen), "secret") {
		t.Errorf("saw %q, and again %v", seen, again)
	}
}

// hammer runs a command again and again, until the test ends.
func hammer(t *testing.T, command func()) {
	done := make(chan struct{})
	t.Cleanup(func() { bedtest.Receive(t, "the commands to stop", done) })
	go func() {
		defer close(done)
		for ; t.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
			command()
		}
	}()
}

func TestHotKeysByFrequencyAndCapture(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--maxmemory-policy", "allkeys-lfu", "--lfu-log-factor", "0")
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 50, lasts(time.Hour))
	hammer(t, func() { c.Get(t.Context(), "product:7") })
	r := watch(t, server.URL())
	r.until("a survey", func(s triage.Sample) bool { return s.Detail.Survey != nil })
	r.want.HotKeys = true
	hot := r.until("a hot key", func(s triage.Sample) bool { return len(s.Detail.Hot) > 0 }).Detail.Hot[0]
	if hot.Key != "product:7" || hot.Freq.V <= 5 || hot.Expires.IsZero() {
		t.Errorf("%+v", hot)
	}
	capture := must(r.Capture(t.Context()))
	if k := capture.Keys[0]; k.Key != "product:7" || k.Reads == 0 || k.Writes != 0 || capture.Skipped != 0 || k.Expires.IsZero() {
		t.Errorf("%+v", capture)
	}
	bedtest.Eventually(t, "MONITOR to end", func() bool { return !clientsShow(t, c, "flags=O") })
}

// HOTKEYS needs Redis 8.6, so the replies are those captured from 8.8.0.
func TestHotKeysSession(t *testing.T) {
	t.Parallel()
	session := func(active int, began time.Time) string {
		return fmt.Sprintf("*1\r\n*10\r\n$15\r\ntracking-active\r\n:%d\r\n$14\r\nselected-slots\r\n*1\r\n*2\r\n:0\r\n:16383\r\n"+
			"$25\r\nall-commands-all-slots-us\r\n:100\r\n$29\r\ncollection-start-time-unix-ms\r\n:%d\r\n"+
			"$14\r\nby-cpu-time-us\r\n*4\r\n$1\r\nb\r\n:60\r\n$1\r\na\r\n:30", active, began.UnixMilli())
	}
	for name, c := range map[string]struct {
		replies []string // to each HOTKEYS in turn
		hot     int
	}{
		"free":      {[]string{"$-1", "+OK", "+OK", session(0, time.Now()), "+OK"}, 2},
		"abandoned": {[]string{session(0, time.Now().Add(-time.Hour)), "+OK", "+OK", session(0, time.Now()), "+OK"}, 2},
		"running":   {[]string{session(1, time.Now().Add(-time.Hour))}, 0},
		"unread":    {[]string{session(0, time.Now())}, 0},
	} {
		replies := make(chan string, len(c.replies))
		for _, reply := range c.replies {
			replies <- reply
		}
		r := watchEvery(t, time.Minute, fakeRedis(t, func(command string) string {
			switch {
			case command == "INFO":
				return "$17\r\nkeyspace_hits:0\r\n"
			case command != "HOTKEYS":
				return "-ERR unknown command"
			case len(replies) == 0:
				t.Errorf("%s: another client's session was disturbed", name)
				return "+OK"
			}
			return <-replies
		}))
		r.untilStatus(triage.Up)
		r.want.HotKeys = true
		hot := r.until("the session", func(triage.Sample) bool { return len(replies) == 0 }).Detail.Hot
		if len(hot) != c.hot || c.hot > 0 && (hot[0].Key != "b" || hot[0].Share != triage.Of(0.6)) {
			t.Errorf("%s: %+v", name, hot)
		}
	}
}

func TestTrackingNarrowsThenWindows(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 20, lasts(time.Hour))
	r := watchEvery(t, 100*time.Millisecond, server.URL())
	r.untilListening()
	flood := func() {
		pipe := c.Pipeline()
		for i := range 2000 {
			pipe.Incr(t.Context(), fmt.Sprint("rate:", i))
		}
		must(pipe.Exec(t.Context()))
	}
	s := r.until("the counters to be left out", func(s triage.Sample) bool {
		flood()
		return s.Detail.Writes != nil && s.Detail.Writes.Prefixes != nil
	})
	if got := s.Detail.Writes.Prefixes; !slices.Contains(got, "p") || slices.Contains(got, "r") {
		t.Errorf("narrowed to %q", s.Detail.Writes.Prefixes)
	}
	r.until("products and no counters", func(s triage.Sample) bool {
		c.Incr(t.Context(), "rate:1")
		c.Set(t.Context(), "product:1", "v", 0)
		w := s.Detail.Writes
		return w != nil && len(w.Families) == 1 && w.Families[0].Family == "product:*"
	})

	r.until("windows", func(s triage.Sample) bool {
		fill(t, c, "product:", 3000, lasts(time.Hour))
		return slices.ContainsFunc(s.Missing, func(g triage.Gap) bool {
			return g.Partial && cites(g.Why, "gap.tracking-windowed") && cites(g.Why, "gap.brief-stampedes")
		})
	})
	r.until("listening to resume", func(s triage.Sample) bool {
		c.Set(t.Context(), "price:1", "v", 0)
		return s.Detail.Writes != nil && slices.ContainsFunc(s.Detail.Writes.Families, func(f triage.FamilyWrites) bool { return f.Family == "price:*" })
	})
}

func TestACommandThatStalledRedisIsReported(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--enable-debug-command", "yes")
	c := bedtest.Client(t, server)
	r := watchEvery(t, 200*time.Millisecond, server.URL())
	r.untilMeasured(triage.Hits)
	go c.Do(t.Context(), "DEBUG", "SLEEP", "1.5")
	r.until("the command", func(s triage.Sample) bool {
		return slices.ContainsFunc(s.Detail.SlowRedis, func(c triage.SlowCommand) bool {
			return c.Command == "DEBUG" && c.Took > time.Second && c.Client == "127.0.0.1"
		})
	})
}
