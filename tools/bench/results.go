package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

type results struct {
	watch, sampled, dashboard, churn comparison
	smallDashboard                   usage
	fullWatch, fullDashboard         footprint

	servers                                  serverTime
	redisExtra, throughput                   estimate
	redisExtraWithMisses, redisExtraWhenBusy estimate
	gaps                                     []triage.Gap

	sampler []samplerCost
	viewers viewersCost
	stacks  stacksCost

	firstFrame, replay, replayCPU time.Duration
}

type row struct {
	figure, measured, target string
	met                      bool
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (e estimate) String() string { return fmt.Sprintf("%+.1f%% ± %.1f", 100*e.mean, 100*e.noise) }

func (c comparison) row(figure string, limit float64) row {
	theirs := c.redisExporter.cpu + c.mysqlExporter.cpu
	measured := fmt.Sprintf("%s of a core against %s: %.2f", percent(c.front.cpu), percent(theirs), c.front.cpu/theirs)
	return row{figure, measured, fmt.Sprintf("%.2f of the exporters'", limit), c.front.cpu <= limit*theirs}
}

func (r *results) watchRows(options) []row {
	return []row{r.watch.row("CPU of `watch`, usual load", 0.25)}
}

func (r *results) sampledRows(options) []row {
	return []row{r.sampled.row("CPU of `watch --sample-commands`", 0.75)}
}

func (r *results) churnRows(options) []row {
	return []row{r.churn.row(fmt.Sprintf("CPU of `watch`, churn of %.0f fills/s", r.churn.fills), 0.25)}
}

func (r *results) dashboardRows(options) []row {
	return []row{r.dashboard.row("CPU of the dashboard at 200x50", 0.5)}
}

func (r *results) memoryRows(options) []row {
	a, b := r.watch.redisExporter.memory, r.watch.mysqlExporter.memory
	theirs := footprint{a.peak + b.peak, a.private + b.private}
	return []row{
		{figure: "Memory of the two exporters", measured: theirs.String()},
		{"Memory of `watch`", r.fullWatch.String(), "less private than theirs", r.fullWatch.private < theirs.private},
		{figure: "Memory of the dashboard", measured: r.fullDashboard.String()},
	}
}

func (r *results) serverRows(options) []row {
	server := func(figure string, share, limit float64) row {
		return row{figure, percent(share) + " of a core", fmt.Sprintf("under %g%%", 100*limit), share < limit}
	}
	return []row{
		server("Redis time, polling", r.servers.redisPolling, 0.002),
		server("Redis time, with surveys", r.servers.redisAll, 0.02),
		server("MySQL time, polling", r.servers.mysqlPolling, 0.01),
		server("MySQL time, with digests", r.servers.mysqlAll, 0.02),
	}
}

func (e estimate) row(figure string, limit float64) row {
	return row{figure, e.String(), fmt.Sprintf("under %g%%", 100*limit), e.mean-e.noise < limit}
}

func (r *results) interferenceRows(o options) []row {
	throughput := "The application's throughput"
	if o.tenfold {
		throughput = "Redis's write throughput"
	}
	return []row{
		{throughput, r.throughput.String(), "within noise", r.throughput.mean+r.throughput.noise >= 0},
		r.redisExtra.row("Redis CPU added, with key evidence too", 0.02),
	}
}

func (r *results) missRows(options) []row {
	return []row{r.redisExtraWithMisses.row("Redis CPU added, with miss events on", 0.03)}
}

func (r *results) busyRows(o options) []row {
	return []row{r.redisExtraWhenBusy.row(fmt.Sprintf("Redis CPU added, at %s other writes/s", text.Number(float64(o.otherWrites))), 0.02)}
}

func (r *results) screenRows(options) []row {
	return []row{
		{"Bytes to the terminal at 80x24", fmt.Sprintf("%.2f KB/s", r.smallDashboard.output/1000), "under 4 KB/s", r.smallDashboard.output < 4000},
		{"Start to first frame", r.firstFrame.Round(time.Millisecond).String(), "under 100ms", r.firstFrame < 100*time.Millisecond},
	}
}

func (r *results) replayRows(o options) []row {
	limit := time.Duration(float64(10*time.Second) * o.day.Hours() / 24)
	return []row{{
		fmt.Sprintf("`replay --json` of %g h", o.day.Hours()), fmt.Sprintf("%.1f s (CPU %.1f s)", r.replay.Seconds(), r.replayCPU.Seconds()),
		fmt.Sprintf("under %.2g s", limit.Seconds()), r.replay < limit,
	}}
}

// print writes a Markdown table.
func (r *results) print(out io.Writer, o options) error {
	var rows []row
	for _, p := range o.parts {
		rows = append(rows, p.rows(r, o)...)
	}
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	_, _ = fmt.Fprint(table, "| Figure\t| Measured\t| Target\t| Met\t|\n|---\t|---\t|---\t|---\t|\n")
	for _, row := range rows {
		verdict := "yes"
		if row.target == "" {
			verdict = ""
		} else if !row.met {
			verdict = "NO"
		}
		_, _ = fmt.Fprintf(table, "| %s\t| %s\t| %s\t| %s\t|\n", row.figure, row.measured, row.target, verdict)
	}
	for _, gap := range r.gaps {
		_, _ = fmt.Fprintf(table, "\nThe watcher said: %s\n", text.Printer{}.Msg(gap.Why))
	}
	return table.Flush()
}
