package triage

// Account is one explanation of the database's extra work.
type Account string

// The accounts, in the order in which they are shown.
const (
	AccountRefill    Account = "refill"    // reads for keys that the cache has lost, or for a cache that is lost
	AccountDuplicate Account = "duplicate" // copies of one read, for one key
	AccountAbsent    Account = "absent"    // reads that asked the cache, and found no row
	AccountSlow      Account = "slow"      // statements that take longer, with nothing to match in the cache
	AccountCold      Account = "cold"      // misses of keys that nothing took away
	AccountUncached  Account = "uncached"  // reads with nothing to match in the cache
)

// Work is what the database does beyond its usual load.
type Work struct {
	Reads   float64 // a second
	Running float64 // statements at once, which is its seconds a second
}

// Entry is the part of the extra work that one account explains.
type Entry struct {
	Account Account `holds:"name"`
	Work
}

// Ledger shares out the database's extra work in one poll. What its entries leave is unexplained.
type Ledger struct {
	Extra   Work
	Entries []Entry
}

// Unexplained is the extra work that is in no account.
func (l *Ledger) Unexplained() Work {
	rest := l.Extra
	for _, e := range l.Entries {
		rest = Work{max(0, rest.Reads-e.Reads), max(0, rest.Running-e.Running)}
	}
	return rest
}

// Suspicion is a cache fault that would fit a finding, but that only one of the two servers shows. It fills in no cure.
type Suspicion struct {
	Kind Kind
	Why  Msg
	// SettledBy is the evidence that would tell, and that is off. It is empty if none would.
	SettledBy Evidence
}
