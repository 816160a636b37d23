package mysql

import (
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// What was seen counts for activitySpan, or for leastLooks where the process list is read less often.
	activitySpan = 10 * time.Second
	leastLooks   = 5
	// maxGlimpses is a look, the history and a burst in each of ten polls. The oldest are dropped.
	maxGlimpses = 30
)

// client is one connection of the application's.
type client struct {
	id   uint64
	host string
}

// sighting is a statement on its connection.
type sighting struct {
	shape string
	client
}

// glimpse is what one reading saw.
type glimpse struct {
	at   time.Time
	seen []sighting
	// standsFor is the time since the look before, so that looking more often in a pile-up adds no weight.
	// It is 0 for a search for single statements, which tells who sends them, and not how long they run.
	standsFor time.Duration
	unread    int // running, and beyond the limits of a look
}

// activity is the latest glimpses, oldest first.
type activity struct {
	glimpses []glimpse
	lookedAt time.Time
}

// noteLook takes in all that was running at one look.
func (s *session) noteLook(g glimpse) *triage.Activity {
	g.standsFor = s.processes.Spacing()
	if before := s.activity.lookedAt; !before.IsZero() {
		g.standsFor = min(max(g.at.Sub(before), time.Millisecond), 2*g.standsFor)
	}
	s.activity.lookedAt = g.at
	return s.note(g)
}

// note takes in a glimpse, and sums up the recent ones.
func (s *session) note(g glimpse) *triage.Activity {
	span := max(activitySpan, leastLooks*s.processes.Spacing())
	recent := slices.DeleteFunc(append(s.activity.glimpses, g), func(old glimpse) bool { return g.at.Sub(old.at) >= span })
	s.activity.glimpses = slices.Delete(recent, 0, max(0, len(recent)-maxGlimpses))
	return s.activity.summary()
}

func (a *activity) summary() *triage.Activity {
	sum := &triage.Activity{}
	for _, g := range a.glimpses {
		if g.standsFor > 0 {
			sum.Looks++
			sum.Span += g.standsFor
		}
	}
	type tally struct {
		triage.ShapeActivity
		hostOf map[uint64]string // by connection
	}
	shapes := map[string]*tally{}
	for _, g := range a.glimpses {
		weight := float64(g.standsFor) / float64(max(sum.Span, 1))
		sum.Rest += weight * float64(g.unread)
		for _, seen := range g.seen {
			t := shapes[seen.shape]
			if t == nil {
				t = &tally{triage.ShapeActivity{Shape: seen.shape}, map[uint64]string{}}
				shapes[seen.shape] = t
			}
			t.Time += weight
			t.Sightings++
			t.hostOf[seen.id] = seen.host
		}
	}
	for _, t := range shapes {
		hosts := nameCounts{}
		for _, host := range t.hostOf {
			hosts.add([]byte(host), 1)
		}
		t.Connections, t.Hosts = len(t.hostOf), hosts.largest(triage.MaxPileHosts)
		sum.Shapes = append(sum.Shapes, t.ShapeActivity)
	}
	sum.Keep(triage.MaxStatements)
	return sum
}
