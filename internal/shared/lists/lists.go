// Package lists has the two operations on slices that the standard library lacks.
package lists

import "slices"

// Map converts each item. It never returns nil, so that an empty list is [] in JSON.
func Map[T, U any](list []T, convert func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

// Distinct renders each item, and leaves out what is empty or repeated, as redaction makes things alike.
func Distinct[T any](list []T, render func(T) string) []string {
	out := []string{}
	for _, item := range list {
		if s := render(item); s != "" && !slices.Contains(out, s) {
			out = append(out, s)
		}
	}
	return out
}
