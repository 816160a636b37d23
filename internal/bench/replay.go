package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/record"
	"github.com/cachetriage/cachetriage/internal/triage"
)

func (s *site) measureReplay(ctx context.Context, r *results) error {
	frames, err := record.ReadFile(s.recording())
	if err != nil {
		return err
	}
	r.gaps = gapsOf(frames)
	day := filepath.Join(s.cache.Dir(), "day.rec")
	if err := repeat(ctx, frames, s.day, day); err != nil {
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
	if r.replay, r.replayCPU = time.Since(began), state.UserTime()+state.SystemTime(); !state.Success() {
		return p.died()
	}
	return nil
}

// repeat writes the frames over and over, one a second, into a recording of the given length.
func repeat(ctx context.Context, frames []triage.Frame, length time.Duration, path string) error {
	if len(frames) == 0 {
		return errors.New("the watcher recorded nothing")
	}
	w, err := record.Create(path, record.Info{Interval: time.Second})
	if err != nil {
		return err
	}
	for i := 0; i < int(length.Seconds()) && err == nil && ctx.Err() == nil; i++ {
		frame := frames[i%len(frames)]
		frame.Sample.At = frames[0].Sample.At.Add(time.Duration(i) * time.Second)
		err = w.Write(frame)
	}
	return errors.Join(err, ctx.Err(), w.Close())
}

// gapsOf returns the first word that the watcher gave of each kind of evidence that it narrowed or lacked.
func gapsOf(frames []triage.Frame) []triage.Gap {
	var gaps []triage.Gap
	for _, frame := range frames {
		for _, gap := range frame.Sample.Missing {
			if gap.Sight != triage.SightProbe && !slices.ContainsFunc(gaps, func(g triage.Gap) bool { return g.Why.ID == gap.Why.ID }) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}
