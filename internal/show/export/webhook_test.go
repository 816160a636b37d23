package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

const token = "s3cr3t-t0ken"

func newChat(mute []string) *chat {
	return &chat{troubleFinder: newTroubleFinder(triage.Warning, mute)}
}

func TestWhatIsPosted(t *testing.T) {
	within := func(n, from, to int, f triage.Finding) triage.Frame {
		if n >= from && n < to {
			return exporttest.Frame(n, f)
		}
		return exporttest.Frame(n)
	}
	flapping := func(until int) func(int) triage.Frame {
		return func(n int) triage.Frame {
			return within(n, n/20*20, min(until, n/20*20+5), exporttest.Breakdown(fmt.Sprint("b", n/20), n/20*20, fmt.Sprint("product:", n/20)))
		}
	}
	known := triage.Finding{ID: "a1", Kind: triage.Avalanche, Cause: triage.MassExpiry, Families: []string{"report:daily:*"}}
	for name, c := range map[string]struct {
		frames func(n int) triage.Frame
		want   string
	}{
		"calm":                     {func(n int) triage.Frame { return exporttest.Frame(n) }, ""},
		"one fault":                {func(n int) triage.Frame { return within(n, 10, 40, exporttest.Breakdown("b1", 10, "product:7")) }, "10 breakdown opened 1, 40 breakdown closed 1"},
		"flapping":                 {flapping(200), "0 breakdown opened 1, 5 breakdown closed 1, 20 breakdown repeated 2, 484 breakdown closed 10"},
		"flapping as the run ends": {flapping(900), "0 breakdown opened 1, 5 breakdown closed 1, 20 breakdown repeated 2, 999 breakdown closed 45"},
		"back much later": {func(n int) triage.Frame {
			return within(n, n/600*600, n/600*600+5, exporttest.Breakdown(fmt.Sprint(n/600), 0, "product:7"))
		},
			"0 breakdown opened 1, 5 breakdown closed 1, 600 breakdown opened 1, 605 breakdown closed 1"},
		"growing": {func(n int) triage.Frame {
			f := exporttest.Breakdown("b1", 10, "product:7")
			f.HasImpact = n >= 20 && n%2 == 0
			return within(n, 10, 40, f)
		}, "10 breakdown opened 1, 20 breakdown escalated 1, 40 breakdown closed 1"},
		"a diagnosis that is revised, wavers and eases": {func(n int) triage.Frame {
			f := exporttest.Breakdown("f1", 10, "product:7")
			f.HasImpact = n < 200
			if n < 20 || n%7 < 2 && n > 30 {
				f.Kind, f.Keys, f.Families = triage.Database, nil, nil
			}
			return within(n, 10, 300, f)
		}, "10 database opened 1, 25 breakdown updated 1, 300 breakdown closed 1"},
		"a fault that blindness hides": {func(n int) triage.Frame {
			if n >= 20 && n < 50 {
				return exporttest.Blind(n)
			}
			return within(n, 10, 60, exporttest.Breakdown(fmt.Sprint(n/50), 10, "product:7"))
		}, "10 breakdown opened 1, 60 breakdown closed 1"},
		"blind": {func(n int) triage.Frame {
			if n >= 10 && n < 50 || n >= 100 && n < 200 {
				return exporttest.Blind(n)
			}
			return exporttest.Frame(n)
		}, "160 blind opened 1, 200 blind closed 1"},
		"a threshold": {func(n int) triage.Frame {
			f := exporttest.Frame(n)
			if n < 30 {
				f.Verdict.Alerts = []triage.Alert{{Metric: triage.HitRate}}
			}
			return f
		}, "0 threshold opened 1, 30 threshold closed 1"},
		"a muted wave": {func(n int) triage.Frame { return within(n, 0, 9, exporttest.Wave("report:*")) }, ""},
		"another wave": {func(n int) triage.Frame { return within(n, 0, 9, exporttest.Wave("product:*")) }, "0 expiry-wave opened 1, 9 expiry-wave closed 1"},
		"a muted wave that begins to hurt": {func(n int) triage.Frame {
			known.HasImpact = n >= 5 && n < 7
			return within(n, 0, 9, known)
		}, "5 avalanche opened 1, 9 avalanche closed 1"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newChat([]string{"report:{id}"})
			var notices []notice
			for i := range 1000 {
				notices = append(notices, n.add(c.frames(i))...)
			}
			got := strings.Join(lists.Map(append(notices, n.end()...), func(n notice) string {
				return fmt.Sprint(n.at.Sub(exporttest.Epoch).Seconds(), " ", n.kind, " ", n.event, " ", n.times)
			}), ", ")
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// postTo opens a finding, waits for a post that succeeds or is given up, and returns its body or its error.
func postTo(t *testing.T, o WebhookOptions, reply http.HandlerFunc) (body string, err error) {
	t.Helper()
	bodies, failures := make(chan string, 8), make(chan error, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b, _ := io.ReadAll(r.Body)
		bodies <- string(b)
		reply(w, r)
	}))
	defer server.Close()
	if o.URL == "" {
		o.URL = server.URL
	}
	o.URL += "/hook/" + token + "?access_token=" + token
	o.Name, o.Printer.Zone, o.Warn = "PROD", time.UTC, func(err error) { failures <- err }
	w, err := newWebhook(o, []time.Duration{0, 0})
	exporttest.Check(t, err)
	exporttest.Check(t, w.Write(exporttest.Frame(0, exporttest.Breakdown("b1", 0, "product:10086"+strings.ReplaceAll(exporttest.Hostile, ":", "")))))
	// Unlike Close, this lets the retries run their course.
	close(w.queue)
	bedtest.Receive(t, "the retries to end", w.done)
	w.abort()
	close(bodies)
	close(failures)
	return <-bodies, <-failures
}

func accept(http.ResponseWriter, *http.Request) {}

func TestTheDefaultBody(t *testing.T) {
	body, err := postTo(t, WebhookOptions{Printer: text.Printer{Redact: true}}, accept)
	exporttest.Check(t, err)
	exporttest.Contains(t, body, `{"text":"[cachetriage PROD] INCIDENT: breakdown\nabout product:*\nSince 2026-01-05 14:00:00 +00:00\n- about SELECT name FROM products WHERE id = ?`,
		`"event":"opened","id":"b1","kind":"breakdown","severity":"incident"`, `"keys":["product:*"]`)
	exporttest.Lacks(t, body, "10086", "script")

	body, _ = postTo(t, WebhookOptions{Printer: text.Printer{Lang: text.Chinese}}, accept)
	var got struct{ Text string }
	exporttest.Check(t, json.Unmarshal([]byte(body), &got))
	exporttest.Contains(t, got.Text, "故障：缓存击穿", "product:10086", "商品")
	exporttest.Lacks(t, got.Text, "<!channel", "@all", "<script", "](", "\x1b")
}

// busyOnce answers the first try with 200 OK and this body, and accepts the next.
func busyOnce(body string) func(int32, http.ResponseWriter, *http.Request) {
	return func(try int32, w http.ResponseWriter, _ *http.Request) {
		if try == 1 {
			_, _ = io.WriteString(w, body)
		}
	}
}

func TestRetriesAreBoundedAndNoErrorShowsTheToken(t *testing.T) {
	for name, c := range map[string]struct {
		reply func(try int32, w http.ResponseWriter, r *http.Request)
		tries int32
		says  string
	}{
		"a hiccup": {func(try int32, w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader([]int{503, 429, 204}[try-1])
		}, 3, ""},
		"down": {func(_ int32, w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.RequestURI, http.StatusBadGateway)
		}, 3, "502 Bad Gateway"},
		"refused": {func(_ int32, w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.RequestURI, http.StatusForbidden)
		}, 1, "403 Forbidden"},
		"moved": {func(_ int32, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.RequestURI, http.StatusFound)
		}, 1, "302 Found"},
		"DingTalk refuses": {func(_ int32, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"errcode":310000,"errmsg":"`+token+`"}`)
		}, 1, "error code 310000"},
		"Feishu refuses": {func(_ int32, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"code":19024,"msg":"no keyword"}`)
		}, 1, "error code 19024"},
		"Feishu's rate limit passes":   {busyOnce(`{"code":11232,"data":{},"msg":"frequency limited"}`), 2, ""},
		"DingTalk's rate limit passes": {busyOnce(`{"errcode":410100,"errmsg":"send too fast"}`), 2, ""},
		"WeCom is busy":                {busyOnce(`{"errcode":-1,"errmsg":"system busy"}`), 2, ""},
		"a code in quotes":             {busyOnce(`{"errcode":"130101","errmsg":"send too fast"}`), 2, ""},
		"Teams' rate limit passes":     {busyOnce("Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 429 with ContextId x"), 2, ""},
		"Teams refuses":                {busyOnce("Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 413 with ContextId x"), 1, "413"},
		"Slack's API refuses": {func(_ int32, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"ok":false,"error":"`+token+`"}`)
		}, 3, "not ok"},
		"a code that means success": {func(_ int32, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"code":200,"msg":"ok"}`)
		}, 1, ""},
		"an echo": {func(_ int32, w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, r.RequestURI+"\r\n")
			_ = conn.Close()
		}, 3, "hung up"},
	} {
		t.Run(name, func(t *testing.T) {
			var tries atomic.Int32
			_, err := postTo(t, WebhookOptions{}, func(w http.ResponseWriter, r *http.Request) { c.reply(tries.Add(1), w, r) })
			if tries.Load() != c.tries || (err == nil) != (c.says == "") {
				t.Errorf("%d tries, %v", tries.Load(), err)
			}
			exporttest.Contains(t, fmt.Sprint(err), c.says)
			exporttest.Lacks(t, fmt.Sprint(err), token)
		})
	}

	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(accept))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	_, err := postTo(t, WebhookOptions{URL: untrusted.URL}, accept)
	exporttest.Contains(t, fmt.Sprint(err), "certificate is not trusted")
	exporttest.Lacks(t, fmt.Sprint(err), token)
}

