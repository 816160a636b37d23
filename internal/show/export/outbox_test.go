package export

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

// robot answers as DingTalk does: with 200 OK, and any refusal in the body.
type robot struct {
	refuses func(post string, at time.Duration) bool
	began   time.Time
	took    []string
}

func (r *robot) RoundTrip(request *http.Request) (*http.Response, error) {
	var body struct{ ID, Event string }
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		return nil, err
	}
	post, at, reply := body.ID+" "+body.Event, time.Since(r.began), `{"errcode":410100}`
	if !r.refuses(post, at) {
		r.took, reply = append(r.took, fmt.Sprint(post, " ", at)), `{"errcode":0}`
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

// Finding a is open for the first 5 minutes, and b from the second minute to the twentieth.
func TestWhenRefusedPostsArrive(t *testing.T) {
	for name, c := range map[string]struct {
		refuses func(post string, at time.Duration) bool
		want    string
		lost    int
	}{
		"a block of 10 minutes": {func(_ string, at time.Duration) bool { return at <= 10*time.Minute },
			"a opened 11m26s, b opened 11m26s, a closed 11m26s, b closed 20m0s", 0},
		"a block that ends before the next post": {func(_ string, at time.Duration) bool { return at < 100*time.Second },
			"a opened 2m0s, b opened 2m0s, a closed 5m0s, b closed 20m0s", 0},
		"one post that is never taken": {func(post string, _ time.Duration) bool { return post == "a opened" },
			"b opened 2m0s, a closed 5m0s, b closed 20m0s", 1},
		"none is ever taken": {func(string, time.Duration) bool { return true }, "", 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				receiver, lost := &robot{refuses: c.refuses, began: time.Now()}, 0
				w, err := NewWebhook(WebhookOptions{URL: "http://127.0.0.1/", Warn: func(error) { lost++ }})
				exporttest.Check(t, err)
				w.client.Transport = receiver
				for minute := range 40 {
					var open []triage.Finding
					if minute < 5 {
						open = append(open, exporttest.Breakdown("a", 0, "product:7"))
					}
					if minute >= 2 && minute < 20 {
						open = append(open, exporttest.Breakdown("b", 120, "user:7"))
					}
					exporttest.Check(t, w.Write(exporttest.Frame(60*minute, open...)))
					time.Sleep(time.Minute)
				}
				exporttest.Check(t, w.Close())
				if got := strings.Join(receiver.took, ", "); got != c.want || lost != c.lost {
					t.Errorf("got  %s, and %d lost\nwant %s", got, lost, c.want)
				}
			})
		})
	}
}

func TestALongAlertFitsEveryChat(t *testing.T) {
	const discord = 2000
	f := exporttest.Breakdown("b1", 0, "商品:"+strings.Repeat("长", 330))
	f.Actions = []triage.Action{triage.Warm}
	for i := range 8 {
		f.Queries = append(f.Queries, triage.Query{Shape: fmt.Sprintf("SELECT %sid FROM 商品%d WHERE id = ?", strings.Repeat("名称, ", 225), i)})
		f.Evidence = append(f.Evidence, triage.M("table.value", triage.Key(fmt.Sprint(i, f.Keys[0]))))
	}
	wordy, err := parseTemplate([]byte(`{"text":"{{title}}\n{{summary}}\n{{text}}"}`))
	exporttest.Check(t, err)
	for _, lang := range []text.Lang{text.English, text.Chinese} {
		p := newPost(text.Printer{Lang: lang}, "PROD", newChat(nil).add(exporttest.Frame(0, f))[0])
		var templated struct{ Text string }
		exporttest.Check(t, json.Unmarshal(wordy.render(p), &templated))
		if len(p.Text) > discord || len(templated.Text) > discord {
			t.Errorf("%d bytes, and %d in a template", len(p.Text), len(templated.Text))
		}
		exporttest.Contains(t, p.Text, "FROM 商品0 WHERE id = ?", "warm")
	}
}
