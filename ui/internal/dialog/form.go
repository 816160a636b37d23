package dialog

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
	"github.com/cachetriage/cachetriage/ui/internal/pane"
)

const maxField = 4096 // characters

// form edits a plan's fields in place.
type form struct {
	fields []triage.Field
	edits  []triage.Field // only what the operator changed, so that the rest can follow from it
	active bool
	at     int
	editor *editor // nil on a field of choices
	began  string  // the editor's first text
}

// show takes the fields of a new plan, and keeps the place if that field is still there.
func (f *form) show(fields []triage.Field) {
	if f.active {
		name := f.fields[f.at].Name
		f.at = slices.IndexFunc(fields, func(field triage.Field) bool { return field.Name == name })
		f.active = f.at >= 0 && (len(fields[f.at].Choices) == 0) == (f.editor != nil)
	}
	f.fields = slices.Clone(fields)
}

// begin goes to the first field that is empty, else to the first; or, backwards, to the last.
func (f *form) begin(p text.Printer, backwards bool) {
	if backwards {
		f.enter(p, len(f.fields)-1)
		return
	}
	f.enter(p, max(0, slices.IndexFunc(f.fields, func(field triage.Field) bool { return field.Value == "" })))
}

// prompt puts the cursor in the field that the plan waits for, unless the operator is typing elsewhere.
func (f *form) prompt(p text.Printer, name string) {
	if at := slices.IndexFunc(f.fields, func(field triage.Field) bool { return field.Name == name }); at >= 0 && !f.active {
		f.enter(p, at)
	}
}

func (f *form) enter(p text.Printer, at int) {
	f.active, f.at, f.editor = true, at, nil
	if field := f.fields[at]; len(field.Choices) == 0 {
		f.editor = newEditor(p.Escape(field.Value), maxField)
		f.began = f.editor.value()
	}
}

// key reports whether a value changed, so that the plan must be made again.
func (f *form) key(p text.Printer, k tea.KeyMsg) (changed bool) {
	field := f.fields[f.at]
	switch key := k.String(); {
	case key == "esc":
		f.active = false
	case key == "enter":
		f.active = false
		return f.commit()
	case key == "tab", key == "down":
		defer f.enter(p, (f.at+1)%len(f.fields))
		return f.commit()
	case key == "shift+tab", key == "up":
		defer f.enter(p, (f.at+len(f.fields)-1)%len(f.fields))
		return f.commit()
	case f.editor != nil:
		f.editor.key(k)
	case key == "left", key == "right", key == " ":
		n, step := len(field.Choices), 1
		if key == "left" {
			step = n - 1
		}
		f.set(field.Choices[(max(slices.Index(field.Choices, field.Value), 0)+step)%n])
		return true
	}
	return false
}

func (f *form) commit() bool {
	if f.editor == nil || f.editor.value() == f.began {
		return false
	}
	f.set(text.Unescape(f.editor.value()))
	return true
}

func (f *form) set(value string) {
	field := &f.fields[f.at]
	field.Value = value
	f.edits = append(slices.DeleteFunc(f.edits, func(e triage.Field) bool { return e.Name == field.Name }), *field)
}

// indent is the column where the values begin.
func (f *form) indent(s *pane.Scene, w int) int {
	indent := 11
	for _, field := range f.fields {
		indent = max(indent, min(grid.Plain(s.Msg(field.Label)).Width()+4, w/3))
	}
	return indent
}

// lines has one row for each field.
func (f *form) lines(s *pane.Scene, w int) []grid.Line {
	indent := f.indent(s, w) - 2
	rows := make([]grid.Line, len(f.fields))
	for i, field := range f.fields {
		current := f.active && i == f.at
		sign, value := grid.Faint(s.Glyphs.Pointer), grid.Styled(themes.Accent, fieldValue(s, field.Name, field.Value))
		switch {
		case current && f.editor != nil:
			value = f.editor.line(w - indent - 2)
		case current:
			value = choices(s, field, w-indent-2)
		case field.Value == "":
			value = grid.Muted(s.T("screen.plan.unset"))
		}
		if current {
			sign = sign.As(themes.Accent)
		}
		rows[i] = grid.Concat(sign, grid.Space(1), grid.Muted(s.Msg(field.Label)).Cut(indent-1, s.Glyphs.Cut).Pad(indent), value)
	}
	return rows
}

// fieldValue hides, under redaction, what may hold an id or a name. A field that is being typed in shows as it is.
func fieldValue(s *pane.Scene, name, value string) string {
	if s.Redact {
		switch name {
		case "keys", "shape":
			return s.Arg(triage.List(triage.Key, strings.Fields(value)))
		case "pattern", "all", "family", "filter":
			return s.Pattern(value)
		case "query", "ids":
			return s.SQL(value)
		case "match", "url", "pages", "public":
			return s.ID(value)
		}
	}
	return s.Escape(value)
}

func choices(s *pane.Scene, field triage.Field, w int) grid.Line {
	var all []grid.Line
	for _, choice := range field.Choices {
		role := themes.Muted
		if choice == field.Value {
			role = themes.Selected
		}
		all = append(all, grid.Styled(role, " "+fieldValue(s, field.Name, choice)+" "))
	}
	return grid.FirstFit(w, grid.Concat(all...), grid.Concat(grid.Muted(s.Glyphs.Left), grid.Styled(themes.Selected, " "+fieldValue(s, field.Name, field.Value)+" "), grid.Muted(s.Glyphs.Right)))
}

func (f *form) hints(s *pane.Scene) []grid.Line {
	hints := []grid.Line{pane.Hint("enter", s.T("screen.key.done")), pane.Hint("tab", s.T("screen.key.next-field"))}
	if f.editor == nil {
		return append(hints, pane.Hint(s.Glyphs.Left+s.Glyphs.Right, s.T("screen.key.change")))
	}
	return append(hints, pane.Hint("ctrl+u", s.T("screen.key.clear")), pane.Hint("esc", s.T("screen.key.drop-edit")))
}
