package backfill

import (
	"context"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// OptFewerConditions is apart from unverified, which any flush calls for, and which must not waive this check too.
var OptFewerConditions = cure.Option{Name: "fewer-conditions", Switch: true}

// checkConditions refuses a recipe that would find rows which the application hides.
// Comparing live keys cannot show that, since a hidden row has no key.
func checkConditions(ctx context.Context, p *cure.Planner, r *Recipe) error {
	shapes := findingShapes(p.Finding, r)
	if len(shapes) == 0 {
		shapes = digestShapes(ctx, p, r)
	}
	for _, shape := range shapes {
		missing := sqltext.MissingTests(shape, r.Query)
		if len(missing) == 0 {
			continue
		}
		p.Step("cure.recipe.seen", triage.SQLText(shape))
		if p.Switch(OptFewerConditions) {
			return nil
		}
		return triage.Refuse("cure.no.missing-test", triage.List(triage.Name, missing))
	}
	return nil
}

// readsAlike reports whether a statement reads the recipe's table by the recipe's id.
func (r *Recipe) readsAlike(shape string) bool {
	s := sqltext.Parse(shape)
	return s.Select && strings.EqualFold(s.Table, sqltext.Parse(r.Query).Table) && strings.EqualFold(s.Column, r.Column)
}

// findingShapes are the finding's statements that the recipe stands in for. The first of a breakdown is the rebuild, whatever it reads.
func findingShapes(f triage.Finding, r *Recipe) (shapes []string) {
	for i, q := range f.Queries {
		if i == 0 && f.Kind == triage.Breakdown || r.readsAlike(q.Shape) {
			shapes = append(shapes, q.Shape)
		}
	}
	return shapes
}

// digestShapes are the server's own record of such statements, without the rare ones that a person or a back office runs.
func digestShapes(ctx context.Context, p *cure.Planner, r *Recipe) (shapes []string) {
	const rare = 10 // fewer runs than this, or this many times fewer than the commonest
	// Without the grant, or with performance_schema off, there is nothing to go by.
	digests, _ := p.DB.Query(ctx, stats.DigestTexts+
		" WHERE SCHEMA_NAME = DATABASE() AND LOCATE(?, DIGEST_TEXT) > 0 ORDER BY COUNT_STAR DESC LIMIT 200", sqltext.Parse(r.Query).Table)
	var most uint64
	for _, row := range digests.Rows {
		digest := stats.DigestOf(row)
		shape := sqltext.Parse(string(digest.Text())).Shape
		runs := digest.Calls().N
		if r.readsAlike(shape) && runs >= rare && runs*rare >= most {
			most, shapes = max(most, runs), append(shapes, shape)
		}
	}
	return shapes
}
