package pane

import (
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// Row is one stack on the wall.
type Row struct {
	*Scene
	Stack    string // its name, which the snapshot lacks until the first comes
	Selected bool
}

// Gravity orders the rows. What cannot be seen may be an incident, so it comes before a warning.
type Gravity int

const (
	allIsWell    Gravity = iota
	hasPastAlarm         // healthy now, with something that nobody has acknowledged
	learning
	starting
	warning
	stale
	blind
	incident
)

// Gravity is how near the top the row belongs.
func (r Row) Gravity() Gravity {
	switch state := r.Verdict.State; {
	case r.Stale > 0:
		return stale
	case !r.Started():
		return starting
	case state == triage.Incident:
		return incident
	case state == triage.Blind:
		return blind
	case state == triage.Warning:
		return warning
	case state != triage.Healthy:
		return learning
	case len(r.Unacknowledged()) > 0:
		return hasPastAlarm
	default:
		return allIsWell
	}
}

func (r Row) inTrouble() bool { return r.Gravity() >= warning }

// word is the state, in capitals if it is trouble.
func (r Row) word() string {
	word, _, _ := r.headline(r.Printer)
	if r.inTrouble() {
		return strings.ToUpper(word)
	}
	return word
}

// role is a fill for trouble and only an ink for the rest, so that from afar any block of colour is trouble.
func (r Row) role() themes.Role {
	switch r.Gravity() {
	case allIsWell, hasPastAlarm:
		return themes.Good
	case learning, starting:
		return themes.Muted
	case stale:
		return themes.FillStale
	default:
		return stateFills[r.Verdict.State]
	}
}

// badge is words in the row's colour, at least w cells wide.
func (r Row) badge(words string, w int) grid.Line {
	return grid.Plain(" " + words + " ").Pad(w).As(r.role())
}

// news is what there is to say of the stack, and how long that has been so.
func (r Row) news() (what grid.Line, age string) {
	v := r.Verdict
	switch gravity := r.Gravity(); {
	case gravity == starting:
		return grid.Muted(r.T("screen.waiting")), ""
	case gravity == stale:
		_, _, more := r.headline(r.Printer)
		return grid.Styled(themes.Caution, more), ""
	case gravity == blind:
		return grid.Styled(themes.Unsure, r.Msg(v.Why)), ""
	case len(v.Findings) > 0:
		kinds := grid.Styled(SeverityRole(&v.Findings[0]), KindsOf(r.Printer, v.Findings))
		return grid.Concat(kinds, grid.Plain(r.T("screen.gap.because")+r.BriefMsg(v.Findings[0].Summary))), r.bannerRemark()
	case len(v.Alerts) > 0:
		return grid.Styled(themes.Caution, r.Msg(v.Alerts[0].Text)), ""
	case r.bannerRemark() != "" && v.Idle:
		return grid.Muted(r.bannerRemark()), ""
	case r.bannerRemark() != "":
		return grid.Styled(themes.Caution, r.bannerRemark()), ""
	case gravity == learning:
		return grid.Muted(r.T("screen.learning")), ""
	case len(r.Frame.Advice.Open()) > 0:
		return grid.Plain(r.T("wall.to-fix", triage.Count(len(r.Frame.Advice.Open())))), ""
	default:
		return grid.Muted(r.T("screen.healthy")), ""
	}
}

// wallMetrics end each line, as far as there is room.
var wallMetrics = []triage.Metric{triage.HitRate, triage.DBReads}

// readingWidth holds a reading, or the name above it, and a space.
const readingWidth = 9

// columns are the widths that all lines share.
type columns struct {
	state, name int
	metrics     []triage.Metric
	sparkline   int
}

func (w Wall) columns(width int) (c columns) {
	c.state = len(" INCIDENT ")
	for _, r := range w {
		c.state = max(c.state, r.badge(r.word(), 0).Width())
		c.name = max(c.name, grid.Plain(r.Words(r.Stack)).Width())
	}
	c.name = min(c.name, width/4)
	if width >= 72 {
		c.metrics = wallMetrics
	}
	if width >= 110 {
		c.sparkline = width / 9
	}
	return c
}

// takeMetrics cuts a cell for each metric off the right of b.
func (c columns) takeMetrics(b *grid.Box) (cells []grid.Box) {
	whole, w := *b, readingWidth+c.sparkline
	b.W = max(b.W-len(c.metrics)*(w+1), 0)
	for i := range c.metrics {
		cells = append(cells, whole.Part(b.W+i*(w+1), 0, w, 1))
	}
	return cells
}

func (w Wall) legend(b grid.Box, c columns) {
	for i, cell := range c.takeMetrics(&b) {
		cell.Part(0, 0, readingWidth, 1).PutRight(0, grid.Muted(w[0].MetricName(c.metrics[i])+" "))
	}
}

// line is the stack in one row.
func (r Row) line(b grid.Box, c columns) {
	for i, cell := range c.takeMetrics(&b) {
		cell.Part(0, 0, readingWidth-1, 1).PutRight(0, r.reading(c.metrics[i]))
		spark := cell.Part(readingWidth, 0, c.sparkline, 1)
		r.series(c.metrics[i], spark.W).sparkline(spark, &r.Glyphs)
		r.fadeIfOld(cell)
	}
	pointer, name := grid.Space(1), grid.Plain(r.Words(r.Stack)).Cut(c.name, r.Glyphs.Cut)
	name = grid.Concat(grid.Space(1), name).Pad(c.name + 2).As(themes.Strong)
	if r.Selected {
		pointer, name = grid.Styled(themes.Accent, r.Glyphs.Pointer), name.As(themes.Selected)
	}
	x := b.Put(0, 0, grid.Concat(pointer, r.badge(r.word(), c.state), name, grid.Space(1)))
	b = b.Part(x, 0, b.W-x-1, 1)

	what, age := r.news()
	if r.Run != nil && r.Run.Outcome == triage.Applying {
		what = grid.Concat(grid.Styled(themes.Accent, r.Glyphs.Cure+" "+r.Words(string(r.Run.Action))+"  "), what)
	}
	if age != "" && b.W >= 60 {
		b.W = b.PutRight(0, grid.Muted(age)) - 2
	}
	b.Put(0, 0, what)
}

// fadeIfOld takes the colour out of figures that no longer come.
func (r Row) fadeIfOld(b grid.Box) {
	if r.Stale > 0 {
		b.Fade(themes.Faint)
	}
}
