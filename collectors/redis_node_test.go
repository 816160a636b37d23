package collectors

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/resp"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestOurOwnRedisCommandsDoNotShow(t *testing.T) {
	t.Parallel()
	server := bedtest.RedisWith(t, testbed.RedisOptions{Password: "pw", Args: []string{"--maxmemory-policy", "allkeys-lfu"}})
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 3000, lasts(time.Hour))
	r := watch(t, server.URL())
	r.want = triage.Wanted{Keys: []string{"product:1", "absent:1"}, HotKeys: true, Survey: true}
	var surveyed, looked bool
	measured := 0
	r.until("ten idle intervals with all evidence", func(s triage.Sample) bool {
		totals := s.Totals()
		for _, m := range []triage.Metric{triage.Hits, triage.Misses, triage.RedisOps, triage.Fills, triage.Born} {
			if totals[m].V != 0 {
				t.Errorf("%s = %v on an idle server", m.Name(), totals[m].V)
			}
		}
		if totals[triage.HitRate].OK {
			t.Errorf("an idle server has a hit rate of %v", totals[triage.HitRate].V)
		}
		if totals[triage.Hits].OK {
			measured++
		}
		surveyed, looked = surveyed || s.Detail.Survey != nil, looked || len(s.Detail.Lookups) == 2
		return measured >= 10 && surveyed && looked
	})
	totals := r.across(triage.Hits, func() { c.MGet(t.Context(), "product:1", "product:2", "product:3", "absent:1") })
	if !near(totals[triage.HitRate].V, 0.75, 1e-9) {
		t.Errorf("hit rate %v, want 0.75", totals[triage.HitRate])
	}
}

func TestASecondWatchersSurveyIsNoTrafficButAnApplicationsTTLsAre(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 3000, lasts(time.Hour))
	r := watch(t, server.URL())
	totals := r.across(triage.Hits, func() {
		c.PTTL(t.Context(), "product:1")
		c.Get(t.Context(), "absent:1")
	})
	if !near(totals[triage.HitRate].V, 0.5, 1e-9) {
		t.Errorf("hit rate %v, want 0.5", totals[triage.HitRate])
	}

	second, surveyed := watch(t, server.URL()), 0
	r.until("a thousand of the other's lookups", func(s triage.Sample) bool {
		second.poll()
		if hits := s.Totals()[triage.Hits].V * s.Span.Seconds(); hits > 5 { // it also asks for a family's type
			t.Errorf("%v hits on an idle server", hits)
		}
		surveyed += s.Nodes[0].Surveyed
		return surveyed >= 1000
	})
}

func TestKeysThatOurScanExpiresDoNotShow(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--enable-debug-command", "yes")
	c := bedtest.Client(t, server)
	must(c.Do(t.Context(), "DEBUG", "SET-ACTIVE-EXPIRE", "0").Result())
	fill(t, c, "gone:", 500, lasts(time.Millisecond))
	time.Sleep(2 * time.Millisecond)
	watch(t, server.URL()).until("the survey to sweep the keys away", func(s triage.Sample) bool {
		totals := s.Totals()
		if totals[triage.Expired].V != 0 || totals[triage.Born].V != 0 {
			t.Errorf("expired %v, created %v", totals[triage.Expired], totals[triage.Born])
		}
		return totals[triage.Keys] == triage.Of(0)
	})
}

func TestResetFlushAndSuspension(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "k:", 200, lasts(time.Hour))
	r := watch(t, server.URL())
	r.untilMeasured(triage.Hits)
	c.ConfigResetStat(t.Context())
	if totals := r.poll().Totals(); totals[triage.Hits].OK || totals[triage.Fills].OK {
		t.Errorf("a reset gave rates: %v", totals)
	}
	totals := r.across(triage.Hits, func() {
		fill(t, c, "k:", 1, lasts(0))
		c.FlushAll(t.Context())
	})
	if totals[triage.Flushes].V <= 0 || totals[triage.Keys] != triage.Of(0) {
		t.Errorf("a flush read as %v flushes, %v keys", totals[triage.Flushes], totals[triage.Keys])
	}

	r.untilListening()
	r.Suspend()
	tracking := func() bool { return strings.Contains(c.Info(t.Context(), "clients").Val(), "tracking_clients:1") }
	bedtest.Eventually(t, "the stream to close", func() bool { return !tracking() })
	for range 3 {
		r.poll()
	}
	if tracking() {
		t.Error("a stream was opened while suspended")
	}
	r.Resume()
	if r.poll().Totals()[triage.Hits].OK {
		t.Error("the first sample after a suspension has rates")
	}
	r.until("the stream to reopen", func(triage.Sample) bool { return tracking() })
}

