package rules

import (
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of a Redis that does not serve, or is not asked.

var redisIsDown = Sign{triage.M("sign.down"), func(c Case) Answer {
	if c.Outage == nil || c.Outage.Of == 1 {
		return answer(c.Outage != nil, triage.Msg{})
	}
	return answer(true, triage.M("evidence.shards", triage.Count(len(c.Outage.Down)), triage.Count(c.Outage.Of)))
}}

var redisIsLoading = Sign{triage.M("sign.loading"), func(c Case) Answer {
	return answer(c.Outage != nil && c.Outage.Down[0].Primary.Status == triage.Loading, triage.Msg{})
}}

var outageLasts = Sign{triage.M("sign.lasts"), func(c Case) Answer { return answer(c.Outage.Polls > 1, triage.Msg{}) }}

// mySQLFeelsTheOutage is the witness that Redis is down for the application too, and not only for us. Its reads
// surge; or they fall, since requests wait or fail; or the cache's own statement rises while the rest fall.
var mySQLFeelsTheOutage = Sign{triage.M("sign.witness"), func(c Case) Answer {
	o := c.Outage
	if !c.Learned {
		return answer(o.Polls >= likely && c.Running.V >= manyRunning, triage.M("sign.running", triage.Count(c.Running.V)))
	}
	surge := o.Reads.Clear(sure, max(leastExtra, 0.05*o.UsualHits))
	stalled := len(o.Down) == o.Of && o.Polls > 1 && o.LostReads.Clear(likely, max(leastExtra/2, half*o.LostReads.Now))
	shifted := len(c.Statements) > 0 && c.Statements[0].Familiar && c.Statements[0].More.Clear(sure, max(leastExtra, c.Statements[0].More.Usual))
	crowded := c.MoreRunning.Clear(sure, leastPile) && (c.Pile == nil || !c.Pile.Since.Before(o.Since))
	return measured(o.Reads, c.Open || surge || stalled || shifted || crowded, c.moreWork(c.Reads))
}}

// primaryChanged holds at the change, and for as long as MySQL stays exposed.
var primaryChanged = Sign{triage.M("sign.failover"), func(c Case) Answer {
	if c.Failover == nil {
		return answer(false, triage.Msg{})
	}
	exposed := c.Open && c.Later.Work().Clear(sure, c.floor())
	return answer(c.Failover.Age == 0 || exposed, triage.M("evidence.headless", triage.Duration(c.Failover.Headless.Round(1e9))))
}}

func refusals(claim triage.Msg, of func(Case) signal.Excess) Sign {
	return Sign{claim, func(c Case) Answer { return measured(of(c), c.clear(of(c), likely, leastRefusals), change(of(c))) }}
}

var (
	connectionsAreRefused = refusals(triage.M("sign.refuses-connections"), func(c Case) signal.Excess { return c.Later.RedisRejected })
	writesAreRefused      = refusals(triage.M("sign.refuses-writes"), func(c Case) signal.Excess { return c.Later.RefusedWrites })
)

var mySQLFeelsTheRefusals = Sign{triage.M("sign.witness"), func(c Case) Answer {
	fell := c.Later.LostLookups.Clear(likely, part*c.Later.LostLookups.Now)
	return answer(c.clear(c.Later.Work(), likely, leastExtra) || fell, c.moreWork(c.Reads))
}}

func (c Case) lookupsLost() (bool, triage.Msg) {
	lost := c.Later.LostLookups
	return c.clear(lost, sure, max(2*leastExtra, part*lost.Now)), triage.M("evidence.lookups", triage.Rate(lost.Now), triage.Rate(lost.Usual))
}

var lookupsFell = Sign{triage.M("sign.lookups-fell"), func(c Case) Answer { return answer(c.lookupsLost()) }}

// lookupsTurnedToReads asks for both in proportion: a batch job that slows the application down runs far more reads than it costs lookups.
var lookupsTurnedToReads = Sign{triage.M("sign.bypassed"), func(c Case) Answer {
	const mostReadsPerLookup = 5
	fell, seen := c.lookupsLost()
	lost, work := c.Later.LostLookups.Extra(), c.Later.Work()
	stranger := len(c.Statements) > 0 && !c.Statements[0].Familiar && c.Statements[0].More.Extra() >= half*c.Reads.Extra()
	return measured(work, fell && c.clear(work, sure, 0.2*lost) && (c.Open || work.Extra() <= mostReadsPerLookup*lost && !stranger), seen)
}}
