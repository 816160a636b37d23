package recipes

import (
	"crypto/sha1"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

// Seal says when a filter's "absent" is not to be believed. Scripts from before it do not look for it, and a filter may lack it.
//
// A bitmap ends in it, after any counters: the tenure or 40 spaces, then NewFrom and NewTo in 20 digits each.
// A BF.* filter holds it as marks: "tied", the tenure, and each new id rounded to two digits, as in "1.2e+04".
type Seal struct {
	// Tenure, if set, is the only one in which the filter refuses ids: a restart or a failover may have lost adds.
	Tenure string
	// Ids from NewFrom up to NewTo pass, since a writer may not have added them. Lua's numbers are floats.
	NewFrom, NewTo float64
}

const (
	// SealLen is the size of a bitmap's seal in bytes.
	SealLen = 82
	// TiedMark is in a BF.* filter whose seal has a tenure.
	TiedMark = "tied"
)

// Tenure names a primary's run from its INFO, as the check script does. A restart changes run_id, and a promotion master_replid2.
// Kvrocks has neither, so its process and the second in which it started stand in. It is empty if INFO does not say.
func Tenure(reply string) string {
	info := stats.Info(reply)
	run := info.Field("run_id").String()
	now := info.Field("server_time_usec").Number()
	if uptime := info.Field("uptime_in_seconds").Number(); run == "" && uptime.OK && now.N > 0 {
		run = fmt.Sprintf("%s-%d", info.Field("process_id"), now.N/1e6-uptime.N)
	}
	if run == "" || info.Field("role").String() != "master" {
		return ""
	}
	return fmt.Sprintf("%x", sha1.Sum([]byte(run+info.Field("master_replid2").String())))
}

// AdmitAfter lets the ids pass that new rows will take, as far above the largest as the add script reaches.
func (s *Seal) AdmitAfter(largest float64) {
	largest = max(largest, 0)
	s.NewFrom, s.NewTo = largest+1, math.Floor(largest+max(largest/4, 1000))+1
}

// Bytes returns the seal of a bitmap, which goes at its Len.
func (s Seal) Bytes() []byte {
	return fmt.Appendf(nil, "%40s %020.0f %020.0f", s.Tenure, s.NewFrom, s.NewTo)
}

var storedSeal = regexp.MustCompile(`^([0-9a-f]*) +(\d+) (\d+)$`)

// ParseSeal reads what follows a bitmap's Len bytes. A filter with no seal has the zero one.
func ParseSeal(stored string) (s Seal) {
	if field := storedSeal.FindStringSubmatch(stored); field != nil {
		s.Tenure = field[1]
		s.NewFrom, _ = strconv.ParseFloat(field[2], 64)
		s.NewTo, _ = strconv.ParseFloat(field[3], 64)
	}
	return s
}

// Items returns the seal of a BF.* filter.
func (s Seal) Items() (items []string) {
	if s.Tenure != "" {
		items = append(MarkItems(TiedMark), MarkItems(s.Tenure)...)
	}
	var last string
	// Numbers that round alike span a little over 1% at least, so this step skips no mark.
	for id := s.NewFrom; id > 0 && id < s.NewTo*1.01; id *= 1.01 {
		if mark := strconv.FormatFloat(min(id, s.NewTo), 'e', 1, 64); mark != last {
			items, last = append(items, MarkItems(mark)...), mark
		}
	}
	return items
}

// MarkItems stand for a mark in a BF.* filter. One item alone would be found by chance too often.
func MarkItems(mark string) []string {
	return []string{"__cachetriage:1:" + mark, "__cachetriage:2:" + mark, "__cachetriage:3:" + mark}
}
