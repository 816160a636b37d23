package ui

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestABlockingLineIsCopiedUnlessTheScreenRedacts(t *testing.T) {
	for redact, want := range map[bool]string{false: "src 203.0.113.9", true: "not 203.0"} {
		r := newRig(snapshot(true, 60), 80, 24, func(o *Options, w *world) {
			o.Printer.Redact = redact
			w.amend = func(p *triage.Plan) {
				p.Action, p.Source = triage.Block, "http-request deny if { src 203.0.113.9 }\n"
				p.Fields = []triage.Field{{Name: "client", Label: say("client"), Value: "203.0.113.9"}}
			}
		})
		r.keys("c").shows(t, want)
		if r.keys("y"); strings.Contains(r.world.sent, "\x1b]52;") == redact {
			t.Errorf("with redact %v it sent %q", redact, r.world.sent)
		}
	}
}