func TestAReceiverThatHangsDelaysNoFrame(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	var dropped atomic.Bool
	w, err := NewWebhook(WebhookOptions{URL: server.URL, Warn: func(error) { dropped.Store(true) }})
	exporttest.Check(t, err)
	for n := range 200 {
		if w.Write(exporttest.Frame(n, exporttest.Breakdown(fmt.Sprint(n), n, strings.Repeat("k", 1+n%40)+":1"))) != nil {
			dropped.Store(true)
		}
	}
	if !dropped.Load() || len(w.queue) > maxQueued || len(w.notifier.(*chat).threads) > maxThreads {
		t.Errorf("dropped: %t, %d queued", dropped.Load(), len(w.queue))
	}
	w.abort()
	_ = w.Close()
}

func saved(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "body.json")
	exporttest.Check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestATemplateCarriesTheTextHoweverItIsSaved(t *testing.T) {
	plain, _ := postTo(t, WebhookOptions{}, accept)
	var want struct{ Text json.RawMessage }
	exporttest.Check(t, json.Unmarshal([]byte(plain), &want))
	clean := []byte("{\n  \"message\": {\"body\": \"{{text}}\"}\n}\n")
	crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	exporttest.Check(t, err)
	for _, content := range [][]byte{clean, crlf, append([]byte("\ufeff"), crlf...), utf16, bytes.ReplaceAll(clean, []byte("{{text}}"), []byte("{{ .Text }}"))} {
		body, err := postTo(t, WebhookOptions{Template: saved(t, content)}, accept)
		exporttest.Check(t, err)
		if body != `{"message":{"body":`+string(want.Text)+"}}" {
			t.Errorf("%q gave %s", content, body)
		}
	}
}

