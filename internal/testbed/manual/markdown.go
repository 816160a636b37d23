package manual

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Table is a Markdown table whose first row is its heading.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

func (t Table) String() string {
	var out strings.Builder
	for i, row := range t {
		for _, cell := range row {
			out.WriteString(strings.TrimRight("| "+strings.ReplaceAll(cell, "|", `\|`), " ") + " ")
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

// Code lists names, each as code.
func Code(names ...string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

// Fenced is a code block. Its info is a language, and perhaps a label for Block.
func Fenced(info, code string) string {
	return "```" + info + "\n" + strings.TrimSpace(code) + "\n```\n\n"
}

// Flags lists flags with their help, one an item.
func Flags(flags []*pflag.Flag) string {
	var out strings.Builder
	for _, flag := range flags {
		value, help := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			help += " (default " + flag.DefValue + ")"
		}
		out.WriteString("- " + Code(strings.TrimSpace("--"+flag.Name+" "+value)) + ": " + strings.ReplaceAll(help, "*", `\*`) + "\n")
	}
	return out.String()
}
