package lists

import (
	"cmp"
	"slices"
)

// MergeBy folds the items that share a key into the first of them, in place.
func MergeBy[T any, K comparable](items []T, key func(*T) K, fold func(into, item *T)) []T {
	if len(items) < 2 {
		return items
	}
	places := make(map[K]int, len(items))
	merged := items[:0]
	for i := range items {
		k := key(&items[i])
		if at, seen := places[k]; seen {
			fold(&merged[at], &items[i])
		} else {
			places[k] = len(merged)
			merged = append(merged, items[i])
		}
	}
	return merged
}

// First copies when it cuts, so that a kept sample does not hold on to the rest.
func First[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	return slices.Clone(items[:n])
}

// Rank adds an item to the n with the highest scores so far. Among equals, the earlier comes first.
func Rank[T any](best []T, item T, n int, score func(T) float64) []T {
	best = append(best, item)
	for i := len(best) - 1; i > 0 && cmp.Less(score(best[i-1]), score(best[i])); i-- {
		best[i-1], best[i] = best[i], best[i-1]
	}
	return best[:min(len(best), n)]
}
