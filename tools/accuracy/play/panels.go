package play

import (
	"context"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// The pages without a row have ids below zero: the notices, and then the panels.
const (
	noticesID  = -1
	firstPanel = -2
	// fragmentID is the panel that carries a version, on Laravel.
	fragmentID = firstPanel - 1
)

func (p *profile) panelIDs() (ids []int) {
	for n := 0; p.site != nil && p.site.HasPanels && n < lab.Panels; n++ {
		ids = append(ids, firstPanel-n)
	}
	return ids
}

// page returns a framework's page for the hot row, a panel or the notices.
func (p *profile) page(id int) lab.Page {
	switch n := firstPanel - id; {
	case id == hotID:
		return p.site.HotPage(p.row(hotID))
	case id == noticesID:
		return lab.Notices
	case id == fragmentID && p.site.Framework == lab.Laravel:
		return lab.Fragment(n, p.deployment.panelKeys[n])
	default:
		return lab.Panel(n, p.deployment.panelKeys[n])
	}
}

// hotPanel has 13 to 32 workers rebuild a panel, for 1 to 4 s.
func hotPanel(id int) func(*profile, *source) {
	return func(p *profile, r *source) {
		p.hot, p.pool = id, pick(r, 16, 24, 32)
		p.rate = min(p.rate, 100)
		p.hotShare = min(0.5, between(r, 14, 20)/p.rate)
		p.rebuild = seconds(between(r, 1.2, 2.5))
	}
}

// staleFragment moves the version that the entry carries. Redis counts every read of it as a hit.
func staleFragment(s *stage) {
	_, err := s.framework().live.Load().Get(s.ctx, lab.NextVersion)
	s.check(err)
	s.sleep(s.profile.rebuild / 2)
	if s.cache.Exists(s.ctx, s.hotKey()).Val() == 0 {
		s.void("the fragment's key was missing, and not stale")
	}
	oneStampede(s)
}

// costlyPanels sends most of the visitors to panels that are slow to rebuild, so that they fill the pool between them.
func costlyPanels(p *profile, _ *source) {
	p.rate, p.pool, p.hotShare, p.panelShare, p.panelRebuild = 60, 32, 0.02, 0.6, 1500*time.Millisecond
}

func flushIntoStampedes(s *stage) {
	// Their pool lets so few reads through that those need not rise.
	s.suffer(avalanche{cause: triage.Flush, rise: 0.1}, s.flush(), s.restock)
	f, rebuilders := &s.truth.Faults[0], 0
	for _, id := range s.profile.panelIDs() {
		seen := s.tap.rebuilds(id)
		rebuilders += seen.peak
		if seen.peak >= fewestRebuilds {
			f.Stampedes = append(f.Stampedes, score.Bytes(s.app.key(id)))
		}
	}
	f.Measured += fmt.Sprintf(", %d stampedes of %d workers in all", len(f.Stampedes), rebuilders)
	if len(f.Stampedes) == 0 || rebuilders < s.profile.pool*2/3 {
		s.void("the stampedes did not fill the pool: %s", f.Measured)
	}
}

// readingNotices has so many requests a second ask for the uncached page, through a pool of ten.
func readingNotices(perSecond float64) func(*profile, *source) {
	return func(p *profile, _ *source) { p.pool, p.notices = 10, perSecond }
}

func (s *stage) setNoticesCost(cost time.Duration) {
	s.check(lab.SetCost(s.ctx, s.sql.Admin, lab.Notices, cost))
}

func slowNotices(cost time.Duration) func(*stage) {
	return func(s *stage) {
		s.setNoticesCost(cost)
		f := score.Fault{Table: lab.Notices.Table, Unlinked: true, Guilty: score.Guilty{Tables: []string{lab.Notices.Storage}}}
		s.pileUp(f, "USER = 'app' AND STATE = 'User sleep'", func() { s.setNoticesCost(0) })
	}
}

// slowestNotices makes theirs the statement that the process list shows most, from before the tool starts.
func slowestNotices(s *stage) { s.setNoticesCost(250 * time.Millisecond) }

func (a *frameworkApp) visitNotices(*source) request {
	return func(ctx context.Context) { a.visit(ctx, noticesID) }
}
