package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/calm"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

const (
	commonestAlarms             = 8
	mostCalmDays                = 1000
	leastCalmPoll, mostCalmPoll = 100 * time.Millisecond, time.Minute
)

// scoreCalmDays prints the false alarms of the generated days, by default and with more evidence.
func (o options) scoreCalmDays(ctx context.Context, out io.Writer) error {
	switch {
	case !(o.calmDays > 0 && o.calmDays <= mostCalmDays):
		return fmt.Errorf("-calm-days must be above 0, and at most %d", mostCalmDays)
	case o.calmPoll < leastCalmPoll || o.calmPoll > mostCalmPoll:
		return fmt.Errorf("-calm-poll must be from %v to %v", leastCalmPoll, mostCalmPoll)
	case o.rescore != "" || o.trace != "" || o.export != "":
		return errors.New("-calm-days reads no recording; run it by itself")
	}
	stretch := time.Duration(o.calmDays * float64(calm.Day))
	var tallies [2]calm.Tally
	var both sync.WaitGroup
	for i, lacking := range [][]triage.Evidence{o.lackingByDefault(), o.lackingWith(o.added())} {
		both.Go(func() { tallies[i] = calm.New(o.seed, o.calmPoll).Watch(ctx, newDetector(), stretch, lacking...) })
	}
	both.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	plain, more := tallies[0], tallies[1]
	headings := "\tby default\twith " + o.added().names()
	if len(plain.Alarms)+len(more.Alarms) > 0 {
		lines := alarmLines(tallies)
		if !o.full {
			lines = lists.First(lines, commonestAlarms)
		}
		score.PrintTable(out, append([]string{"Commonest false alarms\tduring\tfirst" + headings}, lines...))
	}
	score.PrintTable(out, []string{
		fmt.Sprintf("%g generated days, seed %d, a poll every %v%s\tbar", o.calmDays, o.seed, o.calmPoll, headings),
		fmt.Sprintf("Incidents\t%d\t%d\t0", plain.Incidents, more.Incidents),
		fmt.Sprintf("Cache faults that were not there\t%d\t%d\t0", plain.CacheFaults, more.CacheFaults),
		fmt.Sprintf("False alarms an hour\t%.2f\t%.2f\t", float64(len(plain.Alarms))/stretch.Hours(), float64(len(more.Alarms))/stretch.Hours()),
		fmt.Sprintf("Other warnings\t%d\t%d\t", plain.Warnings, more.Warnings),
	})
	if len(plain.Alarms)+len(more.Alarms) > 0 {
		return fmt.Errorf("%w: there were false alarms", errMissed)
	}
	return nil
}

// alarmLines counts the alarms of each kind during each job, the commonest first.
func alarmLines(tallies [2]calm.Tally) (lines []string) {
	type group struct {
		calm.Alarm // the first
		counts     [2]int
	}
	groups := map[calm.Alarm]*group{}
	for i, t := range tallies {
		for _, a := range t.Alarms {
			key := calm.Alarm{Kind: a.Kind, During: a.During}
			groups[key] = cmp.Or(groups[key], &group{Alarm: a})
			groups[key].counts[i]++
		}
	}
	commonest := func(a, b *group) int {
		return cmp.Or(b.counts[0]-a.counts[0], a.At.Compare(b.At), cmp.Compare(a.Kind, b.Kind))
	}
	for _, g := range slices.SortedFunc(maps.Values(groups), commonest) {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%d\t%d", g.Kind, cmp.Or(g.During, "no job"), g.At.Format("Mon Jan 2 15:04:05"), g.counts[0], g.counts[1]))
	}
	return lines
}
