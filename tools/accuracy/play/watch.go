package play

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/watch/monitor"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// promptVerdict is the lag below which a verdict counts as shown at its sample's time.
const promptVerdict = 20 * time.Millisecond

// watch runs the tool's own loop and recorder, with an account that has only PROCESS and SELECT, until the context ends.
func (s *stage) watch(ctx context.Context, recording string) error {
	cache, err := conn.ParseRedis(s.redis.URL())
	if err != nil {
		return err
	}
	defer cache.Close()
	db, err := conn.ParseMySQL(s.sql.URL(s.sql.watcher, s.database()))
	if err != nil {
		return err
	}
	file, err := record.CreateWhole(recording, record.Info{Name: s.truth.Case, Interval: s.profile.interval})
	if err != nil {
		return err
	}
	m := monitor.New(monitor.Options{Interval: s.profile.interval, Executions: true, SampleCommands: true, Redis: []*conn.Redis{cache}, MySQL: []*conn.MySQL{db}})
	queue, ended := m.Subscribe(600), make(chan error, 1)
	go func() { ended <- m.Run(ctx) }()

	s.truth.Lags = map[int]score.Seconds{}
	n := 0
	for frame := range queue.Frames() {
		if lag := time.Since(frame.Sample.At); lag > promptVerdict {
			s.truth.Lags[n] = score.Seconds(float64(lag.Milliseconds()) / 1000)
		}
		n++
		s.check(file.Write(*frame))
	}
	return errors.Join(<-ended, file.Close())
}

// database is the application's.
func (s *stage) database() string {
	name, _, _ := strings.Cut(s.app.storage(), ".")
	return name
}
