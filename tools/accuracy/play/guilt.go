package play

import (
	"slices"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
	"github.com/cachetriage/cachetriage/tools/lab"
)

// guilty returns what a finding of the fault may name, beside what the case has noted itself.
func (s *stage) guilty(f score.Fault) score.Guilty {
	g := f.Guilty
	switch {
	case f.Kind == triage.Breakdown:
		g.Keys, g.Tables = s.keysOf(s.profile.hot), s.app.hotTables()
		g.Members = g.Keys
		if s.profile.hot != hotID || s.profile.site != nil && s.profile.site.Hot != nil {
			g.Spared = s.keysOf(slices.DeleteFunc(append(s.hotIDs(), ordinaryID), func(id int) bool { return id == s.profile.hot })...)
		}
	case f.Kind == triage.Avalanche, f.Kind == triage.ExpiryWave:
		g.Keys, g.Tables = append(g.Keys, s.keysOf(s.hotIDs()...)...), s.cachedTables()
		g.Members = slices.Concat(g.Members, g.Keys, f.Examples, s.keysOf(1, 2, ordinaryID), toBytes(s.app.otherKeys()))
	case f.Kind == triage.Penetration, f.Variant == triage.ColdKeys:
		g.Tables = s.pageTables()
		if !f.Unlinked {
			g.Members = s.keysOf(ordinaryID)
		}
	default:
		g.Tables = append(g.Tables, f.Table)
	}
	return g
}

func (s *stage) hotIDs() []int { return append(s.profile.panelIDs(), hotID) }

func (s *stage) keysOf(ids ...int) (keys []score.Bytes) {
	for _, id := range ids {
		keys = append(keys, toBytes(s.app.keys(id))...)
	}
	return keys
}

func toBytes(keys []string) (names []score.Bytes) {
	for _, key := range keys {
		names = append(names, score.Bytes(key))
	}
	return names
}

// pageTables are those that an ordinary page reads when it is not cached.
func (s *stage) pageTables() []string {
	tables := []string{s.app.table(), s.storage()}
	switch site := s.profile.site; {
	case site == lab.Wiki:
		return s.cachedTables()
	case site != nil && site.Framework == lab.Laravel:
		return append(tables, "reviews")
	default:
		return tables
	}
}

// cachedTables are all the application's, less the one that is never cached.
func (s *stage) cachedTables() []string {
	tables, err := column[string](s.ctx, s.sql.Admin, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME <> ?",
		s.database(), lab.Notices.Table)
	s.check(err)
	return tables
}

// storage is the table that holds the application's rows, without its database.
func (s *stage) storage() string {
	_, table, _ := strings.Cut(s.app.storage(), ".")
	return table
}
