package play

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

func TestHarmIsWhatSufferedAndNotWhatWasPlayed(t *testing.T) {
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	usual := level{reads: 4, otherReads: 30}
	flush, dead := score.Fault{Kind: triage.Avalanche, Cause: triage.Flush}, score.Fault{Kind: triage.Avalanche, Cause: triage.RedisDown}
	for name, c := range map[string]struct {
		fault   score.Fault
		seconds []level
		want    string
	}{
		"a flush that does not double the reads": {flush, []level{{reads: 30}, {reads: 30}}, ""},
		"a flush that doubles them":              {flush, []level{{reads: 50}, {reads: 50}}, "0-2 reads-multiplied false"},
		"a flush that eases":                     {flush, []level{{reads: 300}, {reads: 200}, {reads: 50}, usual}, "0-2 reads-multiplied true, 2-3 reads-multiplied false"},
		"a neighbour's job during a flush":       {flush, []level{{reads: 10, otherReads: 900, running: 1}}, ""},
		"a crawler":                              {score.Fault{Kind: triage.Load}, []level{{reads: 300}, {reads: 300}}, ""},
		"a full pool":                            {score.Fault{}, []level{usual, {running: 10}, {running: 10}}, "1-3 database-strain true"},
		"one bad second":                         {score.Fault{}, []level{{running: 30}, usual}, "0-1 database-strain false"},
		"slow pages":                             {score.Fault{}, []level{{page: time.Second}, {failing: 1}}, "0-2 pages false"},
		"a dead Redis":                           {dead, []level{usual, usual}, "0-2 redis-lost true"},
	} {
		for i := range c.seconds {
			from := start.Add(time.Duration(i) * time.Second)
			c.seconds[i].Span = score.Span{From: from, Until: from.Add(time.Second)}
		}
		var got []string
		for _, h := range harms(c.seconds, usual, []score.Fault{c.fault}) {
			got = append(got, fmt.Sprintf("%d-%d %s %t", h.From.Second(), h.Until.Second(), h.Sign, h.Grave))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: harms = %q, want %q", name, got, c.want)
		}
	}
}
