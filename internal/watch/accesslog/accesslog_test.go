package accesslog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, lines string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	_, err = f.WriteString(lines)
	must(t, err)
	must(t, f.Close())
}

func TestTailFollowsRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "access.log")
	write(t, path, "old\nhalf of an old")
	tail, err := openTail(path)
	must(t, err)
	defer func() { _ = tail.file.Close() }()
	lines := func() (got []string) {
		must(t, tail.read(func(line string) { got = append(got, strings.TrimSpace(line)) }))
		return got
	}
	gives := func(when, want string) {
		t.Helper()
		if got := strings.Join(lines(), " "); got != want {
			t.Errorf("%s: read %.80q, want %q", when, got, want)
		}
	}
	write(t, path, " line\na\nb")
	gives("at first", "a")
	write(t, path, "c\n"+strings.Repeat("x", 3*maxLine)+"\nd\n")
	gives("around a huge line", "bc d")

	must(t, os.Rename(path, path+".1"))
	write(t, path+".1", "e\n")
	gives("with no new file yet", "e")
	write(t, path, "")
	gives("before the server has reopened it", "")
	write(t, path+".1", "f\n")
	write(t, path, "g\nh\n")
	gives("after a rename", "f g h")

	must(t, os.Truncate(path, 0))
	write(t, path, "i\n")
	gives("after a truncation", "i")

	write(t, path, strings.Repeat("seven..\n", maxRead/4))
	if got := lines(); len(got) != maxRead/8 || got[0] != "seven.." {
		t.Errorf("of a flood it read %d lines, from %q", len(got), got[0])
	}
}

func TestWrongFilesAreNamed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "error.log")
	for name, want := range map[string]string{dir: "not a plain file", path: "no such file"} {
		if _, err := Open(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	s := newSite(t)
	write(t, s.path, strings.Repeat("2026/01/05 [error] upstream timed out\n", strangeLines))
	if err := s.read(s.now); err == nil || !strings.Contains(err.Error(), "not in the common or the combined format") {
		t.Errorf("an error log gave %v", err)
	}
}

// site writes a log, and polls it a second at a time.
type site struct {
	*Watcher
	t    *testing.T
	path string
	now  time.Time
	n    int

	flushEvery int // seconds for which the server holds its lines back; 0 for none
	held       strings.Builder
	proxy      string // "" if the visitors come directly
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{t: t, path: filepath.Join(t.TempDir(), "access.log")}
	write(t, s.path, "")
	var err error
	s.Watcher, err = Open(s.path)
	must(t, err)
	t.Cleanup(func() { _ = s.tail.file.Close() })
	s.now = s.lastLine.Truncate(time.Second)
	return s
}

// visits is so many requests a second. A # in the client or the path stands for a number that changes.
type visits struct {
	rate         int
	client, path string
}

// play returns what the last poll says of the finding, which may be nil.
func (s *site) play(seconds int, f *triage.Finding, extra ...visits) triage.Finding {
	usual := []visits{{60, "visitor#", "/articles/a#/"}, {20, "10.0.0.7", "/health"}, {10, "visitor#", "/shop/products/#"}}
	var annotated []triage.Finding
	for range seconds {
		for _, v := range slices.Concat(usual, extra) {
			for range v.rate {
				s.log(v)
			}
		}
		s.now = s.now.Add(time.Second)
		if s.flushEvery == 0 || s.now.Unix()%int64(s.flushEvery) == 0 {
			write(s.t, s.path, s.held.String())
			s.held.Reset()
		}
		must(s.t, s.read(s.now))
		var open []triage.Finding
		if f != nil {
			if len(extra) > 0 {
				f.Until = s.now
			}
			open = append(open, *f)
		}
		annotated = s.Annotate(s.now, open)
	}
	return append(annotated, triage.Finding{})[0]
}

func (s *site) log(v visits) {
	s.n++
	line := fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" 200 1 "-" "-" "%s"`, cmp.Or(s.proxy, v.client), s.now.Format("02/Jan/2006:15:04:05 -0700"), v.path, v.client)
	s.held.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(s.n)) + "\n")
}

func (s *site) fault() *triage.Finding {
	return &triage.Finding{ID: "1", Kind: triage.Penetration, Since: s.now, Until: s.now}
}

