package record

import (
	"errors"
	"math"

	"github.com/klauspost/compress/zstd"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// WriteCompact is CreateWhole for frames that are all at hand. It spends time to make the file small, and gathers large blocks, since a kill loses nothing.
func WriteCompact(path string, info Info, frames []triage.Frame) error {
	w, err := CreateWhole(path, info)
	if err != nil {
		return err
	}
	w.mostHeld = math.MaxInt64
	w.zstd = newEncoder(zstd.SpeedBestCompression)
	for _, f := range frames {
		err = errors.Join(err, w.Write(f))
	}
	return errors.Join(err, w.Close())
}
