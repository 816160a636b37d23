package profile

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	cachedQuery   = "SELECT body FROM stories WHERE id = ?"
	uncachedQuery = "SELECT body FROM notices WHERE level >= ?"
)

// taught has seen a minute of traffic that swings threefold. Both statements follow it, and one fills page:*.
func taught() *Profile {
	var p Profile
	var recent signal.Window
	chance := rand.New(rand.NewPCG(1, 2))
	for second := range 60 {
		hits := 1000 + 500*math.Sin(float64(second)/5)
		draw := func() float64 { return math.Round(hits/20 + 7*chance.NormFloat64()) }
		fills := draw()
		redis := triage.Node{Source: triage.Redis, Status: triage.Up}
		redis.Metrics[triage.Hits], redis.Metrics[triage.Misses] = triage.Of(hits), triage.Of(fills)
		recent = recent.Push(triage.Sample{At: time.Unix(int64(second), 0), Span: time.Second, Nodes: []triage.Node{redis}, Detail: &triage.Detail{
			Survey:     &triage.Survey{Keys: 5000, Sampled: 1000, Families: []triage.Family{{Example: "page:7", Keys: 5000}}},
			Writes:     &triage.Writes{Span: time.Second, Families: []triage.FamilyWrites{{Example: "page:7", Distinct: int(fills)}, {Example: "outbox:1", Distinct: 1}}},
			Statements: &triage.Statements{Span: time.Second, List: []triage.Statement{{Shape: cachedQuery, Calls: fills}, {Shape: uncachedQuery, Calls: draw()}}},
		}})
		p.Follow(recent.Newest())
		p.Learn(recent)
	}
	return &p
}

func TestTwoRatesThatBothFollowTheTrafficAreNotLinked(t *testing.T) {
	p := taught()
	if f := p.Filled(cachedQuery); f == nil || f.Pattern != "page:*" {
		t.Errorf("the cached query fills %+v", f)
	}
	if f := p.Filled(uncachedQuery); f != nil {
		t.Errorf("the uncached query fills %s", f.Pattern)
	}
}

func TestAQueueIsRestlessAndACacheIsNot(t *testing.T) {
	if p := taught(); !p.Family("outbox:*").Restless() || p.Family("page:*").Restless() {
		t.Errorf("outbox:* is %+v", p.Family("outbox:*"))
	}
}
