package e2e

import (
	"bytes"
	byteorder "encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// unpacked returns the frames of a file as they are stored, without the compression.
func unpacked(t *testing.T, path string) string {
	t.Helper()
	const headSize = 27
	data, err := os.ReadFile(path)
	must(t, err)
	var stream []byte
	for n, rest := 0, data[bytes.Index(data, []byte("\xc7\x1e")):]; len(rest) > 0; n++ {
		end := headSize + byteorder.BigEndian.Uint32(rest[3:])
		if n > 0 { // the first block describes the file
			stream = append(stream, rest[headSize:end]...)
		}
		rest = rest[end:]
	}
	decoder, err := zstd.NewReader(bytes.NewReader(stream))
	must(t, err)
	defer decoder.Close()
	plain, err := io.ReadAll(decoder)
	if len(plain) == 0 { // the stream has no end, so an error is usual
		t.Fatalf("nothing in %s: %v", path, err)
	}
	return string(plain)
}

// filesHide checks that no recording or history file in the user's home holds the text.
// It unpacks them itself, since the program's reader drops secrets too.
func (u *user) filesHide(text string) {
	u.t.Helper()
	files := 0
	must(u.t, filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".ctr" {
			return err
		}
		files++
		if plain := unpacked(u.t, path); strings.Contains(plain, text) {
			at := strings.Index(plain, text)
			u.t.Errorf("%s holds %q", path, plain[max(0, at-80):at+len(text)])
		}
		return nil
	}))
	if files < 2 {
		u.t.Errorf("found %d files, not a recording and a history", files)
	}
}

func TestAPasswordInAWaitingStatementIsNeitherShownNorStored(t *testing.T) {
	t.Parallel()
	const password = "hunter2-s3cret"
	db, u := bedtest.NewDatabase(t, bedtest.MariaDB(t)), newUser(t)
	watcher := db.URLAs(db.Watcher(t))
	holder, err := db.DB.Conn(t.Context())
	must(t, err)
	defer holder.Close()
	_, err = holder.ExecContext(t.Context(), "FLUSH TABLES WITH READ LOCK")
	must(t, err)
	done := make(chan error, 1)
	go func() {
		_, err := db.DB.Exec("CREATE USER newcomer IDENTIFIED BY '" + password + "'")
		done <- err
	}()

	screen := u.terminal(200, 50, "--mysql", watcher, "--interval", "200ms", "--record", "run.ctr")
	screen.waitText("mysql")
	screen.press("3")
	screen.waitText("CREATE USER newcomer IDENTIFIED BY")
	if screen.shows(password) {
		t.Errorf("the screen shows the password:\n%s", screen.text())
	}
	_, err = holder.ExecContext(t.Context(), "UNLOCK TABLES")
	must(t, err)
	must(t, bedtest.Receive(t, "the statement behind the lock", done))
	screen.quit()
	u.filesHide(password)
}

func TestANameInAKeyReachesNoRedactedOutput(t *testing.T) {
	t.Parallel()
	const name = "alice"
	cache, plain, careful := bedtest.Redis(t), newUser(t), newUser(t)
	// One user has half of the keys, the others one each, and all expire together.
	letters := strings.NewReplacer(strings.Split("0 g 1 h 2 i 3 j 4 k 5 l 6 m 7 n 8 o 9 p", " ")...)
	pipe := bedtest.Client(t, cache).Pipeline()
	for i := range 10000 {
		pipe.Set(t.Context(), fmt.Sprintf("wombat:%s%s:%d", name, letters.Replace(fmt.Sprint(i)), i), "x", 20*time.Minute)
		pipe.Set(t.Context(), fmt.Sprintf("wombat:%s:%d", name, i), "x", 20*time.Minute)
	}
	_, err := pipe.Exec(t.Context())
	must(t, err)

	hook, posts := receiver(t)
	listen := unusedAddress(t)
	flags := []string{"--redis", cache.URL(), "--interval", "200ms", "--record", "run.ctr"}
	plain.configure("[[cache]]\nkey = \"wombat:" + name + ":{id}\"\n") // so that the names of these keys are stored
	open := plain.watch(append(flags, "--webhook", hook, "--listen", listen)...)
	redacted := careful.watch(append(flags, "--redact")...)
	open.waitFinding("expiry-wave", "")
	redacted.waitFinding("expiry-wave", "")
	open.waitPost(posts, `"family":"wombat:*:*"`) // a word that all the keys share
	if out := posts.String() + open.waitMetric(listen, "cachetriage_next_wave_keys"); strings.Contains(out, name) {
		t.Errorf("the name is in a post or a metric:\n%s", out)
	}
	client, polls := bedtest.Client(t, cache), len(open.lines())
	bedtest.Eventually(t, "some polls in which the user's key is written", func() bool {
		must(t, client.Set(t.Context(), "wombat:"+name+":1", "x", 20*time.Minute).Err())
		return len(open.lines()) > polls+10
	})
	open.stop().expect(0)
	if !strings.Contains(unpacked(t, plain.path("run.ctr")), name) {
		t.Fatal("the name was never seen, so there was nothing to hide")
	}
	redacted.stop().expect(0, "wombat:*").hides(name)
	careful.filesHide(name)

	for _, args := range [][]string{{"replay", "--json"}, {"report"}, {"report", "--html"}} {
		plain.run(append(args, "run.ctr", "--redact")...).expect(0, "wombat:").hides(name)
	}
	screen := careful.terminal(200, 50, "--redis", cache.URL(), "--redact")
	screen.waitText("wombat:*")
	for _, view := range []struct{ key, title string }{{"2", "No TTL"}, {"4", "wombat:*"}} {
		screen.press(view.key)
		screen.waitText(view.title, "wombat:*")
		if screen.shows(name) {
			t.Errorf("the screen shows the name:\n%s", screen.text())
		}
	}
	screen.quit()
}

