package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/exporttest"
)

var shanghai = time.FixedZone("CST", 8*3600)

// story is ten minutes with two marks and one cured breakdown.
func story(key, label string) func(n int) triage.Frame {
	return func(n int) triage.Frame {
		f := exporttest.Frame(n)
		if n >= 300 && n < 320 {
			found := exporttest.Breakdown("b1", 299, key)
			found.Hosts = []triage.Host{{Name: label, Count: 3}}
			f = exporttest.Frame(n, found)
		}
		if e, ok := map[int]triage.Event{
			100: {Kind: triage.Marked, Label: "warm-up", Text: exporttest.Words(triage.Name("warm-up"))},
			200: {Kind: triage.Marked, Label: label, Text: exporttest.Words(triage.Name(label))},
			300: {Kind: triage.Opened, Finding: "b1", Text: exporttest.Words(triage.Key(key))},
			315: {Kind: triage.Cured, Finding: "another process's", Label: "warm", Text: exporttest.Words(triage.Name("warming"), triage.Key(key))},
			325: {Kind: triage.Proved, Label: "warm", Text: exporttest.Words(triage.Name("worked"))},
		}[n]; ok {
			e.At = exporttest.Second(n)
			f.Events = []triage.Event{e}
		}
		return f
	}
}

func reportOn(t *testing.T, p text.Printer, name string, seconds, step int, at func(n int) triage.Frame) (r *Report, markdown, page string) {
	t.Helper()
	r, err := New(t.Context(), Options{
		Name: name, Interval: time.Duration(step) * time.Second, From: exporttest.Second(0), To: exporttest.Second(seconds - step), Printer: p,
		Frames: func(from, to time.Time) iter.Seq2[triage.Frame, error] {
			return func(yield func(triage.Frame, error) bool) {
				for n := int(from.Sub(exporttest.Epoch).Seconds()) / step * step; !exporttest.Second(n).After(to); n += step {
					if f := at(n); !f.Sample.At.IsZero() && !yield(f, nil) {
						return
					}
				}
			}
		},
	})
	exporttest.Check(t, err)
	var m, h strings.Builder
	exporttest.Check(t, errors.Join(r.WriteMarkdown(&m), r.WriteHTML(t.Context(), &h)))
	return r, m.String(), h.String()
}

func TestAReportTellsTheStory(t *testing.T) {
	_, markdown, page := reportOn(t, text.Printer{Zone: shanghai}, "PROD", 600, 1, story("product:10086", "run 2"))
	exporttest.Contains(t, markdown,
		"# Cache report: PROD\n", "2026-01-05 22:00:00 to 2026-01-05 22:09:59 (CST, UTC+08:00)", "Redis 8.8.0 cache1:6379, MySQL 8.4.2 db1:3306",
		"| 1 | 22:04:59 | 20 s | **incident** | breakdown | `product:10086` | 2,900/s |",
		"- about `SELECT name FROM products WHERE id = '10086'`\n", "```sql\nSELECT name FROM products WHERE id = ?\n```",
		"### Cures\n\n- 22:05:15 about warming, `product:10086`\n- 22:05:25 about worked\n",
		"| DB reads | 50/s | 2,900/s |", "- ✓ about which key (about `product:10086`)\n",
		"| warm-up | 22:01:40 | 100 s | 95% (95%) | 50/s (50/s) | 12 (12) |  |", "| run 2 | 22:03:20 | 7 min | 93% (60%) | 192/s (2,900/s) | 12 (12) | breakdown |",
		"| Time (UTC+08:00) | Event |", "▁██▁")
	exporttest.Contains(t, page, `<a href="#finding-1">`, `id="finding-1"`, "<code>product:10086</code>", ">22:05:00</text>", ">3,000/s</text>", ">warm</text>")
	if n := strings.Count(page, "<svg"); n != 2 {
		t.Errorf("%d figures, want the overview and the finding's", n)
	}
	exporttest.Lacks(t, page+markdown, "NaN", "%!", "report.", "Probe")

	_, markdown, page = reportOn(t, text.Printer{Redact: true, Lang: text.Chinese}, "", 600, 1, story("product:10086", "run 2"))
	exporttest.Contains(t, markdown, "`product:*`", "缓存击穿")
	exporttest.Lacks(t, page+markdown, "10086")
}

func TestAFindingThatIsOverIsToldInThePast(t *testing.T) {
	for seconds, want := range map[int]string{310: "and is still missing; 9 requests are", 600: "and stayed missing; 9 requests were"} {
		_, markdown, _ := reportOn(t, text.Printer{}, "", seconds, 1, func(n int) triage.Frame {
			f := story("product:7", "")(n)
			for i := range f.Verdict.Findings {
				lost, crowd := triage.M("breakdown.expired", triage.Key("product:7"), triage.Clock(exporttest.Epoch)), triage.M("breakdown.crowd", triage.Count(9))
				f.Verdict.Findings[i].Variant, f.Verdict.Findings[i].Summary = triage.Starved, triage.M("breakdown.starved", triage.Sub(lost), triage.Sub(crowd))
			}
			return f
		})
		exporttest.Contains(t, markdown, want)
		exporttest.Lacks(t, strings.Replace(markdown, want, "", 1), "still")
	}
}

