package play

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

const (
	// settle is how long the load runs before anything is measured or watched.
	settle = 2 * time.Second
	// missEvents has Redis publish missed, expired and evicted keys, so that a recording holds all the evidence there is.
	missEvents = "Emxe"
	// The watching goes on for so long after a recovery, and after a harmless disturbance.
	afterFault = 11500 * time.Millisecond
	afterQuiet = 5 * time.Second
)

// Run is one case on one application and one database. The same values draw the same run.
type Run struct {
	Case    Case
	App     App
	DB      DB
	Seed    uint64
	MaxRate int
	// Without are the kinds of neighbour that may not play.
	Without []NeighbourKind
	// Rehearsal leaves out most of the calm, most of a long case, and all that follows the recovery. It shows only whether the case happens.
	Rehearsal bool
}

func (r Run) truth() score.Truth {
	return score.Truth{Case: r.Case.Name, App: string(r.App), DB: string(r.DB), Seed: r.Seed}
}

// Name is the stem of the run's files.
func (r Run) Name() string { return r.truth().Name() }

// drawn returns the run's profile, and the source of its further choices.
func (r Run) drawn() (profile, *rand.Rand) {
	random := rand.New(rand.NewPCG(r.Seed, xxhash.Sum64String(r.Name())))
	p := draw(random, r.App, r.MaxRate)
	if _, inLab := labApps[r.App]; inLab {
		p.fitToLab(random, r.App, r.Seed)
	}
	if r.Case.tune != nil {
		r.Case.tune(&p, random)
	}
	if r.Rehearsal {
		p.calm, p.rehearsal = min(p.calm, 3*time.Second), true
		if p.length > 40*time.Second {
			p.length = 15 * time.Second
		}
	}
	p.neighbours = r.drawNeighbours(&p)
	return p, random
}

// Length is about how long the run takes.
func (r Run) Length() time.Duration {
	p, _ := r.drawn()
	const starting = 2 * time.Second
	return starting + settle + p.preparing + max(p.calm, 0) + p.length + afterFault
}

// Capacity is the most Weight that this machine plays at once. Overloaded, it makes real stampedes that nobody played.
func Capacity() int64 { return int64(MaxRate * max(1, runtime.NumCPU()/2)) }

// Weight is the run's load in the forum's requests a second, with an allowance for its neighbours and its servers.
func (r Run) Weight() int64 {
	p, _ := r.drawn()
	return min(int64(p.rate*p.cost+p.background.writes/10)+400, Capacity())
}

var errOver = errors.New("the run is over")

// Play plays a run, records what the tool sees and says in a new file, and returns what happened.
func (l *Lane) Play(ctx context.Context, run Run, recording string) (score.Truth, error) {
	return l.onStage(ctx, run, func(s *stage) { s.perform(run.Case, recording) })
}

// Warm has a run's framework fill its cache, unless the depot has a copy. That is heavy work,
// which would disturb the runs in other lanes, and so is best done before any begins.
func (l *Lane) Warm(ctx context.Context, run Run) error {
	p, _ := run.drawn()
	if p.site == nil || p.site.DatesValues {
		return nil
	}
	if _, kept := l.Depot.stocks.Load(stockID{p.site.Cache, run.Seed}); kept {
		return nil
	}
	_, err := l.onStage(ctx, run, func(*stage) {})
	return err
}

// onStage starts a run's servers and its application, calls act, and stops them.
func (l *Lane) onStage(ctx context.Context, run Run, act func(*stage)) (score.Truth, error) {
	s := &stage{truth: run.truth(), depot: l.Depot, keys: newKeyLog()}
	s.link.keys = s.keys
	s.profile, s.random = run.drawn()
	s.truth.Setup, s.truth.Interval = s.profile.String(), score.Seconds(s.profile.interval.Seconds())

	var err error
	if s.sql, err = l.server(ctx, serverID{run.DB, s.profile.replicated}); err != nil {
		return s.truth, err
	}
	if s.redis, err = testbed.StartRedis(ctx, testbed.RedisOptions{Args: []string{"--notify-keyspace-events", missEvents}}); err != nil {
		return s.truth, err
	}
	defer s.redis.Stop()
	options := s.redis.Options()
	options.Dialer = s.keys.dial
	s.cache = redis.NewClient(options)
	defer s.cache.Close()

	s.ctx, s.fail = context.WithCancelCause(ctx)
	s.others, s.tap.watched = s.otherClient(8), s.profile.watchedReads()
	if s.app, err = s.openApp(run.App); err == nil {
		act(s)
	}
	s.check(err)
	s.fail(errOver)
	s.running.Wait()
	if s.app != nil {
		s.app.close()
	}
	if err := context.Cause(s.ctx); !errors.Is(err, errOver) {
		l.Close() // A server may be left locked or dead.
		return s.truth, err
	}
	s.truth.Keys = s.keys.set()
	s.truth.Strict = true
	for _, n := range s.neighbours {
		s.truth.Neighbours = append(s.truth.Neighbours, n.truth)
	}
	return s.truth, nil
}

func (s *stage) perform(c Case, recording string) {
	p := &s.profile
	s.backOffice = s.officePool(10)
	s.expireHotKey(time.Now().Add(time.Hour + p.length))
	s.startBackground()
	s.startNeighbours(c.Stars)
	if c.furnish != nil {
		c.furnish(s)
	}
	s.startMeter()
	s.sleep(settle)

	s.onset = time.Now().Add(p.preparing + max(p.calm, 0))
	s.until = s.onset.Add(p.length)
	if c.prepare != nil {
		c.prepare(s)
	}
	if p.background.evicting {
		// The set-up's buffers are about to be freed, and the server must be full without them.
		s.capMemory(-s.stat("memory", "mem_clients_normal") - 1<<20)
	}

	watching, stopWatching := context.WithCancel(s.ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		s.sleepUntil(s.onset.Add(-p.calm))
		s.truth.Launch = time.Now()
		s.check(s.watch(watching, recording))
	})

	s.sleepUntil(s.onset.Add(-meterPeriod))
	s.tap.forget()
	s.sleepUntil(s.onset)
	if late := time.Since(s.onset); late > time.Second {
		s.void("setting up was slow, and the onset came %.1f s late", late.Seconds())
	}
	s.truth.Played = s.onset
	c.play(s)

	s.sleepUntil(s.curtain())
	stopWatching()
	watcher.Wait()
	s.noteStrain()
	s.noteHarm()
	if calm := s.onset.Sub(s.truth.Launch); p.calm >= promisedCalm && calm < promisedCalm {
		s.void("setting up was slow, and left only %.1f s of calm", calm.Seconds())
	}
}

// promisedCalm is the time that the tool may take to learn the usual levels.
const promisedCalm = 15 * time.Second

// curtain is when the watching may end.
func (s *stage) curtain() time.Time {
	if s.profile.rehearsal {
		return time.Now()
	}
	if len(s.truth.Faults) == 0 {
		return time.Now().Add(afterQuiet)
	}
	var end time.Time
	for _, f := range s.truth.Faults {
		if t := f.Recovery.Add(afterFault + s.profile.interval - time.Second); t.After(end) {
			end = t
		}
	}
	return end
}
