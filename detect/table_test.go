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
	claims := func(signs []rules.Sign) string {
		var list []string
		for _, sign := range signs {
			list = append(list, text.Printer{}.Msg(sign.Claim))
		}
		return strings.Join(list, "<br>")
	}
	var table strings.Builder
	table.WriteString("| Finding | All of these | None of these | Each adds confidence |\n|---|---|---|---|\n")
	for _, row := range rules.Table {
		title := slices.DeleteFunc([]string{string(row.Kind), string(row.Cause), string(row.Variant)}, func(s string) bool { return s == "" })
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", strings.Join(title, "`, `"), claims(row.Needs), claims(row.Unless), claims(row.Supports))
	}
	wantInManual(t, "detection.md", `\| Finding \| All of these .*\n(\|.*\n)*`, table.String())
}
