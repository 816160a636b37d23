package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxEntries bounds the keys of a file: checking for duplicates takes quadratic time.
const maxEntries = 5000

// entry is one key of a TOML file, or the start of one table in an array of them.
// The library's decoder would lose the lines, which every error here names.
type entry struct {
	key    string // dotted, in lower case, with _ for -
	line   int
	values []string
	array  bool
	opens  bool // [[key]]
}

type flattener struct {
	parser  unstable.Parser
	entries []entry
	// The last place whose line is known, so that each byte is counted once.
	offset, line int
}

// parseTOML lists the entries in order. An error begins with the line.
func parseTOML(content string) ([]entry, error) {
	f := flattener{line: 1}
	f.parser.Reset([]byte(content))
	var table string
	for f.parser.NextExpression() && len(f.entries) <= maxEntries {
		switch node := f.parser.Expression(); node.Kind {
		case unstable.KeyValue:
			f.keyValue(table, node)
		case unstable.Table, unstable.ArrayTable:
			table = f.key(node)
			if node.Kind == unstable.ArrayTable {
				f.entries = append(f.entries, entry{key: table, line: f.line, opens: true})
			}
			table += "."
		default:
		}
	}
	if len(f.entries) > maxEntries {
		return nil, fmt.Errorf("%d: the file has more than %d keys", f.line, maxEntries)
	}
	if err := toml.Unmarshal([]byte(content), &map[string]any{}); err != nil {
		return nil, explainTOML(content, err)
	}
	return f.entries, nil
}

// explainTOML keeps the library's words only where they cannot quote a piece of a password.
func explainTOML(content string, err error) error {
	row := 1
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ = e.Position()
	}
	lines := strings.Split(content, "\n")
	line, said := lines[min(max(row, 1), len(lines))-1], err.Error()
	reason := `not valid TOML; write key = "value", with the quotes`
	switch {
	case strings.Contains(said, "already"):
		reason = `this key or table is given twice; for several values write a list, ["a", "b"]`
	case strings.Contains(said, "UTF-8"):
		reason = "not UTF-8; save the file as UTF-8"
	case strings.ContainsAny(line, "“”‘’＝\u00a0\u3000"):
		reason = `has curly quotes, or a wide or non-breaking character; retype it with plain ", = and spaces`
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		reason = "lines end in CR alone; save the file with LF or CRLF"
	case strings.Contains(said, "escape"):
		reason = `a backslash in "double quotes" starts an escape; put this value in 'single quotes'`
	}
	return fmt.Errorf("%d: %s", row, reason)
}

// key also moves the line count to the node.
func (f *flattener) key(node *unstable.Node) string {
	var parts []string
	for it := node.Key(); it.Next(); {
		f.moveTo(it.Node())
		parts = append(parts, strings.ReplaceAll(strings.ToLower(string(it.Node().Data)), "-", "_"))
	}
	return strings.Join(parts, ".")
}

func (f *flattener) moveTo(node *unstable.Node) {
	if offset := int(node.Raw.Offset); offset > f.offset {
		f.line += strings.Count(string(f.parser.Data()[f.offset:offset]), "\n")
		f.offset = offset
	}
}

func (f *flattener) keyValue(table string, node *unstable.Node) {
	e := entry{key: table + f.key(node)}
	e.line = f.line
	switch value := node.Value(); value.Kind {
	case unstable.InlineTable:
		f.inline(e.key, value)
		return
	case unstable.Array:
		e.array = true
		for it := value.Children(); it.Next(); {
			if it.Node().Kind != unstable.InlineTable {
				e.values = append(e.values, scalar(it.Node()))
				continue
			}
			f.moveTo(it.Node())
			f.entries = append(f.entries, entry{key: e.key, line: f.line, opens: true})
			f.inline(e.key, it.Node())
		}
	default:
		e.values = []string{scalar(value)}
	}
	if len(e.values) > 0 {
		f.entries = append(f.entries, e)
	}
}

func (f *flattener) inline(key string, table *unstable.Node) {
	for it := table.Children(); it.Next(); {
		f.keyValue(key+".", it.Node())
	}
}

func scalar(node *unstable.Node) string {
	if node.Kind == unstable.Integer || node.Kind == unstable.Float {
		return strings.ReplaceAll(string(node.Data), "_", "")
	}
	return string(node.Data)
}
