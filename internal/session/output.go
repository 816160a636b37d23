package session

import (
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	// backlog is how many frames wait for an output that is stuck. Then the oldest are dropped.
	backlog = 120
	// complainEvery keeps a full disk from filling the timeline too.
	complainEvery = 10 * time.Minute

	streamPatience = time.Second
	diskPatience   = 3 * time.Second
)

// Output takes every frame on a goroutine of its own, so that it stalls neither the polls nor another output.
type Output struct {
	Name     string // as a warning calls it: "the history"
	Write    func(triage.Frame) error
	Close    func() error  // may be nil
	Patience time.Duration // how long the end of the run waits for it; at least streamPatience
	// Stores is set for a recording or the history, which sifts the frames itself. Any other
	// output gets them sifted, and with nothing of the detail but its patterns and sampled commands.
	Stores bool
}

type attached struct {
	Output
	queue *monitor.Queue
	done  chan struct{}
}

// Attach adds an output, before Poll. The channel is closed once the output has taken its last frame.
func (s *Session) Attach(o Output) (done <-chan struct{}) {
	if o.Close == nil {
		o.Close = func() error { return nil }
	}
	if !o.Stores {
		o.Write = sifted(o.Write, &record.Sieve{Configured: configuredCaches(s.cfg)})
	}
	a := &attached{o, s.Subscribe(backlog), make(chan struct{})}
	s.outputs = append(s.outputs, a)
	return a.done
}

func sifted(write func(triage.Frame) error, sieve *record.Sieve) func(triage.Frame) error {
	return func(f triage.Frame) error {
		if d := f.Sample.Detail; d != nil {
			f.Sample.Detail = &triage.Detail{Patterns: d.Patterns, Commands: d.Commands}
		}
		return write(sieve.Sift(f))
	}
}

func configuredCaches(cfg *config.Config) func(key string) bool {
	return func(key string) bool {
		_, _, ok := cfg.CacheOf(key)
		return ok
	}
}

func (o *attached) drain(warn func(error)) {
	defer close(o.done)
	var complained time.Time
	complain := func(err error) {
		if err != nil && (complained.IsZero() || time.Since(complained) > complainEvery) {
			complained = time.Now()
			warn(err)
		}
	}
	var lost int64
	for frame := range o.queue.Frames() {
		complain(o.Write(*frame))
		if dropped := o.queue.Dropped(); dropped > lost {
			complain(fmt.Errorf("%s fell behind, and lacks %d polls", o.Name, dropped))
			lost = dropped
		}
	}
	complain(o.Close())
}

func (o *attached) wait(runEnded time.Time) {
	select {
	case <-o.done:
	case <-time.After(time.Until(runEnded.Add(max(o.Patience, streamPatience)))):
	}
}
