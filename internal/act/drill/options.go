// Package drill proves a protection by causing the fault that it is meant to stop, against the
// user's own API, and counting what reaches MySQL.
package drill

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// The defaults and bounds of the options.
const (
	MaxConcurrency = 1000
	DefaultStep    = 3 * time.Second
	// DefaultCalm is how long the detector may need to name a fault that was under way at launch.
	DefaultCalm       = 10 * time.Second
	DefaultMaxRunning = 64
	DefaultMaxP99     = 5 * time.Second

	defaultAbsentIDs = 500
	defaultCohort    = 1000
	minCount         = 20
	maxCount         = 10_000
)

// ladder is the concurrency of each step. Fewer than its first could not make a stampede.
var ladder = []int{10, 25, 50, 100, 250, 500, MaxConcurrency}

// What --allow takes. Each lifts one refusal.
const (
	AllowUnverified      = "unverified"
	AllowNoTTL           = "no-ttl"
	AllowGuarded         = "guarded"
	AllowWrites          = "writes"
	AllowUnnamedReplicas = "unnamed-replicas"
)

// Allowances are all that --allow takes.
var Allowances = []string{AllowUnverified, AllowNoTTL, AllowGuarded, AllowWrites, AllowUnnamedReplicas}

// Options describe a drill. Each is the flag of the same name, and a zero is its default.
type Options struct {
	Kind        triage.Kind
	URL         string
	Key         string
	Concurrency int
	Step, Calm  time.Duration
	Count       int   // of absent ids, or of keys in the cohort
	FirstID     int64 // of the absent ids
	Random      bool  // judge penetration by ids that never repeat
	Status      []int
	MaxReads    float64
	MaxRunning  int
	MaxP99      time.Duration
	Allow       []string
}

func (o Options) allows(name string) bool { return slices.Contains(o.Allow, name) }

func (o Options) withDefaults() (Options, error) {
	o.Concurrency = cmp.Or(o.Concurrency, MaxConcurrency)
	o.Step = cmp.Or(o.Step, DefaultStep)
	o.Calm = cmp.Or(o.Calm, DefaultCalm)
	o.MaxRunning = cmp.Or(o.MaxRunning, DefaultMaxRunning)
	o.MaxP99 = cmp.Or(o.MaxP99, DefaultMaxP99)
	counted := o.Count != 0
	if o.Kind == triage.Avalanche {
		o.Count = cmp.Or(o.Count, defaultCohort)
	}
	o.Count = cmp.Or(o.Count, defaultAbsentIDs)
	return o, o.check(counted)
}

// check takes whether --count was given.
func (o Options) check(counted bool) error {
	switch {
	case o.Kind != triage.Penetration && o.Kind != triage.Breakdown && o.Kind != triage.Avalanche:
		return errors.New("name one drill: penetration, breakdown or avalanche")
	case o.Concurrency < ladder[0] || o.Concurrency > MaxConcurrency:
		return fmt.Errorf("--concurrency must be from %d to %d", ladder[0], MaxConcurrency)
	case o.Step < 100*time.Millisecond || o.Step > 30*time.Second:
		return errors.New("--step must be from 100ms to 30s")
	case o.Calm < 500*time.Millisecond || o.Calm > 5*time.Minute:
		return errors.New("--calm must be from 500ms to 5m")
	case o.Count < minCount || o.Count > maxCount:
		return fmt.Errorf("--count must be from %d to %d", minCount, maxCount)
	case counted && o.Kind == triage.Breakdown:
		return errors.New("the breakdown drill deletes one key; leave out --count")
	case (o.FirstID != 0 || o.Random) && o.Kind != triage.Penetration:
		return errors.New("--first-id and --random belong to the penetration drill")
	case o.FirstID < 0 || o.FirstID > lastFirstID:
		return fmt.Errorf("--first-id must be from 1 to %d", int64(lastFirstID))
	case slices.ContainsFunc(o.Status, func(s int) bool { return s < http.StatusOK || s > 599 }):
		return errors.New("--status takes HTTP statuses from 200 to 599, such as 200,503")
	case o.MaxReads < 0 || !triage.Of(o.MaxReads).OK:
		return errors.New("--max-reads must be a number above 0")
	case o.MaxRunning < 0:
		return errors.New("--max-running must be above 0")
	case o.MaxP99 < time.Millisecond || o.MaxP99 > 30*time.Second:
		return errors.New("--max-p99 must be from 1ms to 30s")
	case slices.ContainsFunc(o.Allow, func(name string) bool { return !slices.Contains(Allowances, name) }):
		return errors.New("--allow takes " + strings.Join(Allowances, ", "))
	}
	return nil
}

func (o Options) steps() []int {
	below, _ := slices.BinarySearch(ladder, o.Concurrency)
	return append(slices.Clone(ladder[:below]), o.Concurrency)
}

// requestTimeout is also the longest that a deleted key may take to come back.
func (o Options) requestTimeout() time.Duration { return max(2*o.MaxP99, time.Second) }

// timeLimit ends the load whatever else happens.
func (o Options) timeLimit() time.Duration {
	return time.Duration(len(o.steps())+1) * (o.Step + o.rest() + o.requestTimeout())
}

// rest is the pause after a step, in which the other traffic is measured again.
func (o Options) rest() time.Duration { return o.Step / 3 }
