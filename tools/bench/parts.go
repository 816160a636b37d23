package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
)

// part is one measurement, and the rows that it gives the table.
type part struct {
	name    string
	load    load
	measure func(*site, context.Context, *results) error
	rows    func(*results, options) []row
}

// parts are in the order that they run. The replay and the stacks stop its load, so they are the last on it.
var parts = []part{
	{"cpu", usualLoad, (*site).measureWatch, (*results).watchRows},
	{"sampled", usualLoad, (*site).measureSampledWatch, (*results).sampledRows},
	{"dashboard", usualLoad, (*site).measureDashboard, (*results).dashboardRows},
	{"servers", usualLoad, (*site).measureServers, (*results).serverRows},
	{"memory", usualLoad, (*site).measureMemory, (*results).memoryRows},
	{"interference", usualLoad, (*site).measureInterference, (*results).interferenceRows},
	{"misses", usualLoad, (*site).measureMissEvents, (*results).missRows},
	{"writes", usualLoad, (*site).measureBusyRedis, (*results).busyRows},
	{"screen", usualLoad, (*site).measureScreen, (*results).screenRows},
	{"viewers", usualLoad, (*site).measureViewers, (*results).viewerRows},
	{"replay", usualLoad, (*site).measureReplay, (*results).replayRows},
	{"stacks", usualLoad, (*site).measureStacks, (*results).stacksRows},
	{"churn", churnLoad, (*site).measureChurn, (*results).churnRows},
	{"sampler", bareLoad, (*site).measureSampler, (*results).samplerRows},
}

func partNames() string {
	return strings.Join(lists.Map(parts, func(p part) string { return p.name }), ",")
}

// partsNamed takes names with commas between, in any order.
func partsNamed(list string) ([]part, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return nil, fmt.Errorf("there is no part %q; choose from %s", name, partNames())
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(names, p.name) }), nil
}
