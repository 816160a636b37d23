package cure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Option is a field of a plan, which `fix` takes as a flag of the same name.
type Option struct {
	Name   string
	Switch bool // its value is Yes or No
	Bytes  bool // it holds a key or a pattern, which the command line takes with \xNN escapes
	// Redact, if set, gives what the journal may keep of the value under --redact.
	Redact       func(string) string
	Unjournalled bool
}

// Usage is the help of the option's flag.
func (o Option) Usage() triage.Msg { return triage.M("cure.flag." + triage.Phrase(o.Name)) }

// The values of a switch.
const (
	Yes = "yes"
	No  = "no"
)

// The options that several cures have. OptKeys takes keys as JoinKeys writes them.
var (
	OptKeys       = Option{Name: "keys", Bytes: true, Unjournalled: true}
	OptPattern    = Option{Name: "pattern", Bytes: true, Redact: keyname.RedactPattern}
	OptFamily     = Option{Name: "family", Bytes: true, Redact: keyname.RedactPattern}
	OptQuery      = Option{Name: "query", Redact: shapeOfSQL}
	OptEncoding   = Option{Name: "encoding"}
	OptIDs        = Option{Name: "ids", Redact: shapeOfSQL}
	OptTTL        = Option{Name: "ttl"}
	OptRate       = Option{Name: "rate"}
	OptUnverified = Option{Name: "unverified", Switch: true}
	OptServer     = Option{Name: "server"}
)

func shapeOfSQL(text string) string { return sqltext.Parse(text).Shape }

// MaxKeys is how many keys one plan may name.
const MaxKeys = 1000

// Given returns what the operator put in a field, if anything.
func (p *Planner) Given(o Option) (string, bool) {
	i := slices.IndexFunc(p.Request.Fields, func(f triage.Field) bool { return f.Name == o.Name })
	if i < 0 {
		return "", false
	}
	if value := p.Request.Fields[i].Value; o.Bytes {
		return value, true
	}
	return strings.TrimSpace(p.Request.Fields[i].Value), true
}

// AnyGiven reports whether the operator put a value in one of the fields.
func (p *Planner) AnyGiven(options ...Option) bool {
	return slices.ContainsFunc(options, func(o Option) bool {
		value, _ := p.Given(o)
		return value != ""
	})
}

// Ask holds the plan up for a field that only the operator can fill in.
func (p *Planner) Ask(o Option, id triage.Phrase, args ...triage.Arg) error {
	p.Sheet.Asks = o.Name
	return triage.Refuse(id, args...)
}

// ShowField lists a field in the plan.
func (p *Planner) ShowField(o Option, value string, choices ...string) string {
	p.Sheet.Fields = slices.DeleteFunc(p.Sheet.Fields, func(f triage.Field) bool { return f.Name == o.Name })
	p.Sheet.Fields = append(p.Sheet.Fields, triage.Field{Name: o.Name, Label: triage.M("cure.field." + triage.Phrase(o.Name)), Value: value, Choices: choices})
	return value
}

// Text lists a field and returns the operator's value, or else the draft.
func (p *Planner) Text(o Option, draft string, choices ...string) string {
	value, _ := p.Given(o)
	if value != "" && len(choices) > 0 && !slices.Contains(choices, value) {
		p.Reject("cure.bad.choice", triage.Name(o.Name), triage.Name(value), triage.List(triage.Name, choices))
		value = ""
	}
	return p.ShowField(o, cmp.Or(value, draft), choices...)
}

// Reject blocks the plan for a field that makes no sense, once all the fields are listed.
func (p *Planner) Reject(id triage.Phrase, args ...triage.Arg) {
	p.badField = cmp.Or(p.badField, triage.Refuse(id, args...))
}

// Switch lists a switch, and reports whether it is on.
func (p *Planner) Switch(o Option) bool { return p.Text(o, No, No, Yes) == Yes }

// Number is Text for a whole number within bounds.
func (p *Planner) Number(o Option, draft, least, most int) int {
	value := p.Text(o, strconv.Itoa(draft))
	n, err := strconv.Atoi(value)
	if err != nil || n < least || n > most {
		p.Reject("cure.bad.number", triage.Name(o.Name), triage.Name(value), triage.Count(least), triage.Count(most))
		return draft
	}
	return n
}

// Duration is Text for a length of time within bounds.
func (p *Planner) Duration(o Option, draft, least, most time.Duration) time.Duration {
	draft = min(max(draft, least), most)
	value := p.Text(o, spell(draft))
	d, err := time.ParseDuration(value)
	if err != nil || d < least || d > most {
		p.Reject("cure.bad.duration", triage.Name(o.Name), triage.Name(value), triage.Name(spell(least)), triage.Name(spell(most)))
		return draft
	}
	return d
}

// spell writes 30m, where Duration.String has 30m0s.
func spell(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = s[:len(s)-2]
	}
	if strings.HasSuffix(s, "h0m") {
		s = s[:len(s)-2]
	}
	return s
}

// NamedKeys returns the operator's keys, or else the draft, each once.
func (p *Planner) NamedKeys(draft []string) ([]string, error) {
	keys := Distinct(splitKeys(p.Text(OptKeys, JoinKeys(draft))))
	switch {
	case len(keys) == 0:
		return nil, triage.Refuse("cure.no.keys")
	case len(keys) > MaxKeys:
		return nil, triage.Refuse("cure.no.too-many", triage.Count(len(keys)), triage.Count(MaxKeys))
	case slices.ContainsFunc(keys, func(key string) bool { return len(key) >= keyname.MaxKey }):
		return nil, triage.Refuse("cure.no.long-key", triage.Count(keyname.MaxKey))
	}
	p.Subjects = keys
	return keys, nil
}

// JoinKeys makes the value of OptKeys: keys with spaces between, in Go's quotes where they need them.
func JoinKeys(keys []string) string {
	words := slices.Clone(keys)
	for i, key := range words {
		if key == "" || key[0] == '"' || strings.Contains(key, " ") {
			words[i] = strconv.Quote(key)
		}
	}
	return strings.Join(words, " ")
}

func splitKeys(value string) []string {
	var keys []string
	for value = strings.TrimLeft(value, " "); value != ""; value = strings.TrimLeft(value, " ") {
		key, rest, _ := strings.Cut(value, " ")
		if quoted, err := strconv.QuotedPrefix(value); err == nil && value[0] == '"' {
			key, _ = strconv.Unquote(quoted)
			rest = value[len(quoted):]
		}
		keys, value = append(keys, key), rest
	}
	return keys
}
