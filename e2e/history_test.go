package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// receiver gathers the bodies posted to it, one a line.
func receiver(t *testing.T) (url string, bodies *output) {
	t.Helper()
	bodies = new(output)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = bodies.Write(append(body, '\n'))
	}))
	t.Cleanup(server.Close)
	return server.URL, bodies
}

func unusedAddress(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	return l.Addr().String()
}

func (p *process) waitMetric(addr, line string) (page string) {
	p.t.Helper()
	p.until(line, func() bool {
		response, err := http.Get("http://" + addr + "/metrics")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		page = string(body)
		return strings.Contains(page, line)
	}, func() string { return page })
	return page
}

func (p *process) waitPost(bodies *output, text string) {
	p.t.Helper()
	p.until("a post with "+text, func() bool { return strings.Contains(bodies.String(), text) }, bodies.String)
}

// One incident serves every output, since learning the usual levels takes most of the time.
func TestAnIncidentReachesEveryOutputAndSomeoneWhoArrivesLate(t *testing.T) {
	t.Parallel()
	const token = "hook-t0ken"
	s, u := newSite(t, demo.Options{}), newUser(t)
	hook, posts := receiver(t)
	listen := unusedAddress(t)
	w := u.watch(s.flags("--name", "PROD", "--record", "run.ctr", "--listen", listen, "--webhook", hook+"/"+token)...)
	w.waitState("healthy")
	s.begin(demo.Breakdown)
	var found watchFinding
	w.waitLine("the key", func(l watchLine) (ok bool) {
		found, ok = l.finding("breakdown", "")
		return ok && l.State == "incident" && slices.Contains(found.Keys, demo.HotKey)
	})

	page := w.waitMetric(listen, `cachetriage_findings{kind="breakdown",severity="incident"} 1`)
	w.waitPost(posts, `"kind":"breakdown","severity":"incident"`)

	// The late dashboard never saw a calm second, so what it knows of one is from the history.
	late := u.terminal(160, 50, s.flags("--name", "PROD")...)
	late.waitText("INCIDENT", demo.HotKey, "usual")
	late.press("6")
	late.waitText("healthy", "breakdown")
	late.press("m", "x", "y", "z", keyEnter)
	late.until("its mark in the history", func() bool { return strings.Contains(u.run("replay", "--json").stdout, `"label":"xyz"`) }, late.text)
	late.quit()
	second := u.watch(s.flags("--name", "PROD")...)
	if inherited := second.waitFinding("breakdown", ""); inherited.ID != found.ID {
		t.Errorf("a second watch calls the incident %s, not %s", inherited.ID, found.ID)
	}
	second.stop().expect(0)

	s.end(demo.Breakdown)
	w.waitLine("the end", func(l watchLine) bool { _, open := l.finding("breakdown", ""); return !open })
	w.waitPost(posts, `"event":"closed"`)
	w.waitMeasured("db_reads")
	w.stop().expect(0).hides(token)
	if out := page + posts.String(); strings.Contains(out, demo.HotKey) || strings.Contains(out, "= "+demo.HotID) {
		t.Errorf("the key's id is in a metric or a post:\n%s", out)
	}

	if replayed := u.run("replay", "run.ctr", "--json").expect(0); replayed.stdout != w.stdout.String() {
		t.Errorf("the recording gives\n%s\nand watch gave\n%s", tail(replayed.stdout), tail(w.stdout.String()))
	}
	kept := parseLines(t, u.run("replay", "--json").expect(0).stdout)
	if !slices.EqualFunc(kept, w.lines(), func(a, b watchLine) bool { return a.Time.Equal(b.Time) && a.State == b.State }) {
		t.Errorf("the history has %d lines, and watch printed %d", len(kept), len(w.lines()))
	}

	u.setenv("TZ=Asia/Shanghai")
	u.run(append([]string{"report"}, s.flags("--name", "PROD")...)...).
		expect(0, "# Cache report: PROD", "UTC+08:00", "breakdown", "`"+demo.HotKey+"`", "FROM products WHERE id = ?", "### Evidence", "| xyz |").hides(token, s.account.Password)
	u.run("report", "run.ctr", "--html", "--redact").expect(0, "<svg", "<code>product:*</code>").hides(demo.HotKey, "= "+demo.HotID, "<script")
}

