package ui

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/ui/internal/views"
)

// items lists what is worth fixing as its view does, with the place of the selected one.
func (m *model) items() (all []triage.Item, selected int) {
	all = views.ListedItems(m.shown().Frame.Advice)
	return all, max(0, slices.IndexFunc(all, func(i triage.Item) bool { return i.ID == m.item }))
}

func (m *model) selectedItem() (triage.Item, bool) {
	all, at := m.items()
	if len(all) == 0 {
		return triage.Item{}, false
	}
	return all[at], true
}

func (m *model) selectNextItem(by int) {
	if all, at := m.items(); len(all) > 0 {
		m.item, m.scrolled = all[(at+by+len(all))%len(all)].ID, false
	}
}

// toggleDismissed keeps the item selected, so that a second press takes the first back.
func (m *model) toggleDismissed(string) {
	item, ok := m.selectedItem()
	switch {
	case m.view != views.Advice: // the first press only shows what would be dismissed
		m.open(views.Advice)
	case ok:
		m.item = item.ID
		m.Controls.Dismiss(item.ID, !item.Dismissed)
	}
}

// advisedFindings are the items that a cure's key may open: the selected one in their view, and any on a healthy overview.
func (m *model) advisedFindings() []triage.Finding {
	item, ok := m.selectedItem()
	switch {
	case m.view == views.Advice && ok:
		return []triage.Finding{item.Finding()}
	case m.view == views.Overview && m.live.Frame.Verdict.State == triage.Healthy && m.selected == "":
		return lists.Map(m.live.Frame.Advice.Open(), triage.Item.Finding)
	}
	return nil
}
