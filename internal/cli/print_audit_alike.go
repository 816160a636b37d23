package cli

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/audit"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// minAlike lines that differ only in their subjects and figures are printed as one. Two are as short printed whole.
const minAlike = 3

// auditSection is what stands under one heading.
type auditSection struct {
	checks  []audit.Check // several, if they all say the same, as when Redis does not answer
	entries [][]audit.Line
}

func auditSections(lines []audit.Line) (sections []auditSection) {
	for len(lines) > 0 {
		check := lines[0].Check
		end := slices.IndexFunc(lines, func(l audit.Line) bool { return l.Check != check })
		if end < 0 {
			end = len(lines)
		}
		entries := groupAlike(lines[:end])
		if same := slices.IndexFunc(sections, func(s auditSection) bool { return end == 1 && s.saysOnly(lines[0]) }); same >= 0 {
			sections[same].checks = append(sections[same].checks, check)
		} else {
			sections = append(sections, auditSection{[]audit.Check{check}, entries})
		}
		lines = lines[end:]
	}
	return sections
}

func (s auditSection) saysOnly(line audit.Line) bool {
	own := s.entries[0][0]
	return len(s.entries) == 1 && len(s.entries[0]) == 1 && own.Status == line.Status && sameMsg(own.Text, line.Text) && sameMsg(own.Fix, line.Fix)
}

// groupAlike keeps one check's lines in order, but for those that join an earlier one.
func groupAlike(lines []audit.Line) (groups [][]audit.Line) {
	for rest := slices.Clone(lines); len(rest) > 0; {
		first := rest[0]
		isAlike := func(l audit.Line) bool { return alike(first, l) }
		if group := slices.DeleteFunc(slices.Clone(rest), func(l audit.Line) bool { return !isAlike(l) }); len(group) >= minAlike {
			groups, rest = append(groups, group), slices.DeleteFunc(rest, isAlike)
		} else {
			groups, rest = append(groups, []audit.Line{first}), rest[1:]
		}
	}
	return groups
}

func alike(a, b audit.Line) bool {
	// A grant is of no use unless it is printed.
	sameFix := sameMsg(a.Fix, b.Fix) || !text.IsToPaste(a.Fix) && sameWording(triage.Sub(a.Fix), triage.Sub(b.Fix))
	return a.Subject != "" && b.Subject != "" && a.Status == b.Status && sameFix && sameWording(triage.Sub(a.Text), triage.Sub(b.Text))
}

// sameWording ignores names and figures, but not a server's error, which is the news.
func sameWording(a, b triage.Arg) bool {
	switch {
	case a.Kind != b.Kind:
		return false
	case a.Kind == triage.ArgMsg:
		return a.S == b.S && slices.EqualFunc(a.List, b.List, sameWording)
	default:
		return a.Kind != triage.ArgError || a.S == b.S
	}
}

func sameMsg(a, b triage.Msg) bool { return sameArg(triage.Sub(a), triage.Sub(b)) }

func sameArg(a, b triage.Arg) bool {
	return a.Kind == b.Kind && a.N == b.N && a.S == b.S && slices.EqualFunc(a.List, b.List, sameArg)
}
