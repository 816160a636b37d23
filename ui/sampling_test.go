package ui

import (
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// sampling is a snapshot with sampled commands. A faulty one has every pane that they can fill.
func sampling(faulty bool) *triage.Snapshot {
	s := snapshot(faulty, 300)
	c := &triage.Commands{Span: time.Second, Heard: time.Second, Count: 8200, Window: time.Minute,
		Hot: []triage.ReadKey{
			{Key: "product:10086", Reads: 1200, Checked: noon, Absent: faulty, Expires: ago(-240), Rebuild: 1200 * time.Millisecond},
			{Key: "home:trending", Reads: 310, Checked: noon, Expires: ago(-20), Rebuild: 80 * time.Millisecond},
			{Key: "config:site", Reads: 95, Checked: noon},
			{Key: "product:777", Reads: 12}},
		Families: []triage.FamilyCommands{
			{Family: "product:*", Role: triage.RoleCache, Reads: 7100, Writes: 395, Fills: triage.Of(390), HitRate: triage.Of(0.945), Unfilled: triage.Of(900)},
			{Family: "session:*", Role: triage.RoleSession, Reads: 420, Writes: 410, Fills: triage.Of(400), Unasked: triage.Of(3)},
			{Family: "rate:*", Role: triage.RoleCounter, Writes: 84},
			{Family: "banner:*", Reads: 60}},
	}
	if faulty {
		c.Families[0].Unfilled, c.Families[0].Unasked = triage.Of(1300), triage.Of(0)
		c.Stampedes = []triage.Stampede{{Key: "product:42", Reads: 31, Writes: 12, Writers: 12, Began: ago(2), Filled: ago(1), Last: ago(1)}}
		c.Removals = []triage.Removal{
			{At: ago(15), Client: "10.0.3.40:51122", Command: "UNLINK", Keys: 4200, Family: "product:*"},
			{At: ago(50), Client: "10.0.3.41:40100", Command: "FLUSHDB"}}
	}
	s.Frame.Sample.Sampling, s.Detail.Commands = true, c
	return s
}

func TestOnlyAYSwitchesSamplingOn(t *testing.T) {
	for _, other := range []string{"enter", "L", "n", "paste:y", "yy", "esc"} {
		r := incident("L", other)(80, 24)
		r.asked(t)
		r.shows(t, "not +monitor")
	}
	r := incident("L")(80, 24)
	r.shows(t, "2% of a Redis core", "Cached values", "+monitor")
	r.keys("y").asked(t, "sample true")
	newRig(sampling(false), 80, 24).keys("L").asked(t, "sample false")

	r = newRig(sampling(false), 200, 50, asReplay).keys("L", "y", "2")
	r.asked(t)
	r.shows(t, "home:trending", "not [L]")
}

func TestEveryViewSaysHowMuchIsHeard(t *testing.T) {
	s := sampling(false)
	s.Detail.Commands.Heard = 40 * time.Millisecond
	r := newRig(s, 80, 24)
	for _, view := range tabKeys {
		r.keys(string(view)).shows(t, "sampling 4%")
	}
	newRig(snapshot(false, 30), 80, 24).shows(t, "not sampling")

	s.Detail.Commands = nil
	s.Frame.Sample.Missing = []triage.Gap{{Evidence: triage.EvidenceCommands, Why: say("forbidden"), Remedy: say("+monitor")}}
	for _, view := range []string{"1", "2"} {
		r.keys(view).shows(t, "sampling ✗", "sampled commands: forbidden; +monitor")
	}
}

func TestTheKeysViewShowsWhatWasSampledAndNoMore(t *testing.T) {
	r := newRig(sampling(false), 200, 50).keys("2", "M")
	r.asked(t) // a capture would add nothing
	r.showsRow(t, "product:10086", "1,200/s", "4:00", "1.2 s", "31%")
	r.showsRow(t, "config:site", "95/s", "no TTL", "–")
	r.showsRow(t, "product:777", "12/s", "–", "–")
	r.showsRow(t, "product:*", "cache", "7,100/s", "94%", "210 MB", "390/s")
	r.showsRow(t, "banner:*", "–", "60/s", "–", "–")
	r.shows(t, "not Lone reads", "not in bulk", "not Read by many")

	r = newRig(sampling(true), 200, 50).keys("2")
	r.showsRow(t, "product:10086", "1,200/s", "missing")
	r.showsRow(t, "product:42", "31", "12", "12", "1 s")
	r.showsRow(t, "product:*", "1,300/s", "0/s")
	r.showsRow(t, "UNLINK", "10.0.3.40:51122", "4,200", "product:*")

	r = newRig(sampling(true), 200, 70, func(o *Options, _ *world) { o.Printer.Redact = true }).keys("2")
	r.shows(t, "product:*", "not 10086", "not :777", "not :42")
}