func TestAfterKill9TheFilesOpenUpToTheLastFewSeconds(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	w := u.watch("--redis", cache.URL(), "--interval", "200ms", "--record", "run.ctr")
	start := w.waitMeasured("hits").Time
	w.waitLine("ten seconds", func(l watchLine) bool { return l.Time.Sub(start) >= 10*time.Second })
	w.signal(syscall.SIGKILL)
	w.wait()
	live := w.lines()
	for _, args := range [][]string{{"replay", "--json"}, {"replay", "--json", "run.ctr"}} {
		kept := parseLines(t, u.run(args...).expect(0).stdout)
		// Seven seconds are counted in polls, which a busy machine makes fewer of.
		if !kept[0].Time.Equal(live[0].Time) || len(kept) < len(live)-35 {
			t.Errorf("%v has %d of %d lines", args, len(kept), len(live))
		}
	}
	must(t, filepath.Walk(u.path(".local/state/cachetriage"), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))

	u.run("watch", "--redis", cache.URL(), "--record", "run.ctr").refused("run.ctr already exists")
	before := len(parseLines(t, u.run("replay", "--json").stdout))
	u.run("watch", "--redis", cache.URL(), "--for", "1s").expect(0)
	if after := len(parseLines(t, u.run("replay", "--json").expect(0).stdout)); after <= before {
		t.Errorf("the history did not go on: %d lines, then %d", before, after)
	}

	u.run("watch", "--redis", cache.URL(), "--for", "1s", "--name", "OTHER").expect(0)
	u.run("report").refused("which history?", "OTHER")
	u.run("report", "--name", "OTHER").expect(0, "# Cache report: OTHER", "No fault was found")
}

// A limit on the size of files fails a write halfway, as a full disk does.
func TestAFullDiskStopsNoWatchAndSpoilsNoFile(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	cmd := u.command("watch", "--json", "--redis", cache.URL(), "--interval", "100ms", "--record", "run.ctr")
	shell, err := exec.LookPath("sh")
	must(t, err)
	cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", `ulimit -f 6 && exec "$@"`, "sh"}, cmd.Args...)
	w := &watcher{process: launch(t, cmd)}
	w.waitOutput("cannot write run.ctr")
	w.skip()
	w.waitMeasured("hits")
	w.stop().expect(0)
	if kept := u.run("replay", "--json", "run.ctr").expect(0).stdout; !strings.HasPrefix(kept, w.lines()[0].raw) {
		t.Errorf("the recording gives %s", kept)
	}
}

func TestWithRedactNoIDReachesTheDisk(t *testing.T) {
	t.Parallel()
	cache, u := bedtest.Redis(t), newUser(t)
	client := cache.NewClient()
	defer client.Close()
	must(t, client.Set(t.Context(), "login:31337abc", "v", time.Hour).Err())
	w := u.watch("--redis", cache.URL(), "--interval", "200ms", "--record", "run.ctr", "--redact")
	var examples []string
	w.until("a survey in the recording", func() bool {
		frames, _ := record.ReadFile(u.path("run.ctr"))
		for _, f := range frames {
			if d := f.Sample.Detail; d != nil && d.Survey != nil && len(d.Survey.Families) > 0 {
				examples = append(examples, d.Survey.Families[0].Example)
			}
		}
		return len(examples) > 0
	}, w.story)
	w.stop().expect(0)
	if examples[0] != "login:*" {
		t.Errorf("the recording holds the key %q", examples[0])
	}
	u.run("report", "run.ctr").expect(0, "Key ids and SQL values are hidden")
}

func TestAWebhookTakesTheUsersTemplateAndKeepsItsToken(t *testing.T) {
	t.Parallel()
	const token = "hook-t0ken"
	s, u := newSite(t, demo.Options{}), newUser(t)
	u.write("body.json", "\ufeff"+`{"msgtype": "text", "text": {"content": "{{text}}"}}`+"\r\n")
	hook, posts := receiver(t)
	flags := s.flags("--max-db-reads", "1", "--no-history", "--webhook-template", "body.json", "--lang", "zh")

	w := u.watch(append(flags, "--webhook", hook+"/"+token)...)
	lost := u.watch(append(flags, "--webhook", "http://"+unusedAddress(t)+"/?access_token="+token)...)
	w.waitPost(posts, `{"msgtype":"text","text":{"content":"[cachetriage] 警告：超过阈值\n`)
	w.stop().expect(0).hides(token)
	lost.waitState("warning")
	lost.waitMeasured("db_reads")
	lost.stop().expect(0, "webhook: could not post", "connection refused").hides(token)

	u.write("body.json", `{"text": "{{mesage}}"}`)
	u.run(append([]string{"watch", "--webhook", hook}, flags...)...).refused("body.json", "line 1", "{{mesage}}")
}
