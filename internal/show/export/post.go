package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// post is the default body of the webhook, and what a template draws on.
type post struct {
	Text     string       `json:"text"`
	Schema   int          `json:"schema"`
	Event    noticeEvent  `json:"event"`
	ID       string       `json:"id"`
	Kind     string       `json:"kind"`
	Severity triage.State `json:"severity"`
	State    triage.State `json:"state"`
	Name     string       `json:"name"`
	Time     string       `json:"time"`
	Since    string       `json:"since"`
	Times    int          `json:"times"`
	Title    string       `json:"title"`
	Summary  string       `json:"summary"`
	Finding  *jsonFinding `json:"finding,omitempty"`
}

const (
	// maxChat, in bytes, fits the smallest common limits: Discord's 2,000 characters and WeCom's 2,048 bytes.
	maxChat = 2000
	// longestLine, in characters, keeps one statement from crowding out the rest.
	longestLine = 300
)

func newPost(p text.Printer, name string, n notice) *post {
	p.Families = n.families
	title := triage.Sub(n.title)
	var headline triage.Msg
	switch lasted := triage.Duration(n.until.Sub(n.since)); {
	case n.event == noticeClosed && n.times > 1:
		headline = triage.M("hook.closed.repeats", title, triage.Count(n.times), triage.Clock(n.until))
	case n.event == noticeClosed:
		headline = triage.M("hook.closed", title, lasted)
	case n.event == noticeRepeated:
		headline = triage.M("hook.repeated", triage.Name(stateWord(p, n.severity)), title, triage.Duration(mergeWithin))
	case n.event == noticeUpdated && n.alert == "":
		headline = triage.M("hook.updated", triage.Name(stateWord(p, n.severity)), title)
	default:
		headline = triage.M("hook.opened", triage.Name(stateWord(p, n.severity)), title)
	}
	out := &post{
		Schema: schema, Event: n.event, ID: p.Words(n.id), Kind: n.kind, Severity: n.severity, State: n.state,
		Name: forChat(p.Words(name)), Time: JSONTime(n.at), Since: JSONTime(n.since), Times: n.times,
		Title: forChat(p.Msg(headline)), Summary: forChat(p.Msg(n.summary)),
	}
	lines := []string{"[" + strings.TrimSpace("cachetriage "+p.Words(name)) + "] " + p.Msg(headline)}
	if n.event == noticeClosed {
		if n.finding != nil {
			lines = append(lines, p.Msg(p.Brief(text.Past(n.summary))))
		}
		if n.state != "" {
			lines = append(lines, p.T("hook.state", triage.Sub(triage.Term(n.state))))
		}
	} else {
		lines = append(lines, p.Msg(p.Brief(n.summary)), p.T("hook.since", triage.Name(p.In(n.since).Format("2006-01-02 15:04:05 -07:00"))))
	}
	if n.finding != nil {
		english := jsonPrinter(p.Redact)
		english.Families = n.families
		out.Finding = new(findingJSON(english, *n.finding))
		if n.event != noticeClosed {
			lines = withExplanation(p, lines, *n.finding)
		}
	}
	out.Text = forChat(strings.Join(lines, "\n"))
	return out
}

// withExplanation adds as much of it as fits. The evidence goes first, from its end, and then all statements but the first.
func withExplanation(p text.Printer, lead []string, f triage.Finding) []string {
	for {
		lines := slices.Concat(lead, lists.Map(explain(p, f), func(line string) string { return "- " + p.Abridge(line, longestLine) }))
		switch {
		case len(withoutMarkup(strings.Join(lines, "\n"))) <= maxChat:
			return lines
		case len(f.Evidence) > 0:
			f.Evidence = f.Evidence[:len(f.Evidence)-1]
		case len(f.Queries) > 1:
			f.Queries = f.Queries[:len(f.Queries)-1]
		default:
			return lines
		}
	}
}

// chatMarkup is what would let a key's name ping a whole channel, or be a link.
var chatMarkup = regexp.MustCompile(`(?i)<[a-z!@#/]|@(all|channel|here|everyone)\b|\]\(|://|\bwww\.`)

func forChat(s string) string { return text.Shorten(withoutMarkup(s), maxChat) }

func withoutMarkup(s string) string {
	return chatMarkup.ReplaceAllStringFunc(s, func(markup string) string { return fmt.Sprintf(`\x%02x%s`, markup[0], markup[1:]) })
}
