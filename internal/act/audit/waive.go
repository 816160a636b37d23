package audit

import (
	"errors"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// Waiver accepts what a check finds, of one subject or of all.
type Waiver struct {
	Check   Check
	Subject string // empty for all
}

// ParseWaivers reads each of "CHECK" and "CHECK=SUBJECT".
func ParseWaivers(typed []string) (waivers []Waiver, err error) {
	for _, entry := range typed {
		name, subject, narrowed := strings.Cut(entry, "=")
		w := Waiver{Check(strings.ToLower(strings.TrimSpace(name))), strings.TrimSpace(subject)}
		switch {
		case !slices.Contains(checks, w.Check):
			return nil, errors.New("--waive takes one check each time: " + strings.Join(lists.Map(checks, func(c Check) string { return string(c) }), ", "))
		case narrowed && w.Subject == "": // as an unset variable leaves it, which must not waive them all
			return nil, errors.New("--waive " + string(w.Check) + "= names no family or server")
		}
		waivers = append(waivers, w)
	}
	return waivers, nil
}

func (w Waiver) covers(l Line) bool {
	return w.Check == l.Check && (w.Subject == "" || w.Subject == l.Subject)
}

// waive marks the failures and warnings that the user accepts.
func waive(lines []Line, waivers []Waiver) []Line {
	for i, l := range lines {
		found := l.Status == Fail || l.Status == Warn
		if found && slices.ContainsFunc(waivers, func(w Waiver) bool { return w.covers(l) }) {
			lines[i].Status = Waived
		}
	}
	return lines
}
