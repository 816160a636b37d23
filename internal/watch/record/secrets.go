package record

import (
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// dropSecrets cuts each statement of a frame just read down to what may be kept.
// The first release stored them all whole, CREATE USER … IDENTIFIED BY included.
func dropSecrets(f *triage.Frame) {
	for _, found := range f.Verdict.Findings {
		for i := range found.Queries {
			keepOnly(&found.Queries[i].Example)
		}
	}
	d := f.Sample.Detail
	if d == nil {
		return
	}
	for i := range d.SlowSQL {
		keepOnly(&d.SlowSQL[i].SQL)
	}
	if d.Statements != nil {
		for i := range d.Statements.List {
			keepOnly(&d.Statements.List[i].Example)
		}
	}
	if d.Processes != nil {
		for i := range d.Processes.Running {
			if pile := &d.Processes.Running[i]; keepOnly(&pile.Example) {
				pile.Values, pile.ID = nil, ""
			}
		}
	}
}

// keepOnly reports whether the statement had values that may not be kept.
func keepOnly(text *string) (dropped bool) {
	if !sqltext.HasPrivateValues(*text) {
		return false
	}
	*text = sqltext.Keep(*text)
	return true
}
