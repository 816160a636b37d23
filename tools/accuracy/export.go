package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// exportRuns puts compact copies of the chosen runs in the folder of -export, in place of any of the same name. Void runs are left out.
func (o options) exportRuns(out io.Writer) error {
	if o.rescore == "" {
		return errors.New("-export needs -rescore, to name the folders that the runs come from")
	}
	stems, err := o.chosen()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.export, 0o755); err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Split(o.rescore, ","), func(dir string) bool { return sameFolder(dir, o.export) }) {
		return errors.New("-export must name a folder that is not in -rescore")
	}
	written := 0
	for _, stem := range stems {
		truth, frames, err := score.Load(stem)
		if err != nil {
			return err
		}
		if truth.Void != "" {
			continue
		}
		if err := score.SaveCompact(filepath.Join(o.export, truth.Name()), truth, frames); err != nil {
			return err
		}
		written++
	}
	size, err := score.Size(o.export)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d runs written, and %d left out as void. %s now holds %.2f MB.\n", written, len(stems)-written, o.export, float64(size)/1e6)
	return nil
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
