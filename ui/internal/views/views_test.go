package views

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestTheHelpNamesEveryTab(t *testing.T) {
	for _, p := range []text.Printer{{}, {Lang: text.Chinese}} {
		help := p.T("screen.bind.views")
		for _, view := range Tabs {
			if name := p.Msg(view.Tab); !strings.Contains(help, name) {
				t.Errorf("%q lacks %q", help, name)
			}
		}
	}
}