func TestRedisKilledAndRestarted(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	r := watch(t, server.URL())
	before := r.untilMeasured(triage.Hits).Nodes[0]
	server.Kill()
	down := r.untilStatus(triage.Down)
	if down.Identity != before.Identity || down.Metrics[triage.Keys].OK || !r.last.Lacks(triage.EvidenceRedis) || !r.last.Lacks(triage.EvidenceKeyWrites) {
		t.Errorf("down as %s", describe(r.last))
	}
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	if up := r.untilStatus(triage.Up); !up.Restarted || up.Identity == before.Identity || up.Metrics[triage.Hits].OK {
		t.Errorf("back as %+v", up)
	}
	if r.untilMeasured(triage.Hits).Nodes[0].Restarted || r.Refusal() != nil {
		t.Errorf("restarted twice, or refused: %v", r.Refusal())
	}
	r.untilListening()
}

func TestFrozenNodeDelaysNoOther(t *testing.T) {
	t.Parallel()
	frozen, well := bedtest.Redis(t), bedtest.Redis(t)
	r := watchEvery(t, time.Second, frozen.URL(), well.URL())
	r.untilMeasured(triage.Hits)
	frozen.Freeze()
	r.until("rates from the other node", func(s triage.Sample) bool {
		return s.Nodes[0].Status == triage.Silent && s.Totals()[triage.Hits].OK && !s.Lacks(triage.EvidenceRedis)
	})
	frozen.Thaw()
	if up := r.untilStatus(triage.Up); up.Restarted || up.Metrics[triage.Hits].OK {
		t.Errorf("after missed polls: %+v", up)
	}
}

func TestSilentRedisConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	link := bedtest.Proxy(t, bedtest.Redis(t).Addr)
	r := watchEvery(t, time.Second, link.Addr)
	r.untilListening()
	before := link.Accepted()
	link.Silence()
	r.until("a new connection", func(s triage.Sample) bool { return s.Nodes[0].Status == triage.Silent && link.Accepted() > before })
	link.Restore()
	r.untilMeasured(triage.Hits)
}

func TestAddressThatRotates(t *testing.T) {
	t.Parallel()
	a, b := bedtest.Redis(t), bedtest.Redis(t)
	other := bedtest.Client(t, b)
	fill(t, other, "k:", 1000, lasts(0))
	bedtest.Eventually(t, "the other server to age", func() bool { return must(other.InfoMap(t.Context()).Result())["Server"]["uptime_in_seconds"] >= "4" })
	link := bedtest.Proxy(t, a.Addr)
	r := watch(t, link.Addr)
	first := r.untilMeasured(triage.Hits).Nodes[0].Identity
	link.Retarget(b.Addr)
	link.Cut()
	n := r.until("the other server", func(s triage.Sample) bool { return s.Nodes[0].Identity != first }).Nodes[0]
	if n.Restarted || n.Metrics[triage.Fills].OK {
		t.Errorf("another server read as %+v", n)
	}
	r.untilGap(triage.EvidenceRedis, "gap.rotates")
}

func TestBusyLoadingAndFull(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t, "--lua-time-limit", "10", "--enable-debug-command", "yes", "--key-load-delay", "2000",
		"--loading-process-events-interval-bytes", "1024")
	c, other := bedtest.Client(t, server), bedtest.Client(t, server)
	fill(t, c, "k:", 600, lasts(time.Hour))
	r := watch(t, server.URL())
	r.untilListening()

	must(other.Ping(t.Context()).Result())
	go c.Eval(t.Context(), "while true do end", nil)
	contains(t, english(r.untilStatus(triage.Busy).Problem), "SCRIPT KILL")
	must(other.ScriptKill(t.Context()).Result())
	r.untilStatus(triage.Up)

	reloaded := make(chan struct{})
	go func() {
		defer close(reloaded)
		for t.Context().Err() == nil && other.Do(t.Context(), "DEBUG", "RELOAD").Err() == nil && c.Exists(t.Context(), "stop").Val() == 0 {
			continue
		}
	}()
	r.untilStatus(triage.Loading)
	if r.last.Lacks(triage.EvidenceRedis) || !r.last.Lacks(triage.EvidenceSurvey) {
		t.Errorf("loading as %s", describe(r.last))
	}
	bedtest.Eventually(t, "a write between loads", func() bool { return c.Set(t.Context(), "stop", 1, 0).Err() == nil })
	bedtest.Receive(t, "the last load", reloaded)
	r.want.Survey = true
	r.until("a survey after loading", func(s triage.Sample) bool { return s.Detail.Survey != nil && !s.Lacks(triage.EvidenceSurvey) })

	must(c.ConfigSet(t.Context(), "maxclients", "1").Result())
	late := watch(t, server.URL())
	contains(t, english(late.untilStatus(triage.Full).Problem), "maxclients")
	r.until("refusals, on the kept connection", func(s triage.Sample) bool {
		late.poll()
		return s.Totals()[triage.RedisRejected].V > 0
	})
	must(c.ConfigSet(t.Context(), "maxclients", "100").Result())
	late.untilStatus(triage.Up)
}

