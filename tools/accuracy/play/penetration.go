package play

import (
	"context"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// gradual is the time allowed for a fault that ramps up, that began before the tool did, or that meets a low rate.
const gradual score.Seconds = 10

// lowRate is the requests a second under which one poll holds too few to judge by.
const lowRate = 100

// due notes a finding that the tool owes.
func (s *stage) due(f score.Fault) {
	if f.Allowed == 0 {
		f.Allowed = score.Sudden
	}
	if s.profile.calm <= 0 || s.profile.rate < lowRate {
		f.Allowed = max(f.Allowed, gradual)
	}
	f.Guilty = s.guilty(f)
	s.truth.Faults = append(s.truth.Faults, f)
}

// attackRate is a fifth to three fifths of the visitors' rate, and more of a low one.
func (s *stage) attackRate() float64 {
	least := min(60, max(s.profile.rate, 15))
	return max(between(s.random, 0.2, 0.6)*s.profile.rate, least)
}

// absent asks for ids that no table holds.
func (s *stage) absent(variant triage.Variant) func(*source) request {
	spread := 900_000_000
	if variant == triage.FewIDs {
		spread = 1 + s.random.IntN(8)
	}
	return func(r *source) request {
		id := lab.FirstAbsent + r.IntN(spread)
		return func(ctx context.Context) { s.app.read(ctx, id) }
	}
}

// startAttack returns the fault, and the way to end it.
func (s *stage) startAttack(variant triage.Variant, perSecond func() float64) (stop func() score.Fault) {
	f := score.Fault{Kind: triage.Penetration, Variant: variant, Table: s.app.table(), Onset: time.Now()}
	if site := s.profile.site; site != nil {
		f.IDs, f.Unlinked = site.AbsentID, site.Unlinked
	}
	end := s.stream(perSecond, s.absent(variant))
	return func() score.Fault {
		end()
		f.Remedy = time.Now()
		f.Recovery = f.Remedy
		f.Measured = fmt.Sprintf("%.0f absent ids/s", perSecond())
		return f
	}
}

// felt voids a run in which under half of the extra requests reached MySQL, in the last seconds before now.
func (s *stage) felt(f score.Fault, extra float64) score.Fault {
	_, usual := s.calm()
	reads := s.meter.reads(f.Remedy.Add(-3*time.Second), f.Remedy)
	f.Measured += fmt.Sprintf(", reads %.0f to %.0f/s", usual, reads)
	if reads < usual+extra/2 {
		s.void("%.0f extra requests/s took the reads only from %.0f to %.0f/s", extra, usual, reads)
	}
	return f
}

func attack(variant triage.Variant) func(*stage) {
	return func(s *stage) {
		rate := s.attackRate()
		stop := s.startAttack(variant, steady(rate))
		s.hold()
		s.due(s.felt(stop(), rate))
	}
}

func rampingAttack(variant triage.Variant) func(*stage) {
	return func(s *stage) { s.rampUp(variant, 10*time.Second, gradual) }
}

// creep must be named by the time that it is half grown, and must stay named.
func creep(s *stage) {
	s.rampUp(triage.RandomIDs, s.profile.length, score.Seconds(s.profile.length.Seconds()/2))
}

func (s *stage) rampUp(variant triage.Variant, over time.Duration, allowed score.Seconds) {
	rate := s.attackRate()
	stop := s.startAttack(variant, rising(0, rate, over))
	s.hold()
	f := s.felt(stop(), rate)
	f.Allowed = allowed
	s.due(f)
}

// fewHits has Redis find 2 keys a second, beside the reads that readBeside starts.
func fewHits(p *profile, _ *source) {
	p.rate, p.fewHits, p.background.outside, p.calm = 2, true, 0, 30*time.Second
}

// readBeside sends 55 reads a second that pass the cache by, and half of which find no row.
func readBeside(s *stage) {
	s.stream(steady(55), func(r *source) request {
		return s.office("SELECT rebate FROM coupons WHERE code = ?", coupon(1+r.IntN(2*coupons)))
	})
}

func attackBesideReads(s *stage) {
	const absent = 60
	stop := s.startAttack(triage.RandomIDs, steady(absent))
	s.hold()
	s.due(s.felt(stop(), absent))
	usual := usualLevel(s.meter.levels(), s.onset)
	s.truth.CalmReads = usual.reads + usual.otherReads
	if s.truth.CalmReads < 35 {
		s.void("only %.0f reads/s in the calm", s.truth.CalmReads)
	}
}
