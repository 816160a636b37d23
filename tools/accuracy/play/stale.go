package play

import (
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// framework returns the application of a case that only the frameworks play.
func (s *stage) framework() *frameworkApp { return s.app.(*frameworkApp) }

func slowToPrepare(p *profile, _ *source) { p.preparing = 4 * time.Second }

// deployNext starts the next release beside the live one.
func deployNext(s *stage) {
	_, err := s.framework().deploy(s.profile.deployment.nextPrefix)
	s.check(err)
}

// changeKeys sends the visitors to the next release, whose keys are all cold. The remedy is to roll it back.
func changeKeys(s *stage) {
	app := s.framework()
	onset, old := time.Now(), app.live.Swap(app.services[len(app.services)-1])
	a := avalanche{cause: triage.KeyChange}
	a.renamed = s.newKeys(s.profile.deployment.nextPrefix)
	for _, key := range a.renamed {
		if strings.Contains(string(key), app.site.Marker) {
			a.newKey = string(key)
		}
	}
	if a.newKey == "" {
		s.void("the next release named no key with its prefix")
	}
	s.suffer(a, onset, func() { app.live.Store(old) })
}

func invalidate(s *stage) {
	const period = 5 * time.Second
	app := s.framework()
	once := func() {
		_, err := app.live.Load().Get(s.ctx, app.site.Invalidate)
		s.check(err)
	}
	onset := time.Now()
	once()
	renamed := s.newKeys(s.profile.deployment.prefix)
	for next := onset.Add(period); next.Before(s.until); next = next.Add(period) {
		s.sleepUntil(next)
		once()
	}
	s.suffer(avalanche{cause: triage.Invalidation, renamed: renamed}, onset, s.restock)
}

// newKeys returns the keys with the marker that are named in the next 2 s.
func (s *stage) newKeys(marker string) (keys []score.Bytes) {
	for _, key := range s.keys.namedDuring(func() { s.sleep(2 * time.Second) }) {
		if strings.Contains(key, marker) {
			keys = append(keys, score.Bytes(key))
		}
	}
	return keys
}