func TestRefusedPasswordIsFatalOnlyAtFirst(t *testing.T) {
	t.Parallel()
	server := bedtest.RedisWith(t, testbed.RedisOptions{Password: "right"})
	wrong := watch(t, "redis://:hunter2@"+server.Addr)
	wrong.untilStatus(triage.Denied)
	if err := wrong.Refusal(); conn.Classify(err) != conn.Denied || strings.Contains(err.Error()+describe(wrong.last), "hunter2") {
		t.Errorf("refusal: %v", err)
	}
	r := watch(t, server.URL())
	r.untilStatus(triage.Up)
	c := bedtest.Client(t, server)
	must(c.ConfigSet(t.Context(), "requirepass", "changed").Result())
	must(c.ClientKillByFilter(t.Context(), "TYPE", "normal").Result())
	r.untilStatus(triage.Denied)
	if r.Refusal() != nil {
		t.Errorf("a changed password ends the run: %v", r.Refusal())
	}
}

func TestRestrictedRedisUsers(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 100, lasts(time.Hour))
	as := func(user string, rules ...string) *rig {
		must(c.ACLSetUser(t.Context(), user, append([]string{"on", ">pw"}, rules...)...).Result())
		return watch(t, "redis://"+user+":pw@"+server.Addr)
	}

	r := as("bare", "+info", "+ping")
	var grants []string
	for _, evidence := range []triage.Evidence{triage.EvidenceKeyWrites, triage.EvidenceSurvey, triage.EvidenceSlowLog} {
		gap, _ := r.untilGap(evidence, "gap.forbidden")
		grants = append(grants, gap.Remedy.Args[0].S)
	}
	for range 10 {
		r.untilMeasured(triage.Hits)
	}
	for _, entry := range must(c.ACLLog(t.Context(), 100).Result()) {
		if entry.Count > 1 {
			t.Errorf("%s was tried %d times", entry.Object, entry.Count)
		}
	}
	for _, grant := range grants {
		words := strings.Fields(grant)
		must(c.ACLSetUser(t.Context(), words[2], words[3:]...).Result())
	}
	r = watch(t, "redis://bare:pw@"+server.Addr)
	s := r.until("everything, with the grants that were named", func(s triage.Sample) bool { return s.Detail.Survey != nil && s.Detail.Writes != nil })
	if s.Lacks(triage.EvidenceSlowLog) || s.Detail.Survey.Families[0].Type != "string" {
		t.Errorf("still lacking: %s", describe(s))
	}

	r = as("safe", "~*", "&*", "+@all", "-@dangerous")
	contains(t, english(r.untilStatus(triage.NoStats).Problem), "ACL SETUSER safe +info")
	r.until("what is allowed", func(s triage.Sample) bool { return s.Detail.Survey != nil && s.Detail.Survey.Keys == 100 })
	r.untilGap(triage.EvidenceKeyWrites, "gap.stream-memory-unknown")
	if r.Refusal() != nil || !r.last.Lacks(triage.EvidenceRedis) {
		t.Errorf("without INFO: %v, %s", r.Refusal(), describe(r.last))
	}
}

func TestRenamedCommands(t *testing.T) {
	t.Parallel()
	var args []string
	for _, command := range []string{"CONFIG", "CLIENT", "SCAN", "SLOWLOG", "MONITOR"} {
		args = append(args, "--rename-command", command, "hidden-"+command)
	}
	server := bedtest.Redis(t, args...)
	c := bedtest.Client(t, server)
	fill(t, c, "k:", 10, lasts(0))
	r := watch(t, server.URL())
	for _, evidence := range []triage.Evidence{triage.EvidenceKeyWrites, triage.EvidenceSurvey, triage.EvidenceSlowLog} {
		r.untilGap(evidence, "gap.unsupported")
	}
	refusals := func() string { return c.Info(t.Context(), "errorstats").Val() }
	before := refusals()
	for range 10 {
		r.untilMeasured(triage.Hits)
	}
	if after := refusals(); after != before {
		t.Errorf("refused commands were repeated: %s, then %s", before, after)
	}
	contains(t, r.whyNoCapture(), "MONITOR")
}

