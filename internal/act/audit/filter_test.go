package audit

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/testbed"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAStaleFilterIsNamed(t *testing.T) {
	t.Parallel()
	try := func(t *testing.T, cache *testbed.Redis, store func(recipes.Seal)) {
		a := direct(t, cache.URL(), "", config.Cache{Key: filtered.Key, Bloom: filtered.Bloom})
		store(recipes.Seal{})
		want(t, a.filters(t.Context()), Warn, "is not tied")
		store(recipes.Seal{Tenure: strings.Repeat("5e", 20)})
		want(t, a.filters(t.Context()), Fail, "before a restart or a failover")
		store(recipes.Seal{Tenure: recipes.Tenure(bedtest.Client(t, cache).Info(t.Context()).Val())})
		want(t, a.filters(t.Context()), Pass, "built in this run")
	}
	t.Run("bitmap", func(t *testing.T) {
		cache := bedtest.Redis(t)
		client := bedtest.Client(t, cache)
		try(t, cache, func(seal recipes.Seal) {
			must(t, client.Set(t.Context(), filtered.Bloom, append(bitmap(t, 100, 100), seal.Bytes()...), 0).Err())
		})
	})
	t.Run("Kvrocks", func(t *testing.T) {
		cache := bedtest.Kvrocks(t)
		client := bedtest.Client(t, cache)
		try(t, cache, func(seal recipes.Seal) {
			for _, item := range append(seal.Items(), recipes.BloomReadyItem) {
				must(t, client.BFAdd(t.Context(), filtered.Bloom, item).Err())
			}
		})
	})
}