func TestTheLabelsOfAnAxisAreWhole(t *testing.T) {
	const halfALetter = 4 // at most, in the picture's units
	for _, seconds := range []int{61, 601, 86401} {
		_, _, page := reportOn(t, text.Printer{Zone: time.UTC}, "", seconds+seconds/61-1, seconds/61, func(n int) triage.Frame { return exporttest.Frame(n) })
		labels := regexp.MustCompile(`<text x="([\d.]+)" y="\d+" text-anchor="middle">([^<]+)`).FindAllStringSubmatch(page, -1)
		last := labels[len(labels)-1]
		if svgRight+halfALetter*len(last[2]) > svgWidth {
			t.Errorf("%s would be cut off at the end of the axis", last[2])
		}
	}
	for high := range 200 {
		if top := axisTop(triage.Connected, float64(high)); top < float64(high) || math.Mod(top, 2) != 0 {
			t.Errorf("the axis for %d connections goes to %v", high, top)
		}
	}
}

func TestHostileTextStaysTextInReports(t *testing.T) {
	_, markdown, page := reportOn(t, text.Printer{}, exporttest.Hostile, 600, 1, story("product:"+exporttest.Hostile, exporttest.Hostile))
	exporttest.Lacks(t, page+markdown, "\x1b", "\x01", "\x04", "\xff")

	allowed := strings.Fields("html head meta title style body main h1 h2 h3 p ul li div table thead tbody tr th td a span code pre figure figcaption i svg g rect path text")
	decoder := xml.NewDecoder(strings.NewReader(page))
	decoder.AutoClose, decoder.Strict = []string{"meta"}, false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		exporttest.Check(t, err)
		if e, ok := token.(xml.StartElement); ok {
			links := slices.ContainsFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == "src" || a.Name.Local == "href" && a.Value[0] != '#' })
			if !slices.Contains(allowed, e.Name.Local) || links {
				t.Errorf("the page has %+v", e)
			}
		}
	}

	// What is left without code and escapes is what a renderer would take for markup.
	bare := regexp.MustCompile("(?s)\\\\.|```.*?```|`[^`]*`").ReplaceAllString(markdown, "")
	exporttest.Lacks(t, bare, "<script", "<!channel", "](", "://", "\n# {{")
	columns := 0
	for line := range strings.Lines(markdown) {
		bars := strings.Count(line, "|") - strings.Count(line, `\|`)
		if line[0] != '|' {
			columns = 0
		} else if columns == 0 {
			columns = bars
		} else if bars != columns {
			t.Errorf("%d bars, want %d: %s", bars, columns, line)
		}
	}
}

func TestWhatWasNotMeasuredIsABreakInTheLine(t *testing.T) {
	_, _, page := reportOn(t, text.Printer{}, "", 100, 1, func(n int) triage.Frame {
		switch {
		case n >= 20 && n < 30:
			return exporttest.Blind(n)
		case n >= 60 && n < 70:
			return triage.Frame{}
		}
		return exporttest.Frame(n)
	})
	line := regexp.MustCompile(`class="line" d="([^"]*)"`).FindStringSubmatch(page)[1]
	if n := strings.Count(line, "M"); n != 3 || strings.Count(page, `class="state healthy"`) != 3 {
		t.Errorf("the line has %d parts: %s", n, line)
	}
}

func TestAWeekOfTroubleMakesABoundedReport(t *testing.T) {
	const week, step = 7 * 86400, 60
	r, markdown, page := reportOn(t, text.Printer{Zone: time.UTC}, "", week, step, func(n int) triage.Frame {
		found := exporttest.Breakdown(fmt.Sprint(n), n, "product:7")
		found.HasImpact = n == step
		f := exporttest.Frame(n, found)
		f.Events = []triage.Event{{At: exporttest.Second(n), Kind: triage.Opened, Finding: found.ID}}
		if n == 0 {
			f.Events = append(f.Events, triage.Event{At: exporttest.Epoch, Kind: triage.Cured, Label: "the first cure"})
		}
		return f
	})
	if len(r.episodes.List) != maxFindings || len(r.events) != maxEvents || len(page) > 1<<20 {
		t.Errorf("%d findings, %d events, %d bytes", len(r.episodes.List), len(r.events), len(page))
	}
	exporttest.Contains(t, markdown, "9,880 more findings are not listed", "9,081 more events", "| 2026-01-05 14:01:00 | 0 s | **incident**", "the first cure")
}
