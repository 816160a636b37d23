package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

const (
	// pastToJudge is enough history for the usual levels and an open incident.
	pastToJudge = 15 * time.Minute
	// backfillBurst is how many frames are read between pauses, in which the polls have the thread.
	backfillBurst = 128
)

// Recall gives the monitor the history that the charts can show, for this process or its viewers. Several stacks would keep
// each other from polling while they read a day each, so they take only what judging needs, and the rest while they poll.
func (s *Session) Recall(ctx context.Context) {
	if s.historyDir == "" {
		return
	}
	archive, err := record.OpenHistory(s.historyDir)
	if err != nil {
		if !errors.Is(err, record.ErrNoHistory) {
			s.warn(err)
		}
		return
	}
	now := time.Now()
	oldest := now.Add(-fullPast)
	from := oldest
	if s.group.several() {
		from = laterTime(oldest, archive.Latest(now).Add(-pastToJudge))
	}
	s.recallAdvice(archive, from)
	s.read(ctx, archive, from, now, s.Preload)
	if from.After(oldest) {
		go s.backfill(ctx, archive, oldest, from.Add(-time.Nanosecond))
	}
}

// backfill reads for one stack at a time, which bounds the memory that it takes.
func (s *Session) backfill(ctx context.Context, archive *record.Archive, from, to time.Time) {
	s.group.backfilling.Lock()
	defer s.group.backfilling.Unlock()
	earlier := s.EmptyTimeline()
	frames := 0
	s.read(ctx, archive, from, to, func(f triage.Frame) {
		earlier.Add(f)
		frames++
		if frames%backfillBurst == 0 {
			time.Sleep(time.Millisecond)
		}
	})
	s.Backfill(earlier)
}

func (s *Session) read(ctx context.Context, archive *record.Archive, from, to time.Time, take func(triage.Frame)) {
	var damage error
	for frame, err := range archive.Skim(from, to, time.Now()) {
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			damage = err
			continue
		}
		take(frame)
	}
	if damage != nil {
		s.warn(fmt.Errorf("part of the history was passed over: %w", damage))
	}
}

// recallAdvice reads the minutes before a time, however long ago they were watched. Advice is stored at least once a minute.
func (s *Session) recallAdvice(archive *record.Archive, before time.Time) {
	end := archive.Latest(before)
	for frame, err := range archive.Skim(end.Add(-3*time.Minute), end.Add(time.Second), end) {
		if err == nil {
			s.PreloadAdvice(frame)
		}
	}
}