func TestABadTemplateIsRefusedAtTheStart(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"text\": {{text}}\n}":                 "line 2: invalid character '{'",
		"{\n\n\"text\": \"{{mesage}}\"}":           "line 3: unknown placeholder {{mesage}}; use {{event}}",
		"{\"text\": \"\xb8\xe6\xbe\xaf{{text}}\"}": "line 1 is not UTF-8",
		`{"text": "{text}"}`:                       "no placeholder",
		`{"text": "{{text}} {{title}"}`:            "line 1: a placeholder is not closed",
		`{“text”: “{{text}}”}`:                     "straight quotes",
		"":                                         "it must be JSON",
		strings.Repeat(" ", maxTemplate+1):         "over 64 KB",
	} {
		_, err := NewWebhook(WebhookOptions{URL: "http://127.0.0.1/", Template: saved(t, []byte(content))})
		exporttest.Contains(t, fmt.Sprint(err), "--webhook-template ", want)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add([]byte(`{"a":["{{text}}\\{{ id }}",{"b":{"{{title}}":{}}}]}`), exporttest.Hostile)
	f.Fuzz(func(t *testing.T, content []byte, s string) {
		if parsed, err := parseTemplate(content); err == nil {
			if body := parsed.render(&post{Text: s, Title: s, ID: s}); !json.Valid(body) {
				t.Errorf("%q gave %q", content, body)
			}
		}
	})
}
