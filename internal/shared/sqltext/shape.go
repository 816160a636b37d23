package sqltext

import "strings"

// shape writes the statement with ? for each value. Recordings hold shapes, so the spelling cannot change.
func (ts tokens) shape() string {
	var b strings.Builder
	previous := token{text: "("}
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		if t.kind == value {
			t = token{kind: placeholder, text: "?"}
		}
		if spaced(previous, t) {
			b.WriteByte(' ')
		}
		if previous.is("IN") || previous.is("VALUES") {
			if n := ts[i:].valueList(); n > 0 {
				b.WriteString("(...")
				i += n - 1
				t = ts[i]
			}
		}
		b.WriteString(t.text)
		previous = t
	}
	return b.String()
}

// valueList is the length of the bracketed list of values that ts begins with, or 0.
func (ts tokens) valueList() int {
	if !ts[0].is("(") {
		return 0
	}
	for i, t := range ts[1:] {
		switch {
		case t.kind == value || t.kind == placeholder || t.is(","):
		case t.is(")"):
			return i + 2
		default:
			return 0
		}
	}
	return 0
}

func spaced(previous, t token) bool {
	if previous.is("(") || previous.is(".") || previous.is("@") {
		return false
	}
	if t.is("(") {
		return previous.kind != name
	}
	return !t.is(",") && !t.is(")") && !t.is(".")
}
