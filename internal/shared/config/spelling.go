package config

// NearestSpelling returns the choice that is a slip or two away from word, or "".
func NearestSpelling(word string, choices []string) string {
	best, limit := "", min(len(word)/3, 3)+1
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) >= limit {
			continue
		}
		if d := editDistance(word, choice); d < limit {
			best, limit = choice, d
		}
	}
	return best
}

// editDistance counts the letters added, dropped, changed or swapped with a neighbour.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