func TestWatchingOnKvrocks(t *testing.T) {
	t.Parallel()
	server := bedtest.Kvrocks(t)
	fill(t, bedtest.Client(t, server), "k:", 10, lasts(time.Hour))
	r := watch(t, server.URL())
	r.untilGap(triage.EvidenceSurvey, "gap.survey-no-count")
	n := r.untilMeasured(triage.Hits).Nodes[0]
	if !strings.HasPrefix(n.Product, "Kvrocks") || n.Metrics[triage.Keys].OK || n.Metrics[triage.Expired].OK || n.Metrics[triage.Born].OK {
		t.Errorf("read as %+v", n)
	}
}

// fakeRedis answers each command by its name, and hangs up where the answer is empty.
func fakeRedis(t *testing.T, answer func(command string) string) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	serve := func(c net.Conn) {
		defer c.Close()
		for r := resp.NewReader(c); r.Err == nil; {
			args := r.Next().Items()
			reply := answer(strings.ToUpper(string(r.Next().Text)))
			r.Skip(args - 1)
			if reply == "" {
				return
			}
			fmt.Fprint(c, reply+"\r\n")
		}
	}
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go serve(c)
		}
	}()
	return listener.Addr().String()
}

func TestProxiesAreNotDown(t *testing.T) {
	t.Parallel()
	for name, replies := range map[string]map[string]string{
		"twemproxy": {},
		"Envoy":     {"INFO": "-ERR unknown command 'info'", "other": "-ERR unknown command"},
		"Predixy":   {"INFO": "$22\r\n# Proxy\r\nVersion:1.0\r\n", "other": "-ERR unknown command"},
	} {
		replies["PING"] = "+PONG"
		r := watch(t, fakeRedis(t, func(command string) string {
			if reply, ok := replies[command]; ok {
				return reply
			}
			return replies["other"]
		}))
		contains(t, english(r.untilStatus(triage.NoStats).Problem), "no statistics", "behind it")
		for range 5 {
			if s := r.poll(); s.Nodes[0].Status == triage.Down || !s.Lacks(triage.EvidenceRedis) || r.Refusal() != nil {
				t.Errorf("%s: %v, %s", name, r.Refusal(), describe(s))
			}
		}
	}
}

func TestFiftyNodes(t *testing.T) {
	t.Parallel()
	var addresses []string
	for range 50 {
		addresses = append(addresses, bedtest.Redis(t).Addr)
	}
	s := watch(t, addresses...).until("every node at once", func(s triage.Sample) bool { return s.Totals()[triage.Hits].OK && len(s.Missing) == 4 })
	if len(s.Nodes) != 50 {
		t.Errorf("%d nodes", len(s.Nodes))
	}
}

func TestOneProcessAtTwoAddressesCountsOnce(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	fill(t, c, "product:", 100, lasts(time.Hour))
	r := watch(t, server.Addr, bedtest.Proxy(t, server.Addr).Addr)
	r.until("one node, and one survey of it", func(s triage.Sample) bool {
		if keys := s.Totals()[triage.Keys].V; keys > 100 {
			t.Fatalf("%v keys: %s", keys, describe(s))
		}
		return len(s.Nodes) == 1 && s.Detail.Survey != nil && s.Detail.Survey.Keys == 100 && clientsShow(t, c, "tracking_clients:1")
	})
}

// Tencent's proxy answers CLUSTER NODES with its own address for every node.
func TestAClusterWhoseNodesShareOneAddress(t *testing.T) {
	t.Parallel()
	bulk := func(text string) string { return fmt.Sprintf("$%d\r\n%s", len(text), text) }
	addr := make(chan string, 1)
	self := sync.OnceValue(func() string { return <-addr })
	addr <- fakeRedis(t, func(command string) string {
		switch command {
		case "INFO":
			return bulk("redis_mode:cluster\r\ncluster_enabled:1\r\nrole:master\r\nkeyspace_hits:0\r\n# Keyspace\r\ndb0:keys=9\r\n")
		case "CLUSTER":
			return bulk(fmt.Sprintf("c %[1]s@1 slave a 0 0 1 connected\na %[1]s@1 myself,master - 0 0 1 connected 0-8191\nb %[1]s@1 master - 0 0 2 connected 8192-16383\n", self()))
		}
		return "-ERR unknown command"
	})
	s := watch(t, self()).until("the cluster", func(s triage.Sample) bool { return s.Nodes[0].Status == triage.Up && s.Nodes[0].Shard != "" })
	if len(s.Nodes) != 1 || s.Totals()[triage.Keys].V != 9 {
		t.Errorf("%v keys: %s", s.Totals()[triage.Keys], describe(s))
	}
}
