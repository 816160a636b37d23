package export

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// blindFor outlasts a restart or a failover, which end by themselves.
const blindFor = time.Minute

// levels are the severities of troubles. A webhook's level takes in those before it.
var levels = []triage.State{triage.Incident, triage.Blind, triage.Warning}

func reaches(severity, level triage.State) bool {
	return slices.Index(levels, severity) <= slices.Index(levels, level)
}

// trouble is something worth telling that holds in one frame.
type trouble struct {
	id       string // the same for as long as it lasts
	likeness string // the diagnosis, which is the same when it comes back
	kind     string
	severity triage.State // at its worst
	eased    bool         // an incident that is now a warning
	since    time.Time
	title    triage.Msg
	summary  triage.Msg
	finding  *triage.Finding // as it has settled; nil for a threshold or blindness
}

// troubleFinder finds the troubles in each frame. It has no clock but the frames'.
type troubleFinder struct {
	level      triage.State
	muted      []*regexp.Regexp
	courses    map[string]triage.Course // of the open findings
	blindSince time.Time

	// Of the latest frame:
	now      time.Time
	state    triage.State
	families keyname.Set
}

func newTroubleFinder(level triage.State, mute []string) troubleFinder {
	wildcards := strings.NewReplacer(`\*`, `.*`, `\{id\}`, `.*`)
	return troubleFinder{level: level, muted: lists.Map(mute, func(family string) *regexp.Regexp {
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(text.Printer{}.Words(family))) + "$")
	})}
}

// troubles takes the next frame.
func (tf *troubleFinder) troubles(f triage.Frame) []trouble {
	tf.now, tf.state = f.Sample.At, f.Verdict.State
	if learned := f.Sample.Patterns(); learned != nil {
		tf.families = learned
	}
	all := tf.findings(f.Verdict.Findings)
	for _, a := range f.Verdict.Alerts {
		id := "threshold-" + a.Metric.Name()
		all = append(all, trouble{id: id, likeness: id, kind: "threshold", severity: triage.Warning, since: tf.now, title: triage.M("hook.threshold"), summary: a.Text})
	}
	switch {
	case tf.state != triage.Blind:
		tf.blindSince = time.Time{}
	case tf.blindSince.IsZero():
		tf.blindSince = tf.now
	case tf.now.Sub(tf.blindSince) >= blindFor:
		all = append(all, trouble{id: "blind", likeness: "blind", kind: "blind", severity: triage.Blind, since: tf.blindSince, title: triage.M("hook.blind"), summary: f.Verdict.Why})
	}
	return slices.DeleteFunc(all, func(t trouble) bool { return !reaches(t.severity, tf.level) })
}

func (tf *troubleFinder) findings(open []triage.Finding) (all []trouble) {
	courses := map[string]triage.Course{}
	for _, found := range open {
		course, followed := tf.courses[found.ID]
		if !followed && tf.mutes(&found) {
			continue
		}
		course.Add(found, tf.now)
		courses[found.ID] = course
		f := course.Settled
		all = append(all, trouble{
			id: f.ID, likeness: tf.likeness(&f), kind: string(f.Kind), severity: f.Severity(), eased: f.HasImpact && !found.HasImpact,
			since: f.Since, title: f.Title(), summary: f.Summary, finding: &f,
		})
	}
	tf.courses = courses
	return all
}

func (tf *troubleFinder) likeness(f *triage.Finding) string {
	var what string
	switch {
	case f.Kind == triage.Avalanche:
		what = string(f.Cause)
	case len(f.Keys) > 0:
		what, _ = tf.families.Of(f.Keys[0])
	case len(f.Families) > 0:
		what = f.Families[0]
	}
	return string(f.Kind) + " " + what
}

// mutes silences a known wave, coming or breaking, for as long as it has little impact on MySQL.
func (tf *troubleFinder) mutes(f *triage.Finding) bool {
	families := f.Families
	if f.Wave != nil {
		families = []string{f.Wave.Family}
	}
	if f.HasImpact || f.Kind != triage.ExpiryWave && f.Cause != triage.MassExpiry || len(families) == 0 {
		return false
	}
	return !slices.ContainsFunc(families, func(family string) bool {
		return !slices.ContainsFunc(tf.muted, func(muted *regexp.Regexp) bool { return muted.MatchString(text.Printer{}.Words(family)) })
	})
}
