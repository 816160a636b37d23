package detect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/detect/internal/rules"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestTheManualShowsTheRowsThatRun(t *testing.T) {
	claims := func(signs ...rules.Sign) string {
		var list []string
		for _, sign := range signs {
			list = append(list, text.Printer{}.Msg(sign.Claim))
		}
		return strings.Join(list, "<br>")
	}
	var table strings.Builder
	table.WriteString("| Finding | Account | Redis shows | MySQL shows | Direct sign |\n|---|---|---|---|---|\n")
	for _, row := range rules.Table {
		title := slices.DeleteFunc([]string{string(row.Kind), string(row.Cause), string(row.Variant)}, func(s string) bool { return s == "" })
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s |\n", strings.Join(title, "`, `"), row.Account, claims(row.Cache...), claims(row.Database...), claims(row.Direct))
	}
	wantInManual(t, "detection.md", `\| Finding \| Account .*\n(\|.*\n)*`, table.String())
}
