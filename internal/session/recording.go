package session

import (
	"os"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

func openRecording(cfg *config.Config) (Output, error) {
	w, err := record.Create(cfg.Record, infoOf(cfg))
	if err != nil {
		return Output{}, err
	}
	w.KnowCaches(configuredCaches(cfg))
	r := &recording{Writer: w, path: cfg.Record}
	return Output{Name: "the recording", Write: r.write, Close: r.close, Patience: diskPatience, Stores: true}, nil
}

// recording removes its file if no poll was made, so that the same line works again after a refused password.
type recording struct {
	*record.Writer
	path string
	used bool
}

func (r *recording) write(f triage.Frame) error {
	r.used = true
	return r.Write(f)
}

func (r *recording) close() error {
	if err := r.Close(); r.used {
		return err
	}
	return os.Remove(r.path)
}

func infoOf(cfg *config.Config) record.Info {
	return record.Info{Name: cfg.Name, Interval: cfg.Interval, Redacted: cfg.Redact}
}
