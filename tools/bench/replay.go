package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func (s *site) measureReplay(ctx context.Context, r *results) error {
	if err := s.needFrames(ctx); err != nil {
		return err
	}
	s.stopLoad() // a replay needs no server
	day := filepath.Join(s.cache.Dir(), "day.rec")
	w, err := record.Create(day, record.Info{Interval: time.Second})
	if err != nil {
		return err
	}
	if err := errors.Join(s.repeat(ctx, w.Write), w.Close()); err != nil {
		return err
	}
	p, err := s.command(ctx, s.binary, "replay", "--json", day)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := p.start(nil); err != nil {
		return err
	}
	<-p.ended
	state := p.cmd.ProcessState
	r.replay, r.replayCPU = time.Since(began), state.UserTime()+state.SystemTime()
	if !state.Success() {
		return p.died()
	}
	return nil
}

// needFrames makes a recording, unless the servers' part has.
func (s *site) needFrames(ctx context.Context) error {
	if s.frames != nil {
		return nil
	}
	return s.measureServers(ctx, &results{})
}

// repeat writes the recorded frames over and over, one a second, for a day that ends now.
func (s *site) repeat(ctx context.Context, write func(triage.Frame) error) (err error) {
	if len(s.frames) == 0 {
		return errors.New("the watcher recorded nothing")
	}
	began := time.Now().Add(-s.day)
	for i := 0; i < int(s.day.Seconds()) && err == nil && ctx.Err() == nil; i++ {
		frame := s.frames[i%len(s.frames)]
		frame.Sample.At = began.Add(time.Duration(i) * time.Second)
		err = write(frame)
	}
	return errors.Join(err, ctx.Err())
}

// gapsOf returns the first word that the watcher gave of each kind of evidence that it narrowed or lacked.
func gapsOf(frames []triage.Frame) []triage.Gap {
	var gaps []triage.Gap
	for _, frame := range frames {
		for _, gap := range frame.Sample.Missing {
			if gap.Evidence != triage.EvidenceProbe && !slices.ContainsFunc(gaps, func(g triage.Gap) bool { return g.Why.ID == gap.Why.ID }) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}
