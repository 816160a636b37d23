package rules

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

type signs = []Sign

// hold rides out a quiet poll or two, and still lets a finding close within ten seconds of its fault.
const hold = 4 * time.Second

var (
	// Rows that are read again, rather than absent ones, with the cache as the reason.
	refills = signs{missesOrFillsSurge, rowsAreFound}
	broad   = signs{hitRateCliff, readsClimb, hitsTurnedToMisses}
)

// lostKeys is an avalanche whose keys were seen to go at once.
func lostKeys(cause triage.Cause, seen Sign) Row {
	return Row{Kind: triage.Avalanche, Cause: cause, Needs: signs{seen, missesOrFillsSurge}, Unless: signs{mySQLIsSpared, aLaterStampede}, Supports: append(signs{rowsAreFound}, broad...), Hold: hold}
}

// drainedKeys is an avalanche whose keys go as fast as they are missed.
func drainedKeys(cause triage.Cause, pace Sign) Row {
	return Row{Kind: triage.Avalanche, Cause: cause, Needs: signs{pace, missesDouble, hitsTurnedToMisses, itLasts}, Unless: signs{mySQLIsSpared, nothingIsCached, catchingUp}, Supports: broad, Hold: hold}
}

// Table is the decision table. Rows of one kind stand together, and the graver kinds first: each explains what it can before the next is asked.
var Table = []Row{
	{Kind: triage.Avalanche, Cause: triage.Restart, Needs: signs{redisIsLoading, mySQLFeelsTheOutage}, Supports: signs{outageLasts, readsClimb}, Hold: hold},
	{Kind: triage.Avalanche, Cause: triage.RedisDown, Needs: signs{redisIsDown, mySQLFeelsTheOutage}, Supports: signs{outageLasts, beganWhileWatched}, Hold: hold},
	{Kind: triage.Avalanche, Cause: triage.Failover, Needs: signs{primaryChanged}, Supports: signs{beganWhileWatched, mySQLIsBusier}, Hold: hold + time.Second},
	{Kind: triage.Avalanche, Cause: triage.RedisRefusing, Needs: signs{connectionsAreRefused, mySQLFeelsTheRefusals}, Supports: signs{itLasts, lookupsFell}, Hold: hold},
	{Kind: triage.Avalanche, Cause: triage.RedisRefusing, Variant: triage.NotRefilling, Needs: signs{writesAreRefused}, Unless: signs{mySQLIsSpared}, Supports: signs{itLasts, nothingIsCached}, Hold: hold},
	lostKeys(triage.Restart, redisRestarted),
	lostKeys(triage.Flush, redisWasFlushed),
	lostKeys(triage.Invalidation, manyKeysDeleted),
	lostKeys(triage.Eviction, manyKeysEvicted),
	lostKeys(triage.MassExpiry, manyKeysExpired),
	{Kind: triage.Avalanche, Cause: triage.KeyChange, Needs: append(signs{newFamilyReplacesOld}, refills...), Unless: signs{oneKeyExplainsIt}, Supports: broad, Hold: hold},
	drainedKeys(triage.Eviction, evictionsKeepPace),
	drainedKeys(triage.MassExpiry, expiriesKeepPace),
	{
		Kind: triage.Avalanche, Cause: triage.Invalidation, Needs: signs{keysAreRewritten, rowsAreFound, readsDouble, itLasts},
		Unless: signs{missesSurge, trafficWasAdded, rowsAreEdited, oneKeyExplainsIt, catchingUp}, Supports: signs{usualStatementRose, readsClimb}, Hold: hold + time.Second,
	},
	{Kind: triage.Avalanche, Variant: triage.Bypassed, Needs: signs{lookupsTurnedToReads, itLasts}, Unless: signs{missesSurge, statementsPileUp, catchingUp}, Supports: signs{usualStatementRose, readsClimb}, Hold: hold},
	{
		Kind: triage.Avalanche, Variant: triage.NotRefilling, Needs: signs{missesSurge, readsMatchMisses, rowsAreFound, nothingIsCached, itLasts},
		Unless: signs{someFindNothing, statementsPileUp, oneKeyExplainsIt, catchingUp}, Supports: signs{usualStatementRose, readsClimb}, Hold: hold,
	},
	{Kind: triage.Avalanche, Needs: signs{missesDouble, hitsTurnedToMisses, fillsSurge, itLasts}, Unless: signs{mySQLIsSpared, trafficWasAdded, oneKeyExplainsIt, catchingUp}, Supports: signs{hitRateCliff, readsClimb}, Hold: hold},

	{Kind: triage.Breakdown, Needs: signs{identicalReadsPileUp, theirKeyIsMissing}, Unless: signs{theyWaitForALock, anAvalancheExplainsIt}, Supports: signs{missesMatchThePile, pileLasts, keyWasSeen}, Hold: hold},
	{Kind: triage.Breakdown, Needs: signs{identicalReadsPileUp, missesMatchThePile}, Unless: signs{theyWaitForALock, anAvalancheExplainsIt, afterAJam}, Supports: signs{pileLasts, keyWasSeen}, Hold: hold},
	{Kind: triage.Breakdown, Needs: signs{identicalReadsPileUp, cacheQueryOnOneID}, Unless: signs{theyWaitForALock, anAvalancheExplainsIt, afterAJam}, Supports: signs{missesMatchThePile, pileLasts, keyWasSeen}, Hold: hold},
	{Kind: triage.Breakdown, Needs: signs{identicalReadsPileUp, unfilledMissesFeedThePile}, Unless: signs{theyWaitForALock, anAvalancheExplainsIt}, Supports: signs{keyWasSeen, cacheQueryOnOneID}, Hold: hold},
	{Kind: triage.Breakdown, Needs: signs{oneKeyFilledByMany, silenceThenBurst, burstIsNoChance}, Unless: signs{tooFewReads, keyIsEdited, anAvalancheExplainsIt, afterAJam}, Supports: signs{readsMatchRebuilds, missesMatchRebuilds, readsSpike}, Hold: hold},
	{Kind: triage.Breakdown, Needs: signs{oneKeyWantedByMany, readsMatchRebuilds}, Unless: signs{keyIsEdited, tooFewMisses, asManyOtherKeysFilled, anAvalancheExplainsIt, afterAJam}, Supports: signs{missesMatchRebuilds, oneKeyFilledByMany, readsSpike}, Hold: hold},

	{
		Kind: triage.Penetration, Needs: signs{readsFindNothing, mostAddedReadsAreEmpty, emptiesLast},
		Unless: signs{emptiesAreARefill, rebuildsAreFailing, onePollRepeats}, Supports: signs{missesMatchEmpties, emptiesAreCounted, hitRateDeclines}, Hold: hold,
	},

	{Kind: triage.Database, Variant: triage.Locked, Needs: signs{statementsAreStuck, theyWaitForALock}, Unless: signs{pileIsExplained}, Supports: signs{pileLasts, missesAreUsual}, Hold: hold},
	{Kind: triage.Database, Needs: signs{statementsAreStuck, pileLasts}, Unless: signs{pileIsExplained, keyIsBeingSought}, Supports: signs{missesAreUsual, manyMoreRun}, Hold: hold},
	{Kind: triage.Database, Variant: triage.Unreachable, Needs: signs{mySQLRefusesConnections}, Unless: signs{crowdingIsExplained}, Supports: signs{missesAreUsual, manyMoreRun}, Hold: hold},
	{Kind: triage.Database, Needs: signs{manyMoreRun}, Unless: signs{crowdingIsExplained}, Supports: signs{missesAreUsual, pileLasts}, Hold: hold},

	{Kind: triage.Load, Variant: triage.ColdKeys, Needs: signs{unexplainedReadsDouble, cacheIsAskedFirst}, Unless: signs{tooEarlyToSay}, Supports: signs{usualStatementRose, readsClimb}, Hold: hold},
	{Kind: triage.Load, Variant: triage.Uncached, Needs: signs{unexplainedReadsDouble}, Unless: signs{tooEarlyToSay}, Supports: signs{missesAreUsual, readsClimb}, Hold: hold},

	{Kind: triage.ExpiryWave, Needs: signs{manyKeysShareADeadline}, Unless: signs{surveyIsStale}, Supports: signs{beganWhileWatched, waveIsWellSampled}, Hold: hold},
}
