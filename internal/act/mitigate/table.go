package mitigate

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/mitigate/bloom"
	"github.com/cachetriage/cachetriage/internal/act/mitigate/hold"
	"github.com/cachetriage/cachetriage/internal/act/mitigate/kill"
	"github.com/cachetriage/cachetriage/internal/act/mitigate/warm"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// cures is the table that drives the keys, the help, `fix` and the docs. A cure is the file of its name here or, if it is large, a package beneath.
var cures = []cure.Cure{{
	Action: triage.Block, Key: "B", Helps: triage.HelpsNow,
	Options: blockOptions, Unfit: blockUnfit, Plan: planBlock,
}, {
	Action: triage.Warm, Key: "w", Helps: triage.HelpsNow,
	Redis:   "get hgetall set hset pexpireat unlink",
	Options: warm.Options, Plan: warm.Plan,
}, {
	Action: triage.Kill, Key: "x", Helps: triage.HelpsNow,
	Options: kill.Options, Unfit: kill.Unfit, Plan: kill.Plan,
}, {
	Action: triage.Hold, Key: "h", Helps: triage.HelpsNextTime,
	Redis:   "pexpireat",
	Options: hold.Options, Unfit: hold.Unfit, Plan: hold.Plan,
}, {
	Action: triage.Jitter, Key: "j", Helps: triage.HelpsNextTime,
	Redis:   "pexpireat",
	Options: hold.JitterOptions, Unfit: hold.JitterUnfit, Plan: hold.PlanJitter,
}, {
	Action: triage.Null, Key: "n", Helps: triage.HelpsIfAppReads,
	Redis:   "get hgetall set setrange pexpireat unlink",
	Options: nullOptions, Unfit: nullUnfit, Plan: planNull,
}, {
	Action: triage.Bloom, Key: "b", Helps: triage.HelpsIfAppReads,
	Redis:    "get hgetall set getrange setrange getbit setbit bitcount pexpireat persist rename unlink",
	RedisToo: redisForBF,
	Options:  bloom.Options, Unfit: bloom.Unfit, Plan: bloom.Plan,
}, {
	Action: triage.Shed, Key: "s", Helps: triage.HelpsIfAppReads,
	Redis:   "get set setrange pexpireat",
	Options: shedOptions, Unfit: shedUnfit, Plan: planShed,
}, {
	Action: triage.Trace, Key: "t", Helps: triage.HelpsDiagnosis,
	Options: traceOptions, Unfit: traceUnfit, Plan: planTrace,
}, {
	Action: triage.Code, Key: "c", Helps: triage.HelpsAfterDeploy,
	Options: codeOptions, Plan: planCode,
}, {
	Action: triage.Undo, Key: "u", Helps: triage.HelpsNow,
	Redis:    "get hgetall getrange set setrange unlink",
	RedisToo: redisForBF,
	Options:  undoOptions, Plan: planUndo,
}}

// redisForBF is what a BF.* filter needs as well.
const redisForBF = "bf.reserve bf.insert bf.exists bf.mexists bf.info"

func cureOf(action triage.Action) (*cure.Cure, bool) {
	i := slices.IndexFunc(cures, func(row cure.Cure) bool { return row.Action == action })
	if i < 0 {
		return nil, false
	}
	return &cures[i], true
}

// Options lists the fields that a cure's plan may have.
func Options(action triage.Action) []cure.Option {
	if row, ok := cureOf(action); ok {
		return row.Options
	}
	return nil
}

// Actions lists every cure, whatever the servers.
func Actions() (offers []triage.Offer) {
	for _, row := range cures {
		offers = append(offers, row.Offer(triage.Msg{}))
	}
	return offers
}

// Actions lists every cure, for the help and the keys.
func (c *Curer) Actions() (offers []triage.Offer) {
	for _, row := range cures {
		offers = append(offers, row.Offer(row.Unavailable(c.env, triage.Finding{})))
	}
	return offers
}

// Offers lists the cures that fit the finding, best first, and then those that would fit but are unavailable.
func (c *Curer) Offers(f triage.Finding) []triage.Offer {
	var ready, afterDeploy, unavailable []triage.Offer
	for _, action := range f.Actions {
		row, ok := cureOf(action)
		if !ok {
			continue
		}
		switch offer := row.Offer(row.Unavailable(c.env, f)); {
		case !offer.Unavailable.Empty():
			unavailable = append(unavailable, offer)
		case f.NeedsDeploy(action):
			offer.Helps = triage.HelpsAfterDeploy
			afterDeploy = append(afterDeploy, offer)
		default:
			ready = append(ready, offer)
		}
	}
	return slices.Concat(ready, afterDeploy, unavailable)
}
