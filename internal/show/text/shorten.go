package text

import "strings"

// Shorten keeps s within limit bytes, and its characters whole.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-3], "") + "..."
}
