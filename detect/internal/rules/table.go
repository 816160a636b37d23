package rules

import "github.com/cachetriage/cachetriage/internal/shared/triage"

type signs = []Sign

func avalanche(cause triage.Cause, variant triage.Variant, cache, database signs, direct Sign) Row {
	return Row{Kind: triage.Avalanche, Cause: cause, Variant: variant, Account: triage.AccountRefill, Cache: cache, Database: database, Direct: direct}
}

// lostKeys is an avalanche whose keys were seen to go.
func lostKeys(cause triage.Cause, seen Sign) Row {
	return avalanche(cause, "", signs{seen, lostKeysAreWanted}, signs{moreReadsFindRows}, hitRateIsDown)
}

// Table is the decision table. The rows that see their trouble most directly come first.
var Table = []Row{
	avalanche(triage.Restart, "", signs{redisIsLoading}, signs{mySQLFeelsTheOutage}, outageLasts),
	avalanche(triage.RedisDown, "", signs{redisIsDown}, signs{mySQLFeelsTheOutage}, outageLasts),
	avalanche(triage.Failover, "", signs{primaryChanged}, nil, Sign{}),
	avalanche(triage.RedisRefusing, "", signs{connectionsAreRefused}, signs{mySQLFeelsTheRefusals}, Sign{}),
	lostKeys(triage.Restart, redisRestarted),
	avalanche(triage.Restart, "", signs{cacheIsStillFilling}, signs{readsHaveFilledItFromTheStart}, calmWasSeen),
	lostKeys(triage.Flush, redisWasFlushed),
	lostKeys(triage.Invalidation, manyKeysDeleted),
	lostKeys(triage.Eviction, manyKeysEvicted),
	avalanche(triage.RedisRefusing, triage.NotRefilling, signs{writesAreRefused}, signs{moreReadsFindRows}, Sign{}),
	avalanche("", triage.ShortLived, signs{keysLiveAMoment, missesAreUp}, signs{moreReadsFindRows}, hitRateIsDown),
	lostKeys(triage.MassExpiry, manyKeysExpired),
	lostKeys(triage.KeyChange, newFamilyReplacesOld),

	{Kind: triage.Breakdown, Account: triage.AccountDuplicate, Cache: signs{oneKeyIsRebuilt}, Database: signs{manyReadOneThing}, Direct: keyWasSeen},
	{Kind: triage.Penetration, Account: triage.AccountAbsent, Cache: signs{missesHaveMatchedFromTheStart}, Database: signs{readsHaveFoundNothingFromTheStart}, Direct: calmWasSeen},
	{Kind: triage.Penetration, Account: triage.AccountAbsent, Cache: signs{asManyMoreLookups}, Database: signs{readsFindNothing}, Direct: emptiesAreCounted},
	{Kind: triage.Penetration, Variant: triage.FewIDs, Account: triage.AccountAbsent, Cache: signs{fewKeysAreRewritten}, Database: signs{asManyReadsFindNothing}, Direct: emptiesAreCounted},

	avalanche(triage.Invalidation, "", signs{keysAreRewritten}, signs{visitorsReadMore}, Sign{}),
	avalanche("", triage.Bypassed, signs{lookupsFell}, signs{readsReplaceLookups}, Sign{}),
	avalanche("", triage.NotRefilling, signs{missesGoUncached}, signs{readsMatchMisses}, fillsFail),
	avalanche("", "", signs{hitsHaveTurnedToMisses}, signs{readsMatchMisses}, causeWasSeen),

	{Kind: triage.Database, Variant: triage.Locked, Account: triage.AccountSlow, Database: signs{statementsAreStuck, theyWaitForALock}},
	{Kind: triage.Database, Account: triage.AccountSlow, Database: signs{statementsAreStuck}, Direct: missesAreUsual},
	{Kind: triage.Database, Variant: triage.Unreachable, Account: triage.AccountSlow, Database: signs{mySQLRefusesConnections}},
	{Kind: triage.Database, Account: triage.AccountSlow, Database: signs{manyMoreRun}, Direct: missesAreUsual},
	{Kind: triage.Load, Variant: triage.ColdKeys, Account: triage.AccountCold, Cache: signs{cacheIsAskedFirst}, Database: signs{readsDouble}},
	{Kind: triage.Load, Variant: triage.Uncached, Account: triage.AccountUncached, Database: signs{readsDouble}, Direct: missesAreUsual},

	{Kind: triage.ExpiryWave, Cache: signs{manyKeysShareADeadline}, Direct: waveIsWellSampled},
}
