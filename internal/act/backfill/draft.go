package backfill

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/sqlpool"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
)

// draftQuery is the application's own statement, with its columns named as the live keys name them:
// a struct's field CreateTime is the column create_time.
func draftQuery(ctx context.Context, p *cure.Planner, k LiveKeys) string {
	query := p.DraftQuery()
	if query == "" || len(k.Entries) == 0 || len(k.Entries[0].Value.Parts) == 0 || p.AnyGiven(cure.OptQuery) {
		return query
	}
	decoded, _ := decode(k.Entries[0].Value)
	object, _ := decoded.(map[string]any)
	r, err := NewRecipe(ctx, p.DB, query, config.EncodingJSON)
	fields := slices.Sorted(maps.Keys(object))
	if err != nil || len(fields) == 0 || slices.Equal(fields, slices.Sorted(slices.Values(r.columns))) {
		return query
	}
	var selected []string
	for _, column := range r.columns {
		if i := slices.IndexFunc(fields, func(field string) bool { return bareName(field) == bareName(column) }); i >= 0 {
			selected = append(selected, sqlpool.QuoteName(column)+" AS "+sqlpool.QuoteName(fields[i]))
		}
	}
	if len(selected) != len(fields) {
		return query
	}
	return sqltext.Selecting(query, strings.Join(selected, ", "))
}

func bareName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
