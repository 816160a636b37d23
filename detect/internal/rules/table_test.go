package rules

import (
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/detect/internal/observe"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestRowsOfOneKindStandTogether(t *testing.T) {
	kinds := Kinds()
	if distinct := slices.Compact(slices.Sorted(slices.Values(kinds))); len(distinct) != len(kinds) {
		t.Errorf("the kinds come in the order %q", kinds)
	}
}

func TestNothingIsFoundWhereNothingWasMeasured(t *testing.T) {
	if matches := Evaluate(&observe.Facts{}, nil); len(matches) > 0 {
		t.Errorf("found a %s", matches[0].Row.Kind)
	}
}

func TestARowReadsItsSigns(t *testing.T) {
	says := func(claim string, is triage.Support) signs {
		return signs{{triage.Msg{ID: claim}, func(Case) Answer { return Answer{Is: is} }}}
	}
	yes, also, no, notKnown := says("a", triage.For), says("b", triage.For), says("c", triage.Against), says("d", triage.Unknown)
	for name, c := range map[string]struct {
		row  Row
		want triage.Confidence // empty if it does not hold
	}{
		"a need is met":              {Row{Needs: yes}, triage.Low},
		"a need is not met":          {Row{Needs: slices.Concat(yes, no)}, ""},
		"a need is not known":        {Row{Needs: notKnown}, ""},
		"it is ruled out":            {Row{Needs: yes, Unless: yes}, ""},
		"an exclusion is not known":  {Row{Needs: yes, Unless: notKnown}, triage.Low},
		"one sign of two supports":   {Row{Needs: yes, Supports: slices.Concat(also, no)}, triage.Medium},
		"three signs support it all": {Row{Needs: yes, Supports: slices.Concat(also, also, also)}, triage.High},
	} {
		m, holds := c.row.match(Case{Facts: &observe.Facts{}})
		if holds != (c.want != "") || m.Confidence != c.want {
			t.Errorf("%s: holds %v, with confidence %q", name, holds, m.Confidence)
		}
		if all := len(c.row.Needs) + len(c.row.Unless) + len(c.row.Supports); holds && len(m.Checks) != all {
			t.Errorf("%s: the Why pane gets %d of %d signs", name, len(m.Checks), all)
		}
	}
}
