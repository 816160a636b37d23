package mitigate

import (
	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// planChore prints the commands for an item of advice that no code in the application's read path mends.
func planChore(p *cure.Planner) error {
	topic := string(p.Finding.Topic)
	p.Title("cure.chore.title", triage.Name(topic))
	var family string
	if len(p.Finding.Families) > 0 {
		family = p.Finding.Families[0]
	}
	source, ok := recipes.Chore(topic, family)
	if !ok {
		return triage.Refuse("cure.chore.no")
	}
	p.Sheet.Source = source
	p.Step("cure.chore.reads")
	return nil
}
