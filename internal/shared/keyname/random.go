package keyname

import (
	"regexp"
	"slices"
)

// longRun is longer than any group of a UUID, which is more often a row's id than a secret.
var longRun = regexp.MustCompile(`[A-Za-z0-9]{13,}`)

// Tokens returns the parts of a text that look random, as a session id, an API key and a hash do.
func Tokens(text string) []string {
	const longestPrefix = 3 // letters of a serial number, such as ORD20241231000123
	return slices.DeleteFunc(longRun.FindAllString(text, -1), func(run string) bool {
		_, plain := abbreviationIn(run)
		return plain || len(run)-countDigits(run) <= longestPrefix
	})
}
