package detect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnTheDecisionTable(t *testing.T) {
	claims := func(signs ...rules.Sign) string {
		var list []string
		for _, sign := range signs {
			list = append(list, text.Printer{}.Msg(sign.Claim))
		}
		return strings.Join(list, "<br>")
	}
	table := manual.Table{{"Finding", "Account", "Redis shows", "MySQL shows", "Direct sign"}}
	for _, row := range rules.Table {
		title := slices.DeleteFunc([]string{string(row.Kind), string(row.Cause), string(row.Variant)}, func(s string) bool { return s == "" })
		table.Add(manual.Code(title...), string(row.Account), claims(row.Cache...), claims(row.Database...), claims(row.Direct))
	}
	manual.Generate(t, "decision table", table.String())
}
