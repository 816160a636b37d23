package observe

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRankGivesTheHeadOfAStableSort(t *testing.T) {
	tens := func(item int) float64 { return float64(item / 10) }
	rapid.Check(t, func(t *rapid.T) {
		items, n := rapid.SliceOf(rapid.IntRange(0, 49)).Draw(t, "items"), rapid.IntRange(0, 8).Draw(t, "n")
		var best []int
		for _, item := range items {
			best = rank(best, item, n, tens)
		}
		slices.SortStableFunc(items, func(a, b int) int { return cmp.Compare(tens(b), tens(a)) })
		if want := items[:min(len(items), n)]; !slices.Equal(best, want) {
			t.Fatalf("ranked %v, want %v", best, want)
		}
	})
}
