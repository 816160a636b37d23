package report

import (
	"fmt"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// worthFixing is the list as it stood at the end of the period. Older recordings have none.
func (w writer) worthFixing() {
	if w.advice == nil {
		return
	}
	w.page.heading(2, "", w.t("screen.advice"))
	open := w.advice.Open()
	if len(open) == 0 {
		w.page.paragraph(w.msg(w.advice.WhyNone()))
	}
	for n, item := range open {
		w.page.heading(3, "", fmt.Sprintf("%d. %s", n+1, w.brief(item.Summary)))
		facts := lists.Map(item.Evidence, w.msg)
		if !item.Saves.Empty() {
			facts = append(facts, w.t("worth.saves", triage.Sub(item.Saves)))
		}
		w.page.list(append(facts, w.t("screen.advice.fix")+" "+w.msg(item.Fix)))
		for _, q := range item.Queries {
			w.page.sql(w.p.SQL(q.Shape))
		}
	}
}
