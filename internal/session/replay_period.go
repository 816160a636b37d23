package session

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Period is the --from and --to of replay and report, as typed.
type Period struct{ From, To string }

// within returns the part of the span from first to last that the flags name. Times without an offset are in zone.
func (p Period) within(first, last time.Time, zone *time.Location) (from, to time.Time, err error) {
	from, to = first, last
	end := last.In(zone)
	var unit time.Duration
	if p.To != "" {
		to, unit, err = parseTime(p.To, end, end)
		if err != nil {
			return from, to, fmt.Errorf("--to: %w", err)
		}
	}
	if p.From != "" {
		// A bare "14:02" means the latest 14:02 before the archive ends, or before --to if that names a day.
		anchor := end
		if p.To != "" && !timeOfDay.MatchString(p.To) {
			anchor = to.Add(unit).In(zone)
		}
		from, _, err = parseTime(p.From, end, anchor)
		if err != nil {
			return from, to, fmt.Errorf("--from: %w", err)
		}
	}
	if timeOfDay.MatchString(p.To) && (p.From != "" || to.Before(first)) {
		// After a start, a bare "14:30" means the first 14:30 that follows it.
		to, _, _ = parseTime(p.To, end, from.Truncate(time.Second).In(zone).AddDate(0, 0, 1).Add(-1))
	}
	to = to.Add(unit)
	stamp := func(t time.Time) string { return t.In(zone).Format("2006-01-02 15:04:05 -07:00") }
	switch {
	case p.From != "" && p.To != "" && to.Before(from):
		return from, to, fmt.Errorf("--to (%s) is before --from (%s); swap them, or add the dates", stamp(to), stamp(from))
	case from.After(last) || to.Before(first):
		return from, to, fmt.Errorf("nothing was recorded then; give a time from %s to %s", stamp(first), stamp(last))
	}
	if from.Before(first) {
		from = first
	}
	if to.After(last) {
		to = last
	}
	return from, to, nil
}

var (
	timeOfDay = regexp.MustCompile(`^\s*\d{1,2}:\d\d(:\d\d)?\s*$`)
	longAgo   = regexp.MustCompile(`^-?(?:(\d{1,4})d)?((?:[\d.]+[hms])*)$`)
)

// parseTime reads a length of time as that long before end, and a time of day as the latest not after anchor.
// The second result reaches to the end of what was named: all of a second, or of a day.
func parseTime(typed string, end, anchor time.Time) (time.Time, time.Duration, error) {
	const wholeSecond = time.Second - 1
	s := strings.Join(strings.Fields(typed), " ")
	if strings.EqualFold(s, "now") {
		return end, 0, nil
	}
	if m := longAgo.FindStringSubmatch(strings.ReplaceAll(strings.TrimSuffix(s, "ago"), " ", "")); m != nil && m[1]+m[2] != "" {
		days, _ := strconv.Atoi(m[1])
		if rest, err := time.ParseDuration("0s" + m[2]); err == nil {
			return end.AddDate(0, 0, -days).Add(-rest), 0, nil
		}
	}
	s = strings.NewReplacer("/", "-", " UTC", "Z", " +", "+", " -", "-", "T", " ").Replace(strings.ToUpper(s))
	if day, err := time.ParseInLocation("2006-1-2", s, end.Location()); err == nil {
		return day, day.AddDate(0, 0, 1).Sub(day) - 1, nil
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		if t, err := time.Parse(clock, s); err == nil {
			t = time.Date(anchor.Year(), anchor.Month(), anchor.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), anchor.Location())
			if t.After(anchor) {
				t = t.AddDate(0, 0, -1)
			}
			return t, wholeSecond, nil
		}
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.ParseInLocation("2006-1-2 "+clock+offset, s, end.Location()); err == nil {
				return t, wholeSecond, nil
			}
		}
	}
	return time.Time{}, 0, errors.New("not a time; write 14:02, '2026-01-05 14:02:17' with the year first, 2026-01-05T14:02:17+08:00, or 2h for that long before the end")
}
