package lists

import (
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
