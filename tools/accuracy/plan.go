package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cachetriage/cachetriage/tools/accuracy/play"
)

func matches(patterns, name string) bool {
	return slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
		ok, _ := path.Match(strings.TrimSpace(pattern), name)
		return ok
	})
}

func matching[T ~string](patterns string, names ...T) []T {
	return slices.DeleteFunc(slices.Clone(names), func(name T) bool { return !matches(patterns, string(name)) })
}

// apps returns the applications that -app names. The pattern "lab" stands for all of the lab's.
func (o options) apps() []play.App {
	all := append(play.Lab(), play.Forum, play.Shop)
	return slices.DeleteFunc(all, func(app play.App) bool {
		return !matches(o.app, string(app)) && !(matches(o.app, "lab") && slices.Contains(play.Lab(), app))
	})
}

func (o options) listCases(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for _, app := range o.apps() {
		for _, c := range play.Programme(app, o.long) {
			fmt.Fprintf(w, "%s\t%s\t%s\n", app, c.Name, c.About)
		}
	}
}

// absentNeighbours returns the kinds that -neighbours and -no-neighbours leave out.
func (o options) absentNeighbours() ([]play.NeighbourKind, error) {
	kinds := play.NeighbourKinds()
	for pattern := range strings.SplitSeq(o.neighbours+","+o.leaveOut, ",") {
		if pattern != "" && len(matching(pattern, kinds...)) == 0 {
			return nil, fmt.Errorf("no neighbour is called %q; the kinds are %s", pattern, kinds)
		}
	}
	return slices.DeleteFunc(kinds, func(kind play.NeighbourKind) bool {
		return matches(o.neighbours, string(kind)) && !matches(o.leaveOut, string(kind))
	}), nil
}

// longRun is the length from which a run starts first, so that it ends with the others.
const longRun = 5 * time.Minute

// plan plays each case once on each application. Every application is spread evenly over the whole, so that two runs of a heavy one seldom meet.
func (o options) plan() ([]play.Run, error) {
	if o.lanes < 1 || o.maxRate < play.MinRate {
		return nil, fmt.Errorf("-lanes must be at least 1, and -max-rate at least %d", play.MinRate)
	}
	apps, dbs := o.apps(), matching(o.db, play.MySQL, play.MariaDB, play.MariaDBWithDigests)
	if len(apps) == 0 {
		return nil, fmt.Errorf("-app takes lab, shop, forum, or some of %s", play.Lab())
	}
	if len(dbs) == 0 {
		return nil, errors.New("-db takes mysql, mariadb or mariadb-ps")
	}
	without, err := o.absentNeighbours()
	if err != nil {
		return nil, err
	}
	var runs []play.Run
	place := map[string]float64{}
	for n, app := range apps {
		cases := play.Programme(app, o.long)
		short := len(cases)
		if o.healthy > 0 {
			cases = append(cases, play.Healthy(o.healthy/time.Duration(len(apps))))
		}
		if o.creep > 0 && app == apps[len(apps)-1] {
			cases = append(cases, play.Creep(o.creep))
		}
		for i, db := range o.deal(app, cases, dbs) {
			c := cases[i]
			if !matches(o.cases, c.Name) || slices.Contains(without, c.Stars) || !slices.Contains(dbs, db) {
				continue
			}
			r := play.Run{Case: c, App: app, DB: db, Seed: o.seed, MaxRate: o.maxRate, Without: without, Rehearsal: o.rehearse}
			runs = append(runs, r)
			switch {
			case r.Length() > longRun:
				place[r.Name()] = -r.Length().Seconds()
			case i >= short:
				place[r.Name()] = 0.7 * float64(n) / float64(len(apps))
			default:
				place[r.Name()] = float64(i) / float64(short)
			}
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("no case matches %q; -list names them, and -long has more", o.cases)
	}
	slices.SortStableFunc(runs, func(a, b play.Run) int { return cmp.Compare(place[a.Name()], place[b.Name()]) })
	return runs, nil
}

// deal gives a database to each case: its own if it has one, and else the one that has had fewest.
func (o options) deal(app play.App, cases []play.Case, dbs []play.DB) []play.DB {
	first := (o.seed + uint64(len(app))) % uint64(len(dbs))
	dbs = slices.Concat(dbs[first:], dbs[:first])
	had := map[play.DB]int{}
	for _, c := range cases {
		had[c.DB]++
	}
	dealt := make([]play.DB, len(cases))
	for i, c := range cases {
		dealt[i] = c.DB
		if c.DB == "" {
			dealt[i] = slices.MinFunc(dbs, func(a, b play.DB) int { return had[a] - had[b] })
			had[dealt[i]]++
		}
	}
	return dealt
}
