package observe

import "cmp"

// rank adds an item to the n with the highest scores so far. Among equals, the earlier comes first.
func rank[T any](best []T, item T, n int, score func(T) float64) []T {
	best = append(best, item)
	for i := len(best) - 1; i > 0 && cmp.Less(score(best[i-1]), score(best[i])); i-- {
		best[i-1], best[i] = best[i], best[i-1]
	}
	return best[:min(len(best), n)]
}