// The first release stored such statements whole.
func TestAPasswordInAnOldRecordingIsNotShown(t *testing.T) {
	t.Parallel()
	const password = "hunter2-s3cret"
	u := newUser(t)
	query := triage.Query{Shape: "SET PASSWORD = ?", Example: "SET PASSWORD = '" + password + "'"}
	w, err := record.CreateWhole(u.path("old.ctr"), record.Info{})
	must(t, err)
	at := time.Now()
	must(t, w.Write(triage.Frame{
		Sample: triage.Sample{At: at, Span: time.Second},
		Verdict: triage.Verdict{State: triage.Incident, Findings: []triage.Finding{
			{ID: "a", Kind: triage.Database, HasImpact: true, Since: at, Queries: []triage.Query{query}},
		}},
	}))
	must(t, w.Close())
	for _, args := range [][]string{{"replay", "--json"}, {"report"}, {"report", "--html"}} {
		u.run(slices.Concat(args, []string{"old.ctr"})...).expect(0, query.Shape).hides(password)
	}
}

func TestByDefaultNoLiveSessionOrTokenIsStoredSentOrListed(t *testing.T) {
	t.Parallel()
	const session, apiKey, token = "9fQ2mZ", "xKqTzB7nWvLpRmHsYdGc", "Zr8Wq1Lk5Xv3Nb7T"
	cache, u := bedtest.Redis(t), newUser(t)
	client := bedtest.Client(t, cache)
	// No word in the sessions' names gives them away. The API's keys make a wave, which is posted.
	pipe := client.Pipeline()
	for i := range 10000 {
		pipe.Set(t.Context(), fmt.Sprintf("visit:%s%dab", session, i), "x", 0)
		pipe.Set(t.Context(), fmt.Sprintf("item:%d", 7000000+i), "x", 0)
		pipe.Set(t.Context(), fmt.Sprintf("api:%s:%d", apiKey, i), "x", 20*time.Minute)
	}
	_, err := pipe.Exec(t.Context())
	must(t, err)

	u.write("config.toml", "[[cache]]\nkey = \"item:{id}\"\n")
	hook, posts := receiver(t)
	site, _ := receiver(t)
	listen := unusedAddress(t)
	w := u.watch("--redis", cache.URL(), "--config", "config.toml", "--interval", "200ms", "--record", "run.ctr", "--listen", listen,
		"--webhook="+hook+"/"+token, "--header", "Authorization: "+token, "--probe", strings.Replace(site, "://", "://me:"+token+"@", 1)+"/health?key="+token)
	w.waitFinding("expiry-wave", "")
	w.waitPost(posts, `"family":"api:*:*"`)
	listed, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", w.cmd.Process.Pid))
	if runtime.GOOS == "linux" && (err != nil || !strings.Contains(string(listed), "/health")) {
		t.Errorf("ps would show %q: %v", listed, err)
	}
	sent := posts.String() + w.waitMetric(listen, "cachetriage_next_wave_keys") + string(listed)
	for _, secret := range []string{session, apiKey, token} {
		if strings.Contains(sent, secret) {
			t.Errorf("%s is in a post, a metric or the process list:\n%s", secret, sent)
		}
	}
	w.stop().expect(0).hides(session, token)
	u.filesHide(session)
	u.filesHide(token)
	if stored := unpacked(t, u.path("run.ctr")); !strings.Contains(stored, "visit:*") || !strings.Contains(stored, "item:700") {
		t.Error("the recording lacks the sessions' family, or an example of the configured cache")
	}
}

func TestATokenInTheProbesPathReachesNoOutput(t *testing.T) {
	t.Parallel()
	const token, id = "Zr8Wq1Lk5Xv3Nb7T", "/31337"
	cache := bedtest.Redis(t)
	site, _ := receiver(t)
	for shown, redact := range map[string]string{"/product" + id + "/*": "--redact=false", "/product/*/*": "--redact"} {
		u, listen := newUser(t), unusedAddress(t)
		w := u.watch("--redis", cache.URL(), "--interval", "200ms", "--record", "run.ctr", "--listen", listen, redact, "--probe", site+"/product"+id+"/"+token)
		w.waitMetric(listen, `addr="`+site+shown+`"`)
		w.waitMeasured("hits")
		w.stop().expect(0, site+shown).hides(token)
		u.filesHide(token)
	}
}