func says(t *testing.T, p text.Printer, f triage.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, line := range f.Evidence {
		got = append(got, p.Msg(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the evidence is %q, want %q", got, want)
	}
}

func TestAFindingNamesWhatRoseWithIt(t *testing.T) {
	s := newSite(t)
	s.play(30, nil)
	fault, bot := s.fault(), visits{150, "203.0.113.9", "/shop/products/#?token=SECRET"}
	want := []string{"URLs that rose with it: /shop/products/* at 160/s (usual 10/s)", "Clients that rose with it: 203.0.113.9 at 150/s (usual 0/s)"}
	says(t, text.Printer{}, s.play(3, fault, bot), want...)
	says(t, text.Printer{}, s.play(40, fault, bot), want...) // It does not become the usual.
	says(t, text.Printer{}, s.play(15, fault), want...)      // nor is it forgotten while the finding closes
}

func TestOneHotPageIsNamedAndRedacted(t *testing.T) {
	s := newSite(t)
	s.play(30, nil)
	f := s.play(4, s.fault(), visits{90, "visitor#", "/users/zebedee"}, visits{10, "203.0.113.9", "/users/zebedee"})
	says(t, text.Printer{}, f, "URLs that rose with it: /users/zebedee at 100/s (usual 0/s)", "Clients that rose with it: 203.0.113.9 at 10/s (usual 0/s)")
	says(t, text.Printer{Redact: true}, f, "URLs that rose with it: /users/* at 100/s (usual 0/s)", "Clients that rose with it: ? at 10/s (usual 0/s)")
}

func TestNobodyIsBlamedWhenNothingRose(t *testing.T) {
	s := newSite(t)
	s.play(30, nil)
	fault := s.fault()
	s.play(1, fault, visits{80, "198.51.100.4", "/static/#.png"}) // one browser's first page
	says(t, text.Printer{}, s.play(5, fault))
}

func TestWithNoUsualTheBusiestAreNotCalledRisen(t *testing.T) {
	s := newSite(t)
	says(t, text.Printer{}, s.play(3, s.fault(), visits{400, "203.0.113.9", "/p/#"}),
		"URLs that are busiest (their usual rates are not known): /p/* at 400/s, /articles/* at 60/s, /health at 20/s",
		"Clients that are busiest (their usual rates are not known): 203.0.113.9 at 400/s, 10.0.0.7 at 20/s")
}

func TestALogThatIsWrittenInBatchesIsTimedByItsStamps(t *testing.T) {
	s := newSite(t)
	s.flushEvery = 5
	s.play(30, nil)
	fault := s.fault()
	for range 10 {
		says(t, text.Printer{}, s.play(1, fault))
	}
	says(t, text.Printer{}, s.play(8, s.fault(), visits{150, "203.0.113.9", "/shop/products/#"}),
		"URLs that rose with it: /shop/products/* at 160/s (usual 10/s)", "Clients that rose with it: 203.0.113.9 at 150/s (usual 0/s)")
}

func TestABotBehindABalancerIsNamedWithItsParameter(t *testing.T) {
	s := newSite(t)
	s.proxy = "100.116.0.5"
	s.play(30, nil)
	f := s.play(3, s.fault(), visits{150, "203.0.113.9", "/?p=#&token=SECRET"})
	says(t, text.Printer{}, f, "URLs that rose with it: /?p=* at 150/s (usual 0/s)", "Clients that rose with it: 203.0.113.9 at 150/s (usual 0/s)")
	if !slices.Equal(f.Traffic.Proxies, []string{s.proxy}) {
		t.Errorf("the proxies are %q", f.Traffic.Proxies)
	}
}

func TestALogThatStopsIsNamed(t *testing.T) {
	s := newSite(t)
	s.play(3, nil)
	must(t, s.read(s.now.Add(leastSilence)))
	s.now = s.now.Add(time.Minute)
	if err := s.read(s.now); err == nil || !strings.Contains(err.Error(), "has stopped") {
		t.Errorf("a minute's silence gave %v", err)
	}
	s.play(1, nil)
	must(t, s.read(s.now.Add(time.Minute))) // It has shown that it can pause for so long.
}

func TestAStampOfAnotherClockIsPutRight(t *testing.T) {
	now := time.Date(2026, 1, 5, 14, 2, 17, 0, time.UTC)
	for _, c := range []struct{ stamp, want time.Duration }{
		{-5 * time.Second, -5 * time.Second},
		{5*time.Hour + 45*time.Minute - 5*time.Second, -5 * time.Second},
		{40 * time.Second, 0},
		{-6 * time.Minute, 0},
	} {
		if got := byOurClock(now.Add(c.stamp), now).Sub(now); got != c.want {
			t.Errorf("a stamp %v from now is timed at %v, want %v", c.stamp, got, c.want)
		}
	}
}
