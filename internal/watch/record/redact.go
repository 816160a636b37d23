package record

import (
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// Redacted returns a copy of f without key ids and SQL values.
func Redacted(f triage.Frame) triage.Frame { return rewritten(f, redaction{f.Sample.Patterns()}) }

// redaction is the policy of --redact.
type redaction struct{ families keyname.Set }

func (redaction) patterns(s keyname.Set) keyname.Set { return s.Redacted() }

func (r redaction) text(holds content, s string) string {
	switch holds {
	case holdsName:
		return keyname.RedactURLs(s)
	case holdsKey:
		return r.families.Redact(s)
	case holdsFamily:
		return r.families.RedactPattern(s)
	case holdsSQL:
		return sqltext.Parse(s).Shape
	case holdsError:
		return text.Printer{Redact: true}.Arg(triage.Arg{Kind: triage.ArgError, S: s})
	}
	return hidden
}
