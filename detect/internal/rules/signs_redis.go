package rules

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/detect/internal/signal"
	"github.com/cachetriage/cachetriage/detect/internal/signal/least"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Signs of a Redis that does not serve, or is not asked.

var redisIsDown = Sign{triage.M("sign.down"), func(c *Case) Answer {
	if c.Outage == nil || c.Outage.Of == 1 {
		return answer(c.Outage != nil, triage.Msg{})
	}
	return answer(true, triage.M("evidence.shards", triage.Count(len(c.Outage.Down)), triage.Count(c.Outage.Of)))
}}

var redisIsLoading = Sign{triage.M("sign.loading"), func(c *Case) Answer {
	return answer(c.Outage != nil && c.Outage.Down[0].Primary.Status == triage.Loading, triage.Msg{})
}}

var outageLasts = Sign{triage.M("sign.lasts"), func(c *Case) Answer { return answer(c.Outage.Polls > 1, triage.Msg{}) }}

// mySQLFeelsTheOutage is the witness that Redis is down for the application too, and not only for us. Its reads
// surge; or they fall, since requests wait or fail; or the cache's own statement rises while the rest fall.
var mySQLFeelsTheOutage = Sign{triage.M("sign.witness"), func(c *Case) Answer {
	const shareOfHits = 0.05
	o := c.Outage
	if !c.Learned {
		return answer(o.Polls > 2 && c.Running.V >= 2*least.Crowd, triage.M("sign.running", triage.Count(c.Running.V)))
	}
	surge := o.Reads.Clear(least.Sure, max(least.Extra, shareOfHits*o.UsualHits))
	stalled := len(o.Down) == o.Of && o.Polls > 1 && o.LostReads.Clear(least.Likely, least.Half*max(least.Extra, o.LostReads.Now))
	shifted := len(c.Statements) > 0 && c.Statements[0].Familiar && c.Statements[0].More.Clear(least.Sure, max(least.Extra, c.Statements[0].More.Usual))
	crowded := c.MoreRunning.Clear(least.Sure, least.Pile) && !slices.ContainsFunc(c.Piles, func(p *observe.Pile) bool { return p.Since.Before(o.Since) })
	return answer(o.Reads.OK && (c.Open || surge || stalled || shifted || crowded), c.moreWork())
}}

// primaryChanged holds at the change, and for as long as MySQL stays exposed.
var primaryChanged = Sign{triage.M("sign.failover"), func(c *Case) Answer {
	if c.Failover == nil {
		return Answer{}
	}
	exposed := c.Open && c.Later.Work().Clear(least.Sure, c.floor())
	return answer(c.Failover.Age == 0 || exposed, triage.M("evidence.headless", triage.Duration(c.Failover.Headless.Round(time.Second))))
}}

func refusals(claim triage.Msg, of func(*Case) signal.Excess) Sign {
	return Sign{claim, func(c *Case) Answer {
		return answer(c.clear(of(c), least.Likely, least.Half*least.Extra), change(of(c)))
	}}
}

var (
	connectionsAreRefused = refusals(triage.M("sign.refuses-connections"), func(c *Case) signal.Excess { return c.Later.RedisRejected })
	writesAreRefused      = refusals(triage.M("sign.refuses-writes"), func(c *Case) signal.Excess { return c.Later.RefusedWrites })
)

var mySQLFeelsTheRefusals = Sign{triage.M("sign.witness"), func(c *Case) Answer {
	fell := c.Later.LostLookups.Clear(least.Likely, least.Part*c.Later.LostLookups.Now)
	return answer(c.clear(c.Later.Work(), least.Likely, least.Extra) || fell, c.moreWork())
}}

var lookupsFell = Sign{triage.M("sign.lookups-fell"), func(c *Case) Answer {
	lost := c.Later.LostLookups
	return answer(c.clear(lost, least.Sure, max(2*least.Extra, least.Part*lost.Now)), triage.M("evidence.lookups", triage.Rate(lost.Now), triage.Rate(lost.Usual)))
}}

// readsReplaceLookups asks for both in proportion and at one moment: a job may run while the visitors pause, or slow them down.
var readsReplaceLookups = Sign{triage.M("sign.bypassed"), func(c *Case) Answer {
	lost := c.Later.LostLookups.Extra()
	// A job that writes to Redis for each read has not lost it.
	reads := c.found().Less(2*c.Held + max(0, c.Fills.Extra(), c.Queued()-c.Left.jobs))
	if !c.clear(reads, least.Sure, lost/mostPerRequest) || !c.workLasts() {
		return Answer{}
	}
	run, rising := c.Recent.Onset(signal.Rise{Signal: signal.Reads, Excess: c.Reads}), c.risingStatement()
	atOnce := -c.Recent.Step(signal.Lookups, run).V >= least.Half*lost
	return answer(c.Open || atOnce && reads.Extra() <= mostPerRequest*lost && (rising == nil || rising.Familiar), change(c.Reads))
}}
